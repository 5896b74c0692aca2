"""The model file: arrays in safetensors, and settings as JSON in its metadata. Nothing in it is code."""

import json
import re
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from textlogit import limits
from textlogit.arrays.strings import Strings
from textlogit.arrays.vocabulary import Vocabulary
from textlogit.errors import InputError
from textlogit.features.block import Block
from textlogit.features.featurizer import Featurizer
from textlogit.features.readings import Reading
from textlogit.features.weightings import WEIGHTINGS
from textlogit.files import replacing
from textlogit.inference.head import Head, OneLabelHead, SeveralLabelsHead
from textlogit.inference.header import FORMAT, BlockHeader, Header, SeveralLabels, parse_header
from textlogit.inference.packing import Arrays, Packed, pack, unpack
from textlogit.inference.profile import Profile
from textlogit.inference.scorer import Scorer
from textlogit.inference.weights import Weights
from textlogit.settings.schema import check_choice
from textlogit.text.tokenizers import STORED_TOKENIZERS

_HEAD_ARRAYS = ("curve", "tails", "thresholds", "offsets", "preferences")
_MOST_DIMENSIONS = 2**16  # Of an encoder


@dataclass(frozen=True, repr=False, eq=False)
class Contents:
    """All that a model file holds."""

    scorer: Scorer
    head: Head
    words: Strings  # The commonest training words, to list the strongest ones from
    label_separator: str | None = None  # Between the labels of a cell in the table that it was trained on
    profile: Profile | None = None  # Format 1 has none.


def write(model: Contents, path: str | Path) -> None:
    data = encoded(model)
    with replacing(path) as partial:
        partial.write_bytes(data)


def encoded(model: Contents) -> bytes:
    """Return the file's bytes."""
    entries, arrays = packed_scorer(
        model.scorer, words=np.frombuffer("\0".join(model.words.to_list()).encode(), np.uint8)
    )
    arrays |= {name: array for name in _HEAD_ARRAYS if (array := getattr(model.head, name, None)) is not None}
    header = json.dumps(asdict(_header_of(model, entries)), separators=(",", ":"))
    return save({**arrays, "checksum": _checksum(header, arrays)}, {"textlogit": header})


def packed_scorer(scorer: Scorer, **others: ndarray) -> tuple[tuple[Packed, ...], Arrays]:
    """Pack the n-grams and their weights.

    In sorted order, keys differ little from their neighbours. The commonest n-grams come first, which also keeps them
    together in the processor's cache once they are loaded.
    """
    scorer = scorer.with_ngrams([_in_order(block) for block in scorer.featurizer.blocks])
    arrays = {"weights": scorer.weights.numbers, **others}
    if scorer.weights.is_sparse:
        places, arrays["weights"] = scorer.weights.nonzero()
        arrays["places"] = places.astype(np.uint64)
    for number, block in enumerate(scorer.featurizer.blocks):
        own = {"keys": block.vocabulary.keys, **block.arrays}
        arrays |= {_array_name(name, number): array for name, array in own.items()}
    return pack(arrays)


def _in_order(block: Block) -> ndarray:
    by_key = np.argsort(block.vocabulary.keys)
    return by_key[np.argsort(block.arrays["idf"][by_key], kind="stable")] if "idf" in block.arrays else by_key


