"""Scores of predictions, and how uncertain they are."""

from collections.abc import Callable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.data.targets import Targets

_ABOUT_EVEN = 0.45
Z_95 = NormalDist().inv_cdf(0.975)


class Measure(NamedTuple):
    value: float
    influence: ndarray  # Each row's first-order effect on the value. Their spread is its standard error.
    trials: int | None = None  # For a share of only some rows or labels, how many those are


class ClassTotals(NamedTuple):
    """For each class, in how many rows it is predicted rightly, is true, and is predicted."""

    right: ndarray
    true: ndarray
    given: ndarray


def class_totals(truth: Targets, predicted: Targets) -> ClassTotals:
    """`truth` may have further classes, which the model lacks."""
    labels = truth.labels[truth.found_in(predicted)], truth.labels, predicted.labels
    return ClassTotals(*(np.bincount(own, minlength=len(truth.classes)) for own in labels))


def confusion_matrix(truth: Targets, predicted: Targets) -> ndarray:
    """Return true × predicted counts, for one label a row."""
    classes = len(truth.classes)
    return np.bincount(truth.y.astype(np.int64) * classes + predicted.y, minlength=classes**2).reshape(classes, classes)


def mean_of(values: ndarray) -> Measure:
    """Return the mean of one number for each row."""
    value = float(values.mean())
    return Measure(value, (values - value) / len(values))


def accuracy(truth: Targets, predicted: Targets) -> Measure:
    """The share of rows whose labels are all right."""
    right = truth.sum_by_row(truth.found_in(predicted))
    return mean_of(right if truth.exclusive else 2 * right == truth.labels_per_row() + predicted.labels_per_row())


def micro_f1(truth: Targets, predicted: Targets) -> Measure:
    """The F1 of all rows' labels together. With one label a row, that is the accuracy."""
    if truth.exclusive:
        return accuracy(truth, predicted)
    right, sizes = truth.sum_by_row(truth.found_in(predicted)), truth.labels_per_row() + predicted.labels_per_row()
    total = max(int(sizes.sum()), 1)
    value = float(2 * right.sum() / total)
    return Measure(value, (2 * right - value * sizes) / total)


def macro_f1(truth: Targets, predicted: Targets) -> Measure:
    """The mean F1 of the classes that occur or, with one label a row, that occur or are predicted."""
    right, true, given = class_totals(truth, predicted)
    is_counted = (true + given if truth.exclusive else true) > 0
    classes, size = max(np.count_nonzero(is_counted), 1), np.maximum(true + given, 1)
    f1 = 2 * right / size
    of_true = truth.sum_by_row((2 * truth.found_in(predicted) - f1[truth.labels]) / size[truth.labels])
    of_given = predicted.sum_by_row(f1[predicted.labels] / size[predicted.labels])
    return Measure(float(f1.sum() / classes), (of_true - of_given) / classes)


def rarer_class(rows_per_class: ndarray) -> int:
    """Return which of two classes average precision is for: the rare one or, if they are about even, the second."""
    return 0 if rows_per_class[0] < _ABOUT_EVEN * rows_per_class.sum() else 1


def average_precision(has_label: ndarray, leads: ndarray) -> Measure:
    """The mean, over the rows with a label, of the precision among the rows that lead at least as much as they do."""
    _, levels = np.unique(leads, return_inverse=True)  # Equal leads share a level. The lowest is first.
    true, rows = np.bincount(levels, has_label), np.bincount(levels)
    given, total = np.cumsum(rows[::-1])[::-1], max(true.sum(), 1)
    precision = np.cumsum(true[::-1])[::-1] / given
    value = float(true @ precision / total)
    # A row moves the precision at every level up to its own.
    if_right, if_wrong = np.cumsum(true * (1 - precision) / given), -np.cumsum(true * precision / given)
    return Measure(
        value, np.where(has_label, (precision - value + if_right)[levels], if_wrong[levels]) / total, int(total)
    )


# What can choose a run by its decisions. `accuracy` is the default, so with several labels it stands for micro F1.
METRICS: dict[str, Callable[[Targets, Targets], Measure]] = {
    "accuracy": micro_f1,
    "micro_f1": micro_f1,
    "macro_f1": macro_f1,
}
SCORE_NAMES = {
    "accuracy": "accuracy",
    "micro_f1": "micro F1",
    "macro_f1": "macro F1",
    "average_precision": "average precision",
}


def main_score(exclusive: bool) -> str:
    """Return the name under which `micro_f1` is shown."""
    return "accuracy" if exclusive else "micro_f1"


def standard_error(influence: ndarray, groups: ndarray | None = None) -> float:
    """Rows of one group are not independent, so their influences add up before they are squared."""
    if groups is None or (count := np.count_nonzero(np.bincount(groups))) == len(influence):
        return float(np.sqrt(np.square(influence).sum()))
    return float(np.sqrt(np.square(np.bincount(groups, influence)).sum() * count / max(count - 1, 1)))


def label_count(truth: Targets, predicted: Targets) -> int:
    """Return the most independent observations that a score of these labels can rest on."""
    return len(truth) if truth.exclusive else len(truth.labels) + len(predicted.labels)


def interval(share: Measure, groups: ndarray | None = None, observations: int = 0) -> tuple[float, float]:
    """Return Wilson's 95% interval, for as many independent observations as would give this standard error.

    Those are never taken to be more than the rows or, where it is given and larger, than `observations`.
    """
    value, influence, trials = share
    variance = standard_error(influence, groups) ** 2
    independent = len(influence) if groups is None else np.count_nonzero(np.bincount(groups))
    independent = min(independent, trials or independent)
    most = trials or max(len(influence), observations)
    size = min(value * (1 - value) / variance, most) if variance > 1e-20 else independent
    spread = Z_95**2 / size
    centre, half = value + spread / 2, np.sqrt(value * (1 - value) * spread + spread**2 / 4)
    return max(float((centre - half) / (1 + spread)), 0.0), min(float((centre + half) / (1 + spread)), 1.0)


def clearly_better(challenger: Measure, holder: Measure, groups: ndarray | None = None, tries: int = 1) -> bool:
    """A paired, one-sided test at 2.5%, shared among the number of challengers that had a try."""
    error = standard_error(challenger.influence - holder.influence, groups)
    return challenger.value - holder.value > NormalDist().inv_cdf(1 - 0.025 / tries) * error
