"""Looking up test rows among the rows that their own model has seen, which differ by fold in a cross-validation."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy import ndarray

from textlogit.audit.overlap import same_number
from textlogit.evaluation.evaluate import Evaluation

Search = Callable[[ndarray, ndarray], ndarray]  # From seen rows and test rows to a seen row for each of those, or -1


def find_partners(evaluation: Evaluation, size: int, search: Search, is_wanted: ndarray | None = None) -> ndarray:
    """Return a partner for each of the evaluation's rows, or -1. `size` is the number of rows in the dataset."""
    partners = np.full(len(evaluation.rows), -1)
    for tested in evaluation.tested:
        places = np.searchsorted(evaluation.rows, tested.rows)
        places = places if is_wanted is None else places[is_wanted[places]]
        partners[places] = search(np.delete(np.arange(size), tested.rows), evaluation.rows[places])
    return partners


def with_same_number(evaluation: Evaluation, numbers: ndarray) -> ndarray:
    """`numbers` has one for each row of the dataset."""
    return find_partners(evaluation, len(numbers), partial(same_number, numbers))
