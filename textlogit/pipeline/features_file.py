"""data/pipeline/features/KIND.safetensors: a feature kind's matrices, and its sentence vectors if it has any."""

import json
import os
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from numpy import ndarray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from textlogit.arrays.csr import Csr
from textlogit.data.split import PARTS
from textlogit.encoder.source import EncoderId
from textlogit.errors import InputError
from textlogit.features.matrix import Matrix
from textlogit.features.splits import Part, Splits
from textlogit.files import replacing
from textlogit.text.dataset import Dataset, Encoded

_PATH = "data/pipeline/features/{}.safetensors"
_BLOCKS, _CSR = ("direct", "uses", "parts"), ("indptr", "indices", "data")


def stage_kind() -> str:
    """Return KIND of the stage NAME@KIND. As an argument, it would have to pass through a shell."""
    if kind := os.environ.get("DVC_STAGE", "").partition("@")[2]:
        return kind
    raise InputError("this stage runs once for each feature kind; run it as in `dvc repro train@tfidf`")


def write_features(kind: str, splits: Splits, encoded: Encoded | None) -> None:
    arrays = {"vectors": encoded.vectors} if encoded else {}
    for name in PARTS:
        if part := getattr(splits, name):
            arrays |= {f"{name}.y": part.y, f"{name}.dense": part.matrix.dense}
            for block in _BLOCKS:
                arrays |= {f"{name}.{block}.{key}": getattr(getattr(part.matrix, block), key) for key in _CSR}
    encoder = asdict(encoded.encoder) if encoded else None
    save_arrays(
        _PATH.format(kind), {"classes": splits.classes, "width": splits.train.matrix.width, "encoder": encoder}, arrays
    )


def read_features(kind: str) -> Splits:
    about, arrays = load_arrays(_PATH.format(kind), *PARTS)

    def part(name: str) -> Part:
        direct, uses, parts = (Csr(*(arrays[f"{name}.{block}.{key}"] for key in _CSR)) for block in _BLOCKS)
        return Part(Matrix(direct, uses, parts, arrays[f"{name}.dense"], about["width"]), arrays[f"{name}.y"])

    validation, test = (part(name) if f"{name}.y" in arrays else None for name in PARTS[1:])
    return Splits(about["classes"], part("train"), validation, test)


def with_stored_vectors(dataset: Dataset, kind: str) -> Dataset:
    """Return the dataset with the sentence vectors that `featurize` made for this kind, if it has an encoder."""
    about, arrays = load_arrays(_PATH.format(kind), "vectors")
    return replace(dataset, encoded=Encoded(EncoderId(**about["encoder"]), arrays["vectors"])) if arrays else dataset


def save_arrays(path: str, about: Any, arrays: dict[str, ndarray]) -> None:
    """Save arrays, and beside them as JSON whatever is no array."""
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    with replacing(path) as partial:
        try:
            save_file({"json": np.frombuffer(json.dumps(about).encode(), np.uint8), **arrays}, partial)
        except SafetensorError as error:
            raise OSError(error) from error


def load_arrays(path: str, *prefixes: str) -> tuple[Any, dict[str, ndarray]]:
    """Return the JSON, and the arrays whose names start with one of the prefixes."""
    with safe_open(path, "numpy") as file:
        arrays = {name: file.get_tensor(name) for name in file.keys() if name.startswith(prefixes)}  # noqa: SIM118
        return json.loads(file.get_tensor("json").tobytes()), arrays
