"""Texts and labels as Python programs hold them: lists, NumPy, pandas or Arrow."""

from collections.abc import Iterator, Mapping, Set
from math import ceil
from typing import Any

import numpy as np
from numpy import ndarray

from textlogit import limits
from textlogit.arrays.ragged import lengths_of, spans
from textlogit.arrays.strings import Strings
from textlogit.errors import InputError

_PIECE_ROWS, _PIECE_BYTES = 2**15, 2**22
_MOST_ROWS_UNCUT = 2**11
_ROW_TYPES = (list, tuple, ndarray)


def as_strings(texts: Any) -> Strings:
    """Return the texts in one buffer. A missing one (None or NaN) is empty."""
    column = _texts_column(texts)
    return _checked(column if isinstance(column, Strings) else _encode(column, 0), 0)


def pieces_of(texts: Any) -> Iterator[Strings]:
    """Yield the texts in at least one piece, each of a size that suits one thread and its caches."""
    column = _texts_column(texts)
    rows = len(column)
    # An even number of equal pieces, so that two threads finish together.
    pieces = 2 * ceil(rows / (2 * _PIECE_ROWS)) if rows > _MOST_ROWS_UNCUT else 1
    size = max(ceil(rows / pieces), 1)
    for start in range(0, max(rows, 1), size):
        stop = min(start + size, rows)
        strings = column.span(start, stop) if isinstance(column, Strings) else _encode(column[start:stop], start)
        if len(strings.data) <= _PIECE_BYTES:
            yield strings
        else:
            yield from (strings.span(*span) for span in spans(_checked(strings, start).offsets, _PIECE_BYTES))


def as_labels(labels: Any, name: str = "labels") -> tuple[ndarray, ndarray]:
    """Return the distinct labels, sorted and in their own type, and each row's index among them."""
    column = _one_column(labels, name)
    if hasattr(column, "to_pylist"):
        column = column.to_pylist()
    elif hasattr(column, "to_numpy"):
        column = column.to_numpy()
    if isinstance(column, ndarray) and column.dtype.kind in "biuf":
        classes, y = np.unique(column, return_inverse=True)
    else:
        values = _unwrapped(column.tolist() if isinstance(column, ndarray) and column.dtype.kind in "OU" else column)
        try:
            distinct = sorted(set(values), key=lambda label: (type(label).__name__, _is_missing(label) or label))
        except TypeError:
            raise InputError("each label must be one string or number, not a list") from None
        index = {label: at for at, label in enumerate(distinct)}
        y = np.fromiter(map(index.__getitem__, values), np.int32, len(values))
        classes = np.fromiter(distinct, column.dtype if isinstance(column, ndarray) else object, len(distinct))
        if not isinstance(column, ndarray) and len(set(map(type, distinct))) == 1 and not isinstance(distinct[0], str):
            classes = np.array(distinct) if np.isscalar(distinct[0]) else classes
    for at, label in enumerate(classes[: limits.MAX_CLASSES + 1]):
        if _is_missing(label):
            raise InputError(f"{name}[{np.argmax(y == at)}] is missing; give it a value, or leave the row out")
    return classes, y.astype(np.int32, copy=False)


def as_classes(labels: Any) -> tuple[ndarray, ndarray]:
    """Like `as_labels`, but refuse continuous values. As in scikit-learn, a float must be a whole number."""
    classes, y = as_labels(labels)
    for at, label in enumerate(classes):
        if isinstance(label, float | np.floating) and not float(label).is_integer():
            raise InputError(
                f"Unknown label type: continuous. labels[{np.argmax(y == at)}] is {label}; "
                "give classes as strings or whole numbers, or use a regressor"
            )
    return classes, y


def _unwrapped(rows: Any) -> Any:
    """Turn a table of one column, [["a"], ["b"]], into that column. Anything else comes back as it is."""
    if len(rows) and all(isinstance(row, _ROW_TYPES) and getattr(row, "ndim", 1) and len(row) == 1 for row in rows):
        return [row[0] for row in rows]
    return rows


def _one_column(values: Any, name: str) -> Any:
    if isinstance(values, list):
        return values
    if isinstance(values, str | bytes):
        raise InputError(f"{name} must be a list with one entry per row, not one string; put it in a list")
    if isinstance(values, Set | Mapping) or not (hasattr(values, "__iter__") or hasattr(values, "__array__")):
        raise InputError(f"{name} must be a list, an array or a column, not {type(values).__name__}")
    shape: tuple[int, ...] = getattr(values, "shape", (0,))
    if len(shape) == 2 and shape[1] == 1:
        return values.column(0) if hasattr(type(values), "column") else np.asarray(values)[:, 0]
    if len(shape) != 1:
        raise InputError(f"{name} has the shape {shape}; pass one column")
    if isinstance(values, ndarray) or hasattr(values, "to_numpy"):
        return values
    return list(values) if hasattr(values, "__iter__") else _one_column(np.asarray(values), name)


def _texts_column(texts: Any) -> Strings | list[Any]:
    if isinstance(texts, Strings):
        return texts
    column = _one_column(texts, "texts")
    if hasattr(getattr(column, "array", None), "__arrow_array__"):
        column = column.array.__arrow_array__()
    if hasattr(column, "to_pylist"):
        if str(column.type) not in ("string", "large_string"):
            return _unwrapped(column.to_pylist())
        return Strings.from_arrow((column.fill_null("") if column.null_count else column).cast("large_string"))
    if not isinstance(column, list):
        column = column.tolist() if hasattr(column, "tolist") else list(column)
    return _unwrapped(column)


def _encode(texts: list[Any], first: int) -> Strings:
    try:
        return Strings.of(texts)
    except TypeError:
        for at, text in enumerate(texts, first):
            if isinstance(text, list | tuple):
                raise InputError(f"texts[{at}] is a row of length {len(text)}; pass one column of strings") from None
            if not isinstance(text, str) and not _is_missing(text):
                raise InputError(f"texts[{at}] is of type {type(text).__name__}; each text must be a string") from None
        return Strings.of(text if isinstance(text, str) else "" for text in texts)


def _checked(texts: Strings, first: int) -> Strings:
    if len(texts.data) > limits.MAX_TEXT_BYTES and (sizes := lengths_of(texts.offsets)).max() > limits.MAX_TEXT_BYTES:
        raise InputError(f"texts[{first + sizes.argmax()}] is over {limits.MAX_TEXT_BYTES >> 20} MB; shorten it")
    return texts


def _is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ in ("NAType", "NaTType") or (np.isscalar(value) and value != value)