def _header_of(model: Contents, packed: tuple[Packed, ...]) -> Header:
    scorer, head = model.scorer, model.head
    classes = tuple(label.item() if isinstance(label, np.generic) else label for label in head.classes)
    if not all(type(label) in (bool, int, float, str) for label in classes):
        raise InputError("a model file holds only strings and numbers as labels; convert them")
    return Header(
        format=FORMAT,
        classes=classes,
        class_type=head.classes.dtype.str if head.classes.dtype.kind != "T" else "|O",
        columns=scorer.columns,
        preprocess=scorer.preprocess,
        blocks=tuple(
            BlockHeader(*block.reading, block.ngrams, block.vocabulary.key_bits) for block in scorer.featurizer.blocks
        ),
        encoder=scorer.encoder,
        hidden_from_encoder=scorer.hidden_from_encoder,
        temperature=head.temperature if isinstance(head, OneLabelHead) else None,
        several_labels=SeveralLabels(head.knee, head.at_least_one) if isinstance(head, SeveralLabelsHead) else None,
        label_separator=model.label_separator,
        promised=head.promised,
        reach=head.reach if isinstance(head, OneLabelHead) else None,
        profile=model.profile,
        packed=packed,
        weight_rows=len(scorer.weights) if scorer.weights.is_sparse else None,
    )


def _array_name(name: str, block: int) -> str:
    return f"{name}.{block}" if block else name


def is_model_file(path: str | Path) -> bool:
    """Tell whether a file begins as a model does, though it may be cut off or of a newer format."""
    with Path(path).open("rb") as file:
        return file.read(64)[8:].startswith(b'{"__metadata__":{"textlogit":')


