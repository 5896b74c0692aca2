"""Asking a teacher, which is a sentence encoder, for its vectors of texts, of single words and of the labels' names."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit import limits
from textlogit.arithmetic import evenly_spaced
from textlogit.arrays.strings import Strings
from textlogit.data.examples import TEST
from textlogit.data.inputs import Inputs
from textlogit.encoder.source import EncoderId, require_extra
from textlogit.features.embedding import encoder_named, sentence_vectors
from textlogit.features.label_names import names_as_texts
from textlogit.settings.params import Preprocess
from textlogit.teaching.neighbours import smoothed, unit
from textlogit.text.dataset import Dataset
from textlogit.text.pool import NO_ROW, Knowledge, Pool
from textlogit.text.tokenizers import tokenize
from textlogit.text.tokens import Tokens
from textlogit.text.words import is_unspaced

_WORD_STARTS = ("▁", "Ġ")  # How SentencePiece and byte-level tokenizers mark the first piece of a word
_NEIGHBOURS, _FEWEST_TO_SMOOTH, _MOST_TO_SMOOTH = 10, 1_000, 8_000


class Words(NamedTuple):
    words: Strings
    listed: int  # So many of the first are the encoder's own.
    vectors: ndarray


@dataclass(frozen=True)
class Teacher:
    encoder: EncoderId
    settings: Preprocess

    @staticmethod
    def named(name: str, settings: Preprocess) -> "Teacher":
        require_extra("threadpoolctl")
        return Teacher(encoder_named(name), settings)

    def vectors(self, texts: Strings) -> ndarray:
        starts = Strings.of([text[: limits.MAX_TEACHER_CHARACTERS] for text in texts.to_list()])
        return sentence_vectors(self.encoder, starts, self.settings.remove_tokens, self.settings.tokenizer)

    def words_for(self, rows: Inputs) -> Words:
        """Encode the words of the encoder's own list, and the commonest others of these rows, as a model cuts them."""
        listed = tokenize(Strings.of(self._listed_words()), self.settings).words.to_list()[: limits.MAX_TEACHER_WORDS]
        tokens = tokenize(rows.joined(), self.settings)
        common = tokens.words.take(np.argsort(-np.bincount(tokens.ids), kind="stable")).to_list()
        others = [word for word in common[: limits.MAX_TEACHER_WORDS] if len(word) <= limits.MAX_SPELLED_CHARACTERS]
        words = Tokens.of([listed, others]).words
        return Words(words, len(listed), self.vectors(words))

    def knowledge(self, dataset: Dataset, rows: ndarray, pool: Pool, words: Words) -> Knowledge:
        """`rows` are the labelled ones to encode."""
        named, names = names_as_texts(dataset.targets.classes[: dataset.examples.taught_classes])
        texts = Strings.join([dataset.texts.take(rows), pool.inputs.joined(), Strings.of(names)])
        vectors, ends = self.vectors(texts), [len(rows), len(rows) + len(pool)]
        of_rows, of_pool, of_names = np.split(vectors, ends)
        if len(named) > 1:  # A name is no sentence. Only how it differs from the other names is like the texts.
            typical = np.vstack([of_rows[dataset.split[rows] != TEST], of_pool[: pool.unlabelled]]).mean(axis=0)
            of_names[:] = unit(of_names - of_names.mean(axis=0) + typical)
        # Unlabelled rows show where the texts crowd together, and texts of one crowd mostly share their label.
        untied = np.flatnonzero(pool.ties[: pool.unlabelled, 0] == NO_ROW)
        if len(untied) >= _FEWEST_TO_SMOOTH:
            crowd = of_pool[evenly_spaced(untied, at_most=_MOST_TO_SMOOTH)]
            of_rows, of_pool, of_names = np.split(smoothed(vectors, crowd, _NEIGHBOURS), ends)
        return Knowledge(self.encoder, of_pool, rows, of_rows, named, of_names, *words)

    def _listed_words(self) -> list[str]:
        """Return the pieces of the encoder's tokenizer that are whole words. The commonest tend to come first."""
        from textlogit.encoder.runtime import load

        numbers = load(self.encoder).tokenizer.get_vocab()
        pieces = sorted(numbers, key=numbers.__getitem__)
        marked = [piece[1:] for piece in pieces if piece.startswith(_WORD_STARTS)]
        words = marked if len(marked) > len(pieces) / 10 else pieces
        return [word for word in words if word.isalpha() and (len(word) > 1 or is_unspaced(word))]
