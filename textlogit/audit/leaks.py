"""Test rows that training has seen, as texts or through their group."""

from functools import partial

import numpy as np
from numpy import ndarray

from textlogit.arrays.ragged import lengths_of
from textlogit.audit.groups import cut_group
from textlogit.audit.overlap import containing, nearly_equal, same_number
from textlogit.audit.partners import find_partners, with_same_number
from textlogit.audit.results import Leaks, Overlap, Score
from textlogit.audit.scores import score_of
from textlogit.data.examples import TRAIN, VALIDATION
from textlogit.evaluation.evaluate import Evaluation
from textlogit.text.dataset import Dataset
from textlogit.training.fitting import Fit

_KINDS = ("equal", "near", "contained")
_EXAMPLES = 5  # Of each kind


def _equal_partners(dataset: Dataset, evaluation: Evaluation, numbers: ndarray) -> ndarray:
    """Return, for each test row, a row with the same tokens that its model has seen, or else -1."""
    partners = with_same_number(evaluation, numbers)
    partners[lengths_of(dataset.tokens.offsets)[evaluation.rows] == 0] = -1  # Cleaning emptied them.
    return partners


def validation_leaks(dataset: Dataset, numbers: ndarray) -> tuple[int, int]:
    """Return how many validation rows are equal to a training row, and how many there are."""
    partners = same_number(numbers, dataset.rows(TRAIN), dataset.rows(VALIDATION))
    return int((partners >= 0).sum()), len(partners)


def quick_leaks(dataset: Dataset, evaluation: Evaluation, numbers: ndarray) -> Leaks:
    """Count the equal and the nearly equal texts."""
    is_equal = _equal_partners(dataset, evaluation, numbers) >= 0
    is_near = find_partners(evaluation, len(dataset), partial(nearly_equal, dataset.tokens), ~is_equal) >= 0
    clean = _score_on(dataset, evaluation, ~is_equal & ~is_near)
    return Leaks(len(is_equal), int(is_equal.sum()), int(is_near.sum()), 0, clean)


def _score_on(dataset: Dataset, evaluation: Evaluation, is_chosen: ndarray) -> Score | None:
    chosen = np.flatnonzero(is_chosen)
    return score_of(dataset, evaluation.rows[chosen], evaluation.predicted.take(chosen))


def find_leaks(fit: Fit, evaluation: Evaluation, numbers: ndarray) -> Leaks:
    dataset, test, rows = fit.dataset, evaluation.rows, fit.dataset.examples.rows
    partners = _equal_partners(dataset, evaluation, numbers)
    kinds = np.where(partners >= 0, 0, -1)
    for kind, search in enumerate((nearly_equal, containing), 1):
        found = find_partners(evaluation, len(dataset), partial(search, dataset.tokens), partners < 0)
        partners[found >= 0], kinds[found >= 0] = found[found >= 0], kind
    examples = []
    for kind, name in enumerate(_KINDS):
        for at in np.flatnonzero(kinds == kind)[:_EXAMPLES]:
            text, training_text = dataset.texts.take(np.array([test[at], partners[at]])).to_list()
            examples.append(Overlap(name, int(rows[test[at]]), text, int(rows[partners[at]]), training_text))
    equal, near, contained = np.bincount(kinds + 1, minlength=4)[1:].tolist()
    clean, group = _score_on(dataset, evaluation, kinds < 0), cut_group(fit, evaluation, partners)
    return Leaks(len(test), equal, near, contained, clean, group, tuple(examples))