def read(path: str | Path) -> Contents:
    """Read a model file, and check everything that the kernels rely on."""
    if not Path(path).is_file():
        raise InputError(f"there is no model file {path}; make one with `textlogit train TABLE -o {path}`")
    try:
        with safe_open(path, "numpy") as file:
            text = (file.metadata() or {})["textlogit"]
            values, arrays = json.loads(text), {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        is_newer = values["format"] > FORMAT
    except OSError as error:
        raise InputError(f"cannot read {path}: {error}") from error
    except (SafetensorError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is cut off, or is not a textlogit model; copy or train it again") from error
    if is_newer:
        raise InputError(
            f"{path} has format {values['format']}, and this version reads up to {FORMAT}; upgrade textlogit"
        )
    try:
        _require(np.array_equal(arrays.pop("checksum", ()), _checksum(text, arrays)), "its checksum is wrong")
        return _assemble(parse_header(values), values["classes"], arrays)
    except (TypeError, ValueError, OverflowError, zlib.error) as error:
        raise InputError(f"{path} is damaged ({error}); copy or train it again") from error


def _assemble(header: Header, labels: list[Any], arrays: Arrays) -> Contents:
    """Take each array out of `arrays` as it is used, so that one too many shows."""
    check_choice("tokenizer", header.preprocess.tokenizer, STORED_TOKENIZERS)
    arrays |= {entry.name: unpack(entry, arrays) for entry in header.packed}
    head = _head(header, _classes(header, labels), arrays)
    _require([block.role for block in header.blocks[:1]] == ["texts"], "its blocks are not valid")
    featurizer = Featurizer(tuple(_block(header, number, arrays) for number in range(len(header.blocks))))
    weights = _weights(header, featurizer.spans[-1].stop + 1, head.outputs.scores, arrays)
    words = _listing(arrays, "words", np.uint8).tobytes().decode()
    _require(not arrays, "it has arrays that its settings do not call for")
    scorer = Scorer(header.columns, header.preprocess, featurizer, weights, header.encoder, header.hidden_from_encoder)
    return Contents(
        scorer, head, Strings.of(words.split("\0") if words else []), header.label_separator, _profile(header)
    )


def _weights(header: Header, rows: int, scores: int, arrays: Arrays) -> Weights:
    stored = arrays.get("weights", np.empty(0))
    if header.encoder:  # Its dimension is checked when it is loaded.
        rows = int(np.clip(header.weight_rows or len(stored), rows + 1, rows + _MOST_DIMENSIONS))
    if header.weight_rows is None:
        if stored.dtype == np.uint16:  # Format 1 has the upper halves of float32 numbers.
            arrays["weights"] = np.left_shift(stored, 16, dtype=np.uint32).view(np.float32)
        return Weights.dense(_numbers(arrays, "weights", (rows, scores)))
    places = _listing(arrays, "places", np.uint64)
    is_in_order = (places[1:] > places[:-1]).all() and places.max(initial=0) < rows * scores
    _require(header.weight_rows == rows and scores > 1 and bool(is_in_order), "its weights' places are not valid")
    return Weights.sparse(places.view(np.int64), _numbers(arrays, "weights", places.shape), rows, scores)


def _classes(header: Header, labels: list[Any]) -> ndarray:
    _require(2 <= len(labels) <= limits.MAX_CLASSES and len(set(labels)) == len(labels), "its classes are not valid")
    _require(bool(re.fullmatch(r"[<>|][biufUO]\d{0,5}", header.class_type)), "its classes' type is not valid")
    classes = np.array(labels, header.class_type)
    _require(classes.tolist() == labels, "its classes do not fit their type")
    return classes


def _head(header: Header, classes: ndarray, arrays: Arrays) -> Head:
    is_valid = (own.label in (None, *range(len(classes))) and 0 <= own.probability <= 1 for own in header.promised)
    _require(all(is_valid), "a threshold is not valid")
    if (several := header.several_labels) is None:
        _require(header.temperature is not None, "it has no temperature")
        own = (_numbers(arrays, name, classes.shape) if name in arrays else None for name in ("offsets", "preferences"))
        return OneLabelHead(classes, header.temperature or 1.0, next(own), next(own), header.promised, header.reach)
    tails, thresholds = (_numbers(arrays, name, classes.shape) for name in ("tails", "thresholds"))
    _require(bool(((thresholds > 0) & (thresholds < 1)).all()), "a threshold is not valid")
    curve = _numbers(arrays, "curve", (3,))
    return SeveralLabelsHead(classes, curve, several.knee, tails, thresholds, several.at_least_one, header.promised)


def _profile(header: Header) -> Profile | None:
    if (profile := header.profile) is not None:
        by_class = [profile.labels, *((profile.answers.answers, profile.answers.labels) if profile.answers else ())]
        fits = len(set(profile.words.words) - {""}) == len(profile.words.words) == len(profile.words.rows_with)
        _require(fits and all(len(own) == len(header.classes) for own in by_class), "its profile is not valid")
    return profile


def _block(header: Header, number: int, arrays: Arrays) -> Block:
    block = header.blocks[number]
    check_choice("weighting", block.ngrams.weighting, WEIGHTINGS)
    columns = {"texts": [None], "column": header.columns.texts}.get(block.role, header.columns.categories)
    _require(block.column < len(columns), "its blocks are not valid")
    keys = _listing(arrays, _array_name("keys", number), np.uint64)
    shapes = WEIGHTINGS[block.ngrams.weighting].shapes(len(keys), len(header.classes))
    own = {name: _numbers(arrays, _array_name(name, number), shape) for name, shape in shapes.items()}
    return Block(Reading(block.role, block.column), block.ngrams, Vocabulary(keys, key_bits=block.key_bits), own)


def _numbers(arrays: Arrays, name: str, shape: tuple[int, ...]) -> ndarray:
    array = arrays.pop(name, np.empty(()))
    _require(array.shape == shape, "its arrays' shapes disagree")
    _require(array.dtype == np.float32 and bool(np.isfinite(array).all()), "a number is not valid")
    return array


def _listing(arrays: Arrays, name: str, dtype: type) -> ndarray:
    array = arrays.pop(name, np.empty(()))
    _require((array.dtype, array.ndim) == (dtype, 1), "its n-grams are not valid")
    return array


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise ValueError(problem)


def _checksum(header: str, arrays: Arrays) -> ndarray:
    value = zlib.crc32(header.encode())
    for name in sorted(arrays):
        value = zlib.crc32(name.encode(), value) if "/" in name else value  # A plane's name says which byte it is.
        value = zlib.crc32(np.ascontiguousarray(arrays[name]).data, value) if arrays[name].size else value
    return np.array([value], np.uint32)
