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
from safetensors.numpy import save_file

from textlogit import limits
from textlogit.arrays.strings import Strings
from textlogit.arrays.vocabulary import Vocabulary
from textlogit.encoder.source import EncoderId
from textlogit.errors import InputError
from textlogit.features.featurizer import Featurizer
from textlogit.features.weightings import WEIGHTINGS
from textlogit.files import replacing
from textlogit.inference.model import Model
from textlogit.inference.weights import packed, unpacked
from textlogit.settings.params import Kind, Positive, Preprocess
from textlogit.settings.schema import check_choice, convert
from textlogit.text.tokenizers import STORED_TOKENIZERS
from textlogit.training.descent import outputs_for

FORMAT = 2


@dataclass(frozen=True)
class _Header:
    format: int
    classes: tuple[bool | float | int | str, ...]
    class_type: str
    preprocess: Preprocess
    features: Kind
    temperature: Positive
    encoder: EncoderId | None
    hidden_from_encoder: tuple[str, ...]
    text_column: str | None


def save(model: Model, path: str | Path) -> None:
    classes = tuple(label.item() if isinstance(label, np.generic) else label for label in model.classes_)
    if not all(type(label) in (bool, int, float, str) for label in classes):
        raise InputError(f"cannot write {path}: a model file holds only strings and numbers as labels; convert them")
    kind, class_type = model.featurizer.kind, model.classes_.dtype.str if model.classes_.dtype.kind != "T" else "|O"
    header = json.dumps(
        asdict(
            _Header(
                FORMAT,
                classes,
                class_type,
                model.preprocess,
                kind,
                model.temperature,
                model.encoder,
                model.hidden_from_encoder,
                model.text_column,
            )
        )
    )
    arrays = {
        "keys": model.featurizer.vocabulary.keys,
        "weights": packed(model.weights[: -Model.SPARE_ROWS]),
        "words": np.frombuffer("\0".join(model.words.to_list()).encode(), np.uint8),
        **model.featurizer.arrays,
    }
    with replacing(path) as partial:
        mode = partial.stat().st_mode  # safetensors makes its file private.
        try:
            save_file({**arrays, "checksum": _checksum(header, arrays)}, partial, {"textlogit": header})
        except SafetensorError as error:
            raise OSError(error) from error
        partial.chmod(mode)


def load(path: str | Path) -> Model:
    """Read a model file, and check everything that the kernels rely on."""
    if not Path(path).is_file():
        raise InputError(f"there is no model file {path}; make one with `textlogit train TABLE -o {path}`")
    try:
        with safe_open(path, "numpy") as file:
            text = (file.metadata() or {})["textlogit"]
            header, arrays = json.loads(text), {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        is_newer = header["format"] > FORMAT
    except OSError as error:
        raise InputError(f"cannot read {path}: {error}") from error
    except (SafetensorError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is cut off, or is not a textlogit model; copy or train it again") from error
    if is_newer:
        raise InputError(
            f"{path} has format {header['format']}, and this version reads up to {FORMAT}; upgrade textlogit"
        )
    try:
        _require(np.array_equal(arrays.pop("checksum", ()), _checksum(text, arrays)), "its checksum is wrong")
        return _assemble(convert("", _migrated(header), _Header), header["classes"], arrays)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path} is damaged ({error}); copy or train it again") from error


def _migrated(header: dict[str, Any]) -> dict[str, Any]:
    """Return the header as the current format has it."""
    if header["format"] != 1:
        return header
    preprocess = dict(header.get("preprocess", {}))
    if (tokenizer := f"{preprocess.get('tokenizer')}, format 1") in STORED_TOKENIZERS:
        preprocess["tokenizer"] = tokenizer
    return header | {"preprocess": preprocess, "hidden_from_encoder": [], "text_column": None}


def is_model_file(path: str | Path) -> bool:
    """Tell whether a file begins as a model does, though it may be cut off or of a newer format."""
    with Path(path).open("rb") as file:
        return file.read(64)[8:].startswith(b'{"__metadata__":{"textlogit":')


def _assemble(header: _Header, labels: list[Any], arrays: dict[str, ndarray]) -> Model:
    check_choice("tokenizer", header.preprocess.tokenizer, STORED_TOKENIZERS)
    check_choice("weighting", header.features.weighting, WEIGHTINGS)
    classes, weighting = len(labels), WEIGHTINGS[header.features.weighting]
    _require(2 <= classes <= limits.MAX_CLASSES and len(set(labels)) == classes, "its classes are not valid")
    _require(bool(re.fullmatch(r"[<>|][biufUO]\d{0,5}", header.class_type)), "its classes' type is not valid")
    typed = np.array(labels, header.class_type)
    _require(typed.tolist() == labels, "its classes do not fit their type")
    keys, words = arrays.pop("keys", np.empty(())), arrays.pop("words", np.empty(()))
    _require(
        (keys.dtype, keys.ndim, words.dtype, words.ndim) == (np.uint64, 1, np.uint8, 1), "its n-grams are not valid"
    )
    rows = weighting.columns(len(keys), classes) + 1
    if header.encoder and "weights" in arrays:  # The encoder's dimension is checked when it is loaded.
        rows = max(len(arrays["weights"]), rows + 1)
    shapes = {"weights": (rows, outputs_for(classes)), **weighting.shapes(len(keys), classes)}
    _require({name: array.shape for name, array in arrays.items()} == shapes, "its arrays' shapes disagree")
    arrays["weights"] = unpacked(arrays["weights"])
    _require(all(a.dtype == np.float32 and np.isfinite(a).all() for a in arrays.values()), "a number is not valid")
    weights = np.pad(arrays.pop("weights"), [(0, Model.SPARE_ROWS), (0, 0)])
    featurizer = Featurizer(header.features, Vocabulary(keys), arrays)
    known = Strings.of(words.tobytes().decode().split("\0") if len(words) else [])
    return Model(
        typed,
        header.preprocess,
        featurizer,
        weights,
        header.temperature,
        known,
        header.encoder,
        header.hidden_from_encoder,
        header.text_column,
    )


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise ValueError(problem)


def _checksum(header: str, arrays: dict[str, ndarray]) -> ndarray:
    value = zlib.crc32(header.encode())
    for name in sorted(arrays):
        value = zlib.crc32(np.ascontiguousarray(arrays[name]).data, value) if arrays[name].size else value
    return np.array([value], np.uint32)
