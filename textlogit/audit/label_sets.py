"""All of a row's labels as one thing, to compare and to show."""

from collections.abc import Iterable

import numpy as np
from numpy import ndarray

from textlogit.data.targets import Targets
from textlogit.text.dataset import Dataset


def label_set_numbers(targets: Targets) -> ndarray:
    """Return a small number per row that is the same for rows with the same labels, in whatever order."""
    if targets.exclusive:
        return targets.y
    keys = np.random.default_rng(0).integers(2**64, size=len(targets.classes), dtype=np.uint64)
    running = np.cumsum(np.append(np.uint64(0), keys[targets.labels]))  # It wraps around, which differences undo.
    return np.unique(np.diff(running[targets.offsets]), return_inverse=True)[1]


def labels_in_words(dataset: Dataset, labels: Iterable[object]) -> str:
    """Join a row's labels as a cell of the table would."""
    return (dataset.examples.origin.label_separator or "|").join(map(str, labels))
