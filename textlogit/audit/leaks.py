"""Test rows that training has seen, as texts or through their group."""

from dataclasses import replace

import numpy as np
from numpy import ndarray

from textlogit.arrays.ragged import lengths_of
from textlogit.audit.overlap import containing, nearly_equal, same_number
from textlogit.audit.results import Group, Leaks, Overlap
from textlogit.audit.scores import refit_score, score_of
from textlogit.data.examples import TEST, TRAIN, VALIDATION
from textlogit.data.reading import number_groups
from textlogit.data.split import split_rows
from textlogit.evaluation.evaluate import Evaluation
from textlogit.settings.params import Split
from textlogit.tables.cells import text_column
from textlogit.text.dataset import Dataset
from textlogit.training.fitting import Fit

_KINDS = ("equal", "near", "contained")
_EXAMPLES = 5  # Of each kind
_COMMON_VALUE = 0.05  # The chance that two rows share a value. Above it, a column is a category.
_LEAST_PAIRS, _AGREEMENT = 10, 0.5


def _equal_partners(dataset: Dataset, numbers: ndarray) -> ndarray:
    """Return, for each test row, a training or validation row with the same tokens, or else -1."""
    test = np.flatnonzero(dataset.split == TEST)
    partners = same_number(numbers, np.flatnonzero(dataset.split != TEST), test)
    partners[lengths_of(dataset.tokens.offsets)[test] == 0] = -1  # Cleaning emptied them; they were not equal.
    return partners


def validation_leaks(dataset: Dataset, numbers: ndarray) -> tuple[int, int]:
    """Return how many validation rows are equal to a training row, and how many there are."""
    partners = same_number(numbers, dataset.rows(TRAIN), dataset.rows(VALIDATION))
    return int((partners >= 0).sum()), len(partners)


def equal_leaks(dataset: Dataset, evaluation: Evaluation, numbers: ndarray) -> Leaks:
    clean = _equal_partners(dataset, numbers) < 0
    score = score_of(dataset, evaluation.rows[clean], evaluation.predicted.take(np.flatnonzero(clean)))
    return Leaks(len(clean), int((~clean).sum()), 0, 0, score)


def find_leaks(fit: Fit, evaluation: Evaluation, numbers: ndarray) -> Leaks:
    dataset, test, rows = fit.dataset, evaluation.rows, fit.dataset.examples.rows
    seen, partners = np.flatnonzero(dataset.split != TEST), _equal_partners(dataset, numbers)
    kinds = np.where(partners >= 0, 0, -1)
    for kind, search in enumerate((nearly_equal, containing), 1):
        left = np.flatnonzero(partners < 0)
        partners[left] = search(dataset.tokens, seen, test[left])
        kinds[left[partners[left] >= 0]] = kind
    examples = []
    for kind, name in enumerate(_KINDS):
        for at in np.flatnonzero(kinds == kind)[:_EXAMPLES]:
            text, training_text = dataset.texts.take(np.array([test[at], partners[at]])).to_list()
            examples.append(Overlap(name, int(rows[test[at]]), text, int(rows[partners[at]]), training_text))
    equal, near, contained = np.bincount(kinds + 1, minlength=4)[1:].tolist()
    clean = score_of(dataset, test[kinds < 0], evaluation.predicted.take(np.flatnonzero(kinds < 0)))
    group = _cut_group(fit, seen, test, partners)
    return Leaks(len(test), equal, near, contained, clean, group, tuple(examples))


def _cut_group(fit: Fit, seen: ndarray, test: ndarray, partners: ndarray) -> Group | None:
    """Return the declared groups if the split cuts them, or else the column that looks most like such groups."""
    dataset, column, groups = fit.dataset, fit.dataset.examples.origin.group_column, fit.dataset.groups
    declared = groups is not None and bool((same_number(groups, seen, test) >= 0).any())
    if not declared:
        best, groups = _AGREEMENT, None
        others = dataset.examples.others
        for name, cells in zip(others.column_names, others.columns, strict=True) if others is not None else ():
            values = number_groups(text_column(cells))
            if (likeness := _group_likeness(dataset.targets.y, values, seen, test, partners)) > best:
                best, column, groups = likeness, name, values
    if groups is None:
        return None
    settings = Split(validation=0.0, test=len(test) / len(groups))
    origin = replace(dataset.examples.origin, test_only_classes=0)
    examples = replace(dataset.examples, groups=groups, given_split=None, origin=origin)
    split = split_rows(examples, dataset.tokens.text_numbers, settings, fit.params.seed)
    regrouped = refit_score(fit, replace(dataset, examples=examples, split=split))
    return Group(column, declared, int((same_number(groups, seen, test) >= 0).sum()), regrouped)


def _group_likeness(y: ndarray, values: ndarray, seen: ndarray, test: ndarray, partners: ndarray) -> float:
    """Return how far beyond chance overlapping texts share the column's value, or rows of one value their label."""
    mates = same_number(values, seen, test)
    if _chance_of_match(values) > _COMMON_VALUE or (mates >= 0).sum() < _LEAST_PAIRS:
        return 0.0
    by_text = _agreement(values, test, partners)
    return 1 + by_text if by_text > _AGREEMENT else _agreement(y, test, mates)  # Shared text is the surer sign.


def _agreement(values: ndarray, test: ndarray, partners: ndarray) -> float:
    """Return Cohen's kappa of the paired rows' values, less three standard errors."""
    paired, chance = partners >= 0, _chance_of_match(values)
    if paired.sum() < _LEAST_PAIRS:
        return 0.0
    observed = np.mean(values[test[paired]] == values[partners[paired]])
    return float((observed - chance - 3 * np.sqrt(chance * (1 - chance) / paired.sum())) / (1 - chance))


def _chance_of_match(values: ndarray) -> float:
    sizes = np.bincount(values)
    return float(sizes @ (sizes - 1) / (len(values) * (len(values) - 1)))
