"""Arrays in a safetensors file, with whatever is no array beside them as JSON."""

import json
from typing import Any

import numpy as np
from numpy import ndarray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from textlogit.data.targets import Targets
from textlogit.files import replacing

Arrays = dict[str, ndarray]


def save_arrays(path: str, about: Any, arrays: Arrays) -> None:
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    with replacing(path) as partial:
        try:
            save_file({"json": np.frombuffer(json.dumps(about).encode(), np.uint8), **arrays}, partial)
        except SafetensorError as error:
            raise OSError(error) from error


def load_arrays(path: str, *prefixes: str) -> tuple[Any, Arrays]:
    """Return the JSON, and the arrays whose names start with one of the prefixes."""
    with safe_open(path, "numpy") as file:
        arrays = {name: file.get_tensor(name) for name in file.keys() if name.startswith(prefixes)}  # noqa: SIM118
        return json.loads(file.get_tensor("json").tobytes()), arrays


def arrays_of_targets(name: str, targets: Targets) -> Arrays:
    """Of the classes, only their numbers are kept."""
    arrays = {f"{name}.y": targets.labels, f"{name}.classes": np.array([len(targets.classes)])}
    return arrays if targets.exclusive else arrays | {f"{name}.bounds": targets.offsets}


def targets_in(arrays: Arrays, name: str) -> Targets | None:
    if f"{name}.y" not in arrays:
        return None
    return Targets(np.arange(arrays[f"{name}.classes"][0]), arrays[f"{name}.y"], arrays.get(f"{name}.bounds"))
