"""Sentence vectors as features. The encoder's libraries are imported only when one is used."""

from collections.abc import Sequence
from dataclasses import replace

from numpy import ndarray

from textlogit import limits
from textlogit.arrays.strings import Strings
from textlogit.encoder.source import EncoderId, identify, require_extra
from textlogit.errors import InputError
from textlogit.parallel.jobs import run_jobs
from textlogit.settings.params import Preprocess
from textlogit.text.dataset import Dataset, Encoded
from textlogit.text.removal import without_tokens


def sentence_vectors(
    encoder: EncoderId, texts: Strings, removed: Sequence[str] = (), tokenizer: str = "unicode"
) -> ndarray:
    """Encode the texts without the tokens in `removed`, as the named tokenizer finds them."""
    from textlogit.encoder.encode import encode
    from textlogit.encoder.runtime import load

    if len(texts) > (most := limits.MAX_DENSE_ENTRIES // load(encoder).dimension):
        raise InputError(f"the encoder {encoder.name} takes at most {most:,} rows at once; use fewer, or no encoder")
    return encode(encoder, without_tokens(texts.to_list(), removed, tokenizer), run_jobs)


def encoder_named(name: str) -> EncoderId:
    """Pin the encoder, in the faster form where that suits it."""
    from textlogit.encoder.fastest import fastest

    require_extra("onnx")  # Before any download
    return fastest(identify(name))


def with_vectors(dataset: Dataset, name: str | None, settings: Preprocess) -> Dataset:
    """Return the dataset with every text encoded by the named encoder, if there is one."""
    if name is None:
        return dataset
    encoder = encoder_named(name)
    vectors = sentence_vectors(encoder, dataset.texts, settings.remove_tokens, settings.tokenizer)
    return replace(dataset, encoded=Encoded(encoder, vectors))
