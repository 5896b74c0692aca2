"""Groups of rows that the split cuts through, declared or guessed from an unused column."""

from dataclasses import replace

import numpy as np
from numpy import ndarray

from textlogit.audit.label_sets import label_set_numbers
from textlogit.audit.partners import with_same_number
from textlogit.audit.results import Group, Score
from textlogit.audit.scores import refit_score, with_all_classes_taught
from textlogit.data.examples import TEST, VALIDATION
from textlogit.data.reading import number_groups
from textlogit.data.split import split_rows
from textlogit.evaluation.evaluate import Evaluation
from textlogit.settings.params import Split
from textlogit.tables.cells import text_column
from textlogit.text.dataset import Dataset
from textlogit.training.fitting import Fit

_COMMON_VALUE = 0.05  # The chance that two rows share a value. Above it, a column is a category.
_LEAST_PAIRS, _AGREEMENT = 10, 0.5


def cut_group(fit: Fit, evaluation: Evaluation, partners: ndarray) -> Group | None:
    """Return the declared groups if the split cuts them, or else the column that looks most like such groups.

    `partners` holds for each test row a seen row whose text overlaps it, or else -1.
    """
    column, groups = fit.dataset.examples.origin.group_column, fit.dataset.groups
    declared = groups is not None and bool((with_same_number(evaluation, groups) >= 0).any())
    if not declared:
        column, groups = _likeliest_column(fit.dataset, evaluation, partners)
    if groups is None:
        return None
    return Group(
        column, declared, int((with_same_number(evaluation, groups) >= 0).sum()), _regrouped_score(fit, groups)
    )


def _likeliest_column(dataset: Dataset, evaluation: Evaluation, partners: ndarray) -> tuple[str | None, ndarray | None]:
    if (others := dataset.examples.others) is None:
        return None, None
    labels, best, column, groups = label_set_numbers(dataset.targets), _AGREEMENT, None, None
    for name, cells in zip(others.column_names, others.columns, strict=True):
        values = number_groups(text_column(cells))
        if (likeness := _group_likeness(labels, values, evaluation, partners)) > best:
            best, column, groups = likeness, name, values
    return column, groups


def _regrouped_score(fit: Fit, groups: ndarray) -> Score | None:
    """Score the winner's settings on a new split, with parts of the same sizes, that keeps these groups whole."""
    dataset = fit.dataset
    shares = np.bincount(dataset.split, minlength=3) / len(dataset)
    settings = Split(validation=float(shares[VALIDATION]), test=float(shares[TEST]))
    examples = replace(with_all_classes_taught(dataset.examples), groups=groups, given_split=None)
    split = split_rows(examples, dataset.tokens, settings, fit.params.seed)
    return refit_score(fit, replace(dataset, examples=examples, split=split))


def _group_likeness(labels: ndarray, values: ndarray, evaluation: Evaluation, partners: ndarray) -> float:
    """Return how far beyond chance overlapping texts share the column's value, or rows of one value their label."""
    test, mates = evaluation.rows, with_same_number(evaluation, values)
    if _chance_of_match(values) > _COMMON_VALUE or (mates >= 0).sum() < _LEAST_PAIRS:
        return 0.0
    by_text = _agreement(values, test, partners)
    return 1 + by_text if by_text > _AGREEMENT else _agreement(labels, test, mates)  # Shared text is the surer sign.


def _agreement(values: ndarray, test: ndarray, partners: ndarray) -> float:
    """Return Cohen's kappa of the paired rows' values, less three standard errors."""
    paired, chance = partners >= 0, _chance_of_match(values)
    if paired.sum() < _LEAST_PAIRS or chance == 1:
        return 0.0
    observed = np.mean(values[test[paired]] == values[partners[paired]])
    return float((observed - chance - 3 * np.sqrt(chance * (1 - chance) / paired.sum())) / (1 - chance))


def _chance_of_match(values: ndarray) -> float:
    sizes = np.bincount(values)
    return float(sizes @ (sizes - 1) / (len(values) * (len(values) - 1)))
