"""Labels, groups and weights as Python programs hold them."""

from collections.abc import Iterator, Set
from itertools import chain, compress
from typing import Any

import numpy as np
from numpy import ndarray

from textlogit import limits
from textlogit.arrays.ragged import offsets_of
from textlogit.data.python_inputs import column_names, is_missing, one_column, unwrapped
from textlogit.data.targets import Targets
from textlogit.errors import InputError

_COLLECTIONS = (list, tuple, Set, ndarray)


def as_targets(y: Any) -> Targets:
    """Take a label for each row, a list or a set of labels for each row, or a rows × labels matrix of 0 and 1."""
    if (has_label := _indicator(y)) is not None:
        names = column_names(y)
        return Targets.from_indicator(np.arange(has_label.shape[1]) if names is None else _typed(names), has_label)
    column = _plain(one_column(y, "labels"))
    if isinstance(column, ndarray) and column.dtype.kind != "O":
        return Targets(*_discrete(*as_labels(column)))
    if (has_label := _indicator(list(column))) is not None:  # A column whose cells are the rows of such a matrix
        return Targets.from_indicator(np.arange(has_label.shape[1]), has_label)
    rows = unwrapped(column)
    if not len(rows) or not isinstance(rows[0], _COLLECTIONS):
        return Targets(*_discrete(*as_labels(rows)))
    if odd := [at for at, row in enumerate(rows) if not isinstance(row, _COLLECTIONS)]:
        raise InputError(f"labels[{odd[0]}] is not a list or a set, as labels[0] is; give each row one, even if empty")
    try:
        distinct = [list(dict.fromkeys(row.tolist() if isinstance(row, ndarray) else row)) for row in rows]
    except TypeError:
        raise InputError("each label must be one string or number, not a list") from None
    if gaps := [at for at, row in enumerate(distinct) if any(map(is_missing, row))]:
        raise InputError(f"labels[{gaps[0]}] lists a missing value; leave it out of the list")
    classes, labels = _discrete(*as_labels(list(chain.from_iterable(distinct))))
    targets = Targets(classes, labels, offsets_of(np.array(list(map(len, distinct)), np.int64)))
    # The order within a set differs from process to process, and must not reach the model.
    return Targets(classes, labels[np.lexsort((labels, targets.rows_of_labels()))], targets.offsets)


def with_gaps(y: Any, fewest: int) -> tuple[Targets, ndarray]:
    """Return the labels of the rows that have any, and which rows those are. Fewer gaps than `fewest` are refused."""
    y = list(y) if isinstance(y, Iterator) else y  # It may be read twice.
    try:
        return (targets := as_targets(y)), np.ones(len(targets), bool)
    except InputError:
        kept, is_labelled = labelled_part(y)
        if np.count_nonzero(~is_labelled) < fewest or not is_labelled.any():
            raise
    return as_targets(kept), is_labelled


def labelled_part(y: Any) -> tuple[Any, ndarray]:
    """Return `y` without its unlabelled rows, and which rows are left."""
    if len(getattr(y, "shape", ())) == 2 and y.shape[1] > 1:  # A matrix, whose unlabelled rows are all gaps
        if hasattr(y, "toarray"):  # A sparse one has none.
            return y, np.ones(y.shape[0], bool)
        cells = y.to_numpy(object) if hasattr(y, "to_numpy") else np.asarray(y, object)
        is_labelled = np.array([not all(map(is_missing, row)) for row in cells], bool)
        return y[is_labelled], is_labelled
    cells = list(unwrapped(_plain(one_column(y, "labels"))))
    is_labelled = np.array([not is_missing(cell) for cell in cells], bool)
    return list(compress(cells, is_labelled)), is_labelled


def as_labels(labels: Any, name: str = "labels") -> tuple[ndarray, ndarray]:
    """Return the distinct values of a column, sorted and in their own type, and each row's index among them."""
    column = _plain(one_column(labels, name))
    if isinstance(column, ndarray) and column.dtype.kind in "biuf":
        classes, y = np.unique(column, return_inverse=True)
    else:
        values = unwrapped(column.tolist() if isinstance(column, ndarray) and column.dtype.kind in "OU" else column)
        try:
            distinct = sorted(set(values), key=lambda label: (type(label).__name__, is_missing(label) or label))
        except TypeError:
            raise InputError(f"each of the {name} must be one string or number, not a list") from None
        index = {label: at for at, label in enumerate(distinct)}
        y = np.fromiter(map(index.__getitem__, values), np.int32, len(values))
        classes = (
            np.fromiter(distinct, column.dtype, len(distinct)) if isinstance(column, ndarray) else _typed(distinct)
        )
    for at, label in enumerate(classes[: limits.MAX_CLASSES + 1]):
        if is_missing(label):
            raise InputError(f"{name}[{np.argmax(y == at)}] is missing; give it a value, or leave the row out")
    return classes, y.astype(np.int32, copy=False)


def as_weights(weights: Any) -> ndarray:
    try:
        numbers = np.array(_plain(one_column(weights, "sample_weight")), np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"sample_weight must have a number for each row ({error})") from None
    if numbers.ndim != 1 or not (np.isfinite(numbers) & (numbers >= 0)).all() or not numbers.any():
        raise InputError("sample_weight must have a number from 0 up for each row, and not all may be zero")
    return numbers


def _plain(column: Any) -> Any:
    if hasattr(column, "to_pylist"):
        return column.to_pylist()
    return column.to_numpy() if hasattr(column, "to_numpy") else column


def _typed(values: list[Any]) -> ndarray:
    """Return numbers of one type as an array of that type, and anything else as an array of objects."""
    is_numeric = len(set(map(type, values))) == 1 and np.isscalar(values[0]) and not isinstance(values[0], str)
    return np.array(values) if is_numeric else np.fromiter(values, object, len(values))


def is_nameless_matrix(y: Any) -> bool:
    """Tell whether the labels are a matrix of 0 and 1 whose columns are known only by their places."""
    return column_names(y) is None and _indicator(y) is not None


def _indicator(y: Any) -> ndarray | None:
    """Return a matrix of 0 and 1 as booleans. As in scikit-learn, equal lists of 0 and 1 are such a matrix too."""
    if isinstance(y, list):
        is_even = bool(y) and all(isinstance(row, list | tuple | ndarray) and len(row) == len(y[0]) > 1 for row in y)
        return np.array(y, bool) if is_even and _is_zero_or_one(np.array(y, object)) else None
    shape: tuple[int, ...] = getattr(y, "shape", ())
    if len(shape) != 2 or shape[1] < 2:
        return None
    matrix = np.asarray(y.toarray() if hasattr(y, "toarray") else y)
    if not _is_zero_or_one(matrix):
        raise InputError(
            f"labels has the shape {shape}; pass one column, or a matrix of 0 and 1 with a column per label"
        )
    return matrix.astype(bool)


def _is_zero_or_one(matrix: ndarray) -> bool:
    try:
        return bool(np.isin(matrix, (0, 1)).all())
    except TypeError:  # pandas' NA refuses to be compared.
        return False


def _discrete(classes: ndarray, labels: ndarray) -> tuple[ndarray, ndarray]:
    """Refuse continuous values. As in scikit-learn, a float must be a whole number."""
    for at, label in enumerate(classes):
        if isinstance(label, float | np.floating) and not float(label).is_integer():
            raise InputError(
                f"Unknown label type: continuous. labels[{np.argmax(labels == at)}] is {label}; "
                "give classes as strings or whole numbers, or use a regressor"
            )
    return classes, labels
