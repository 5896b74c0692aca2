"""Cross-validation: where rows are few, each is judged by a model that was trained on the others."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.data.examples import TEST, VALIDATION
from textlogit.inference.scorer import Scorer
from textlogit.settings.params import Params
from textlogit.text.dataset import SMALL_TABLE, Dataset

FOLDS = 5
_MOST_ROWS_FOR_DECISIONS = 20_000  # A bound, or a rare class, needs so many held-out rows that five fits are worth it.


class Fold(NamedTuple):
    rows: ndarray  # In the dataset
    scorer: Scorer  # Trained without them


def wants_folds(dataset: Dataset, rows: ndarray, params: Params) -> bool:
    """Tell whether the head should be fitted by cross-validation on these rows, and not on the validation rows."""
    given, has_promises = dataset.examples.given_split, bool(params.model.precision or params.model.recall)
    if given is not None and (given == VALIDATION).any():
        return False
    if has_promises:
        return len(rows) < _MOST_ROWS_FOR_DECISIONS or not len(dataset.rows(VALIDATION))
    is_for_rare_classes = params.train.class_weight or params.model.metric == "macro_f1"
    return len(rows) < (_MOST_ROWS_FOR_DECISIONS if is_for_rare_classes else SMALL_TABLE) and params.model.calibrate


def fold_numbers(dataset: Dataset, rows: ndarray, seed: int) -> ndarray | None:
    """Return each row's fold, or None if all the rows are tied together. Any test rows among `rows` are one fold."""
    numbers = np.zeros(len(rows), np.int64)
    is_other = dataset.split[rows] != TEST
    first = 0 if is_other.all() else 1
    numbers[is_other] = first + dataset.dealt(rows[is_other], FOLDS - first, seed)
    return numbers if numbers.min() < numbers.max() else None
