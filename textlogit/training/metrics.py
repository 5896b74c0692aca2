"""Scores of predictions, and how uncertain they are."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np
from numpy import ndarray

_Z = NormalDist().inv_cdf(0.975)


def predictions(scores: ndarray) -> ndarray:
    """Return each row's class. With two classes there is one score, and above 0 means the second."""
    return (scores[:, 0] > 0).astype(np.int64) if scores.shape[1] == 1 else scores.argmax(axis=1)


def class_totals(y: ndarray, predicted: ndarray, classes: int) -> tuple[ndarray, ndarray, ndarray]:
    """Return for each class how many rows are right, how many have it, and how many are given it."""
    right, true, given = (np.bincount(labels, minlength=classes) for labels in (y[y == predicted], y, predicted))
    return right, true, given


def confusion_matrix(y: ndarray, predicted: ndarray, classes: int) -> ndarray:
    return np.bincount(y.astype(np.int64) * classes + predicted, minlength=classes**2).reshape(classes, classes)


# A metric returns its value and each row's influence on it: the first-order terms, whose spread is its error.


def accuracy(y: ndarray, predicted: ndarray) -> tuple[float, ndarray]:
    right = y == predicted
    value = float(right.mean())
    return value, (right - value) / len(y)


def macro_f1(y: ndarray, predicted: ndarray) -> tuple[float, ndarray]:
    """The mean F1 of the classes that occur or are predicted."""
    right, true, given = class_totals(y, predicted, int(max(y.max(), predicted.max())) + 1)
    present, size = np.count_nonzero(true + given), np.maximum(true + given, 1)
    f1 = 2 * right / size
    influence = (2 * (y == predicted) - f1[y]) / size[y] - f1[predicted] / size[predicted]
    return float(f1.sum() / present), influence / present


METRICS: dict[str, Callable[[ndarray, ndarray], tuple[float, ndarray]]] = {"accuracy": accuracy, "macro_f1": macro_f1}


def standard_error(influence: ndarray, groups: ndarray | None = None) -> float:
    """Rows of one group are not independent, so their influences add up before they are squared."""
    if groups is None:
        return float(np.sqrt(np.square(influence).sum()))
    count = np.count_nonzero(np.bincount(groups))
    return float(np.sqrt(np.square(np.bincount(groups, influence)).sum() * count / max(count - 1, 1)))


def interval(value: float, influence: ndarray, groups: ndarray | None = None) -> tuple[float, float]:
    """Return Wilson's 95% interval, for as many independent rows as would give this standard error."""
    variance = standard_error(influence, groups) ** 2
    independent = len(influence) if groups is None else np.count_nonzero(np.bincount(groups))
    size = min(value * (1 - value) / variance, len(influence)) if variance > 1e-20 else independent
    spread = _Z**2 / size
    centre, half = value + spread / 2, np.sqrt(value * (1 - value) * spread + spread**2 / 4)
    return max(float((centre - half) / (1 + spread)), 0.0), min(float((centre + half) / (1 + spread)), 1.0)


def clearly_better(
    metric: str, y: ndarray, challenger: ndarray, holder: ndarray, groups: ndarray | None = None, tries: int = 1
) -> bool:
    """A paired, one-sided test at 2.5%, shared among the number of challengers that had a try."""
    (first, first_influence), (second, second_influence) = METRICS[metric](y, challenger), METRICS[metric](y, holder)
    error = standard_error(first_influence - second_influence, groups)
    return first - second > NormalDist().inv_cdf(1 - 0.025 / tries) * error
