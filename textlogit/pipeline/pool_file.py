"""data/pipeline/pool.safetensors: the unlabelled and made-up rows to learn from, and any teacher's vectors."""

from dataclasses import asdict, fields, replace

from textlogit.arrays.strings import Strings
from textlogit.data.inputs import Inputs
from textlogit.encoder.source import EncoderId
from textlogit.pipeline.array_files import Arrays, load_arrays, save_arrays
from textlogit.settings.params import Preprocess
from textlogit.text.dataset import Dataset
from textlogit.text.pool import Knowledge, Pool
from textlogit.text.tokenized import tokenize_inputs

_PATH = "data/pipeline/pool.safetensors"
_VECTORS = [field.name for field in fields(Knowledge) if field.name not in ("encoder", "words", "listed_words")]


def write_pool(pool: Pool | None) -> None:
    """DVC needs the file even where there is no pool."""
    if pool is None:
        save_arrays(_PATH, None, {})
        return
    about: dict[str, object] = {"unlabelled": pool.unlabelled}
    arrays = {"ties": pool.ties}
    for number, column in enumerate(pool.inputs.texts + pool.inputs.categories):
        arrays |= _arrays_of(f"column{number}", column)
    if knowledge := pool.knowledge:
        about |= {"encoder": asdict(knowledge.encoder), "listed_words": knowledge.listed_words}
        arrays |= {name: getattr(knowledge, name) for name in _VECTORS} | _arrays_of("words", knowledge.words)
    save_arrays(_PATH, about, arrays)


def with_stored_pool(dataset: Dataset, settings: Preprocess) -> Dataset:
    about, arrays = load_arrays(_PATH, "")
    if about is None:
        return dataset
    texts, categories = len(dataset.examples.inputs.texts), len(dataset.examples.inputs.categories)
    columns = tuple(_strings_in(arrays, f"column{number}") for number in range(texts + categories))
    inputs, knowledge = Inputs(columns[:texts], columns[texts:]), None
    if "encoder" in about:
        knowledge = Knowledge(
            encoder=EncoderId(**about["encoder"]),
            words=_strings_in(arrays, "words"),
            listed_words=about["listed_words"],
            **{name: arrays[name] for name in _VECTORS},
        )
    pool = Pool(inputs, tokenize_inputs(inputs, settings), about["unlabelled"], arrays["ties"], knowledge)
    return replace(dataset, pool=pool)


def _arrays_of(name: str, strings: Strings) -> Arrays:
    return {f"{name}.data": strings.data, f"{name}.offsets": strings.offsets}


def _strings_in(arrays: Arrays, name: str) -> Strings:
    return Strings(arrays[f"{name}.data"], arrays[f"{name}.offsets"])
