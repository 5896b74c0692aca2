"""When a mark on some rows gives a label away, be it a word, the start of a number or a category's value."""

import math

import numpy as np
from numpy import ndarray

from textlogit.arrays.csr import Csr
from textlogit.arrays.ragged import row_numbers
from textlogit.audit.results import Shortcut
from textlogit.data.examples import TEST
from textlogit.data.targets import Targets
from textlogit.text.dataset import Dataset

COVERAGE, PRECISION = 0.4, 0.98
LEAST_ROWS = 8  # That a shortcut must stand in
_RATE_RATIO = 20  # Where one class is nearly all rows, precision comes free.
_CHANCE = 1e-5
_LEAST_COVERAGE = 0.01  # For a further shortcut, which covers the rows that a class's first ones leave
_VALUE_CHANCE = 0.05  # So few values may agree with a label by luck that together they stay far below COVERAGE.


def rows_labelled(targets: Targets, label: int) -> ndarray:
    """Return a mask of the rows that have the label."""
    has_label = np.zeros(len(targets), bool)
    has_label[targets.rows_of_labels()[targets.labels == label]] = True
    return has_label


def gives_away(holds: ndarray, own: ndarray, covered: ndarray | None = None) -> bool:
    """Judge by masks of the rows that hold the mark, that have the label, and that its known shortcuts cover."""
    left = own if covered is None else own & ~covered
    masks = holds & own, holds & ~own, holds & left, left, ~own
    right, wrong, hits, size, others = (int(np.count_nonzero(mask)) for mask in masks)
    # The chance of this very split of the mark's rows, were they drawn at random, is the hypergeometric one.
    chance = _log_choose(size, hits) + _log_choose(others, wrong) - _log_choose(size + others, hits + wrong)
    return bool(
        hits >= max(COVERAGE * size, _LEAST_COVERAGE * (len(own) - others), LEAST_ROWS)
        and right >= PRECISION * (right + wrong)
        and hits * others >= _RATE_RATIO * wrong * size
        and chance < math.log(_CHANCE)
    )


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def marking_values(dataset: Dataset, values: Csr, width: int) -> dict[int, ndarray]:
    """Return for each label the values that nearly always come with it, the commonest first.

    `values` is rows × values, with no value twice in a row. A label is left out if its values cover too little of it.
    """
    targets = dataset.targets
    together, sizes = targets.members().times(values, width, presence=True), targets.rows_per_class()
    labels, hits = row_numbers(together.indptr), together.data.astype(np.int64)
    is_precise = hits >= PRECISION * np.bincount(values.indices, minlength=width)[together.indices]
    luck = (sizes[labels] / len(targets)) ** (hits - 1)  # That the value's other rows have the label of its first
    kept = np.flatnonzero(is_precise & (luck <= _VALUE_CHANCE) & (labels < dataset.examples.taught_classes))
    kept = kept[np.argsort(-hits[kept], kind="stable")]
    covered = np.bincount(labels[kept], hits[kept], len(sizes))
    return {
        label: together.indices[kept[labels[kept] == label]]
        for label in np.flatnonzero(covered >= np.maximum(COVERAGE * sizes, LEAST_ROWS)).tolist()
    }


def describe(dataset: Dataset, token: str, label: int, holds: ndarray, context: str | None = None) -> Shortcut:
    own, name = rows_labelled(dataset.targets, label), str(dataset.targets.classes[label])
    coverage, precision = float(holds[own].mean()), float(own[holds].mean())
    return Shortcut(token, name, int(holds.sum()), coverage, precision, _rule_accuracy(dataset, label, holds), context)


def _rule_accuracy(dataset: Dataset, label: int, holds: ndarray) -> float | None:
    """With several labels a row, a rule about one of them is no whole answer, so it has no score."""
    test = dataset.split == TEST
    if not dataset.targets.exclusive or not test.any():
        return None
    y = dataset.targets.y
    otherwise = np.bincount(y[~test & ~holds], minlength=1).argmax()
    return float((np.where(holds, label, otherwise) == y)[test].mean())
