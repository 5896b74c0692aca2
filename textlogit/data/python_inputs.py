"""Texts and categories as Python programs hold them: lists, NumPy, pandas or Arrow, one column or a table."""

from collections.abc import Callable, Mapping, Set
from functools import partial
from typing import Any

import numpy as np
from numpy import ndarray

from textlogit import limits
from textlogit.arithmetic import ceil_div
from textlogit.arrays.ragged import lengths_of, spans
from textlogit.arrays.strings import Strings
from textlogit.data.inputs import Columns, Inputs
from textlogit.errors import InputError
from textlogit.messages import listed, shown

_PIECE_ROWS, _PIECE_BYTES = 2**16, 2**23
_MOST_ROWS_UNCUT, _MOST_BYTES_UNCUT = 2**11, 2**18
_ROW_TYPES = (list, tuple, ndarray)
_Cells = Strings | list[Any]  # A column that is in one buffer already, or still has to be encoded


def column_names(X: Any) -> list[Any] | None:
    """Return the names of a DataFrame, an Arrow table, a mapping of columns or a list of records; else None."""
    if isinstance(X, list):
        if not X or isinstance(X[0], str) or not isinstance(X[0], Mapping):
            return None
        if odd := [at for at, row in enumerate(X) if not isinstance(row, Mapping)]:
            raise InputError(f"row {odd[0]} is not a record, as row 0 is; give each row a dict, even if empty")
        return list(dict.fromkeys(key for row in X for key in row))
    names = X if isinstance(X, Mapping) else getattr(X, "column_names", None) or getattr(X, "columns", None)
    return None if names is None else list(names)


def as_inputs(X: Any, columns: Columns) -> Inputs:
    """Return each column in one buffer. A missing cell (None or NaN) is empty."""
    texts, categories = _columns_of(X, columns)
    return _checked(_encoded(texts, categories, 0, len(texts[0]), columns), 0)


def as_strings(texts: Any) -> Strings:
    return as_inputs(texts, Columns()).texts[0]


def one_row(row: Any, columns: Columns) -> Inputs:
    """Take one string or, for any model, one mapping from column names to cells."""
    if isinstance(row, str):
        return as_inputs([row], columns)
    if not hasattr(row, "keys") or getattr(row, "ndim", 1) != 1:
        raise InputError(f"explain takes one string or one record, not {type(row).__name__}; call it once for each row")
    return as_inputs([dict(row)], columns)


def pieces_of(X: Any, columns: Columns) -> list[Callable[[], list[Inputs]]]:
    """Cut the rows into at least one piece. Each is a function that encodes its rows, so that threads can share that.

    It returns them in parts that suit a thread's caches: one, unless its texts are longer than a sample suggested.
    """
    texts, categories = _columns_of(X, columns)
    rows = len(texts[0])

    def encode(start: int, stop: int) -> list[Inputs]:
        piece = _encoded(texts, categories, start, stop, columns)
        if sum(len(text.data) for text in piece.texts) <= limits.MAX_TEXT_BYTES:
            return [piece]
        offsets = np.sum([text.offsets for text in _checked(piece, start).texts], axis=0)
        return [piece.span(*span) for span in spans(offsets, _PIECE_BYTES)]

    size = sum(map(_estimated_size, texts)) if rows > 1 else 0
    # An even number of equal pieces, so that two threads finish together.
    pairs = max(ceil_div(rows, 2 * _PIECE_ROWS), ceil_div(size, 2 * _PIECE_BYTES))
    step = ceil_div(rows, 2 * pairs) if rows > _MOST_ROWS_UNCUT or size > _MOST_BYTES_UNCUT else max(rows, 1)
    return [partial(encode, start, min(start + step, rows)) for start in range(0, max(rows, 1), step)]


def _estimated_size(cells: _Cells) -> int:
    if isinstance(cells, Strings):
        return len(cells.data)
    sample = cells[:: ceil_div(len(cells), 100)]
    return (
        sum(len(text.encode(errors="replace")) for text in sample if isinstance(text, str)) * len(cells) // len(sample)
    )


def one_column(values: Any, name: str) -> Any:
    """Return a list, an array or a column of a library, from anything that holds one value per row."""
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
    return list(values) if hasattr(values, "__iter__") else one_column(np.asarray(values), name)


def unwrapped(rows: Any) -> Any:
    """Turn a table of one column, [["a"], ["b"]], into that column. Anything else comes back as it is."""
    if len(rows) and all(isinstance(row, _ROW_TYPES) and getattr(row, "ndim", 1) and len(row) == 1 for row in rows):
        return [row[0] for row in rows]
    return rows


def is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ in ("NAType", "NaTType") or (np.isscalar(value) and value != value)


def _columns_of(X: Any, columns: Columns) -> tuple[list[_Cells], list[_Cells]]:
    """Return the text columns and the categories. A model of one text also takes a lone column of any name."""
    names = column_names(X)
    if names is None:
        if not columns.is_one_text:
            raise InputError(f"the model reads the columns {listed(columns.names)}; pass a DataFrame that has them")
        return [_cells(X)], []
    by_name = {str(name): name for name in names}
    if columns.is_one_text and len(names) == 1:
        columns = Columns(tuple(by_name))
    elif not columns.texts and "text" not in by_name:
        raise InputError(f"the model reads one text, and the table has the columns {listed(names)}; pass one column")
    wanted = columns.names or ("text",)
    if missing := [name for name in wanted if name not in by_name]:
        raise InputError(f"the table lacks the column {shown(missing[0])} (found: {listed(names)}); add it")
    own = (by_name[name] for name in wanted)
    cells = [_cells([row.get(name) for row in X] if isinstance(X, list) else X[name]) for name in own]
    if len(set(map(len, cells))) > 1:
        raise InputError(f"the columns {listed(wanted)} differ in length; give each a cell for every row")
    texts = len(wanted) - len(columns.categories)
    return cells[:texts], cells[texts:]


def _cells(values: Any) -> _Cells:
    if isinstance(values, Strings):
        return values
    if isinstance(values, list) and values and isinstance(values[0], str):
        return values
    column = one_column(values, "texts")
    if hasattr(getattr(column, "array", None), "__arrow_array__"):
        column = column.array.__arrow_array__()
    if hasattr(column, "to_pylist"):
        if str(column.type) not in ("string", "large_string"):
            return unwrapped(column.to_pylist())
        return Strings.from_arrow((column.fill_null("") if column.null_count else column).cast("large_string"))
    if not isinstance(column, list):
        column = column.tolist() if hasattr(column, "tolist") else list(column)
    return unwrapped(column)


def _encoded(texts: list[_Cells], categories: list[_Cells], start: int, stop: int, columns: Columns) -> Inputs:
    names = ["texts"] if columns.is_one_text else [f"X[{name!r}]" for name in columns.texts]
    encoded = [
        cells.span(start, stop) if isinstance(cells, Strings) else _texts(cells[start:stop], start, names[at])
        for at, cells in enumerate(texts)
    ]
    values = [own.span(start, stop) if isinstance(own, Strings) else _values(own[start:stop]) for own in categories]
    return Inputs(tuple(encoded), tuple(values))


def _texts(texts: list[Any], first: int, name: str) -> Strings:
    try:
        return Strings.of(texts)
    except TypeError:
        for at, text in enumerate(texts, first):
            if isinstance(text, list | tuple):
                raise InputError(f"{name}[{at}] is a row of length {len(text)}; pass one column of strings") from None
            if not isinstance(text, str) and not is_missing(text):
                raise InputError(f"{name}[{at}] is of type {type(text).__name__}; each text must be a string") from None
        return Strings.of(text if isinstance(text, str) else "" for text in texts)


def _values(values: list[Any]) -> Strings:
    """A category's values may be of any type."""
    return Strings.of(value if isinstance(value, str) else "" if is_missing(value) else str(value) for value in values)


def _checked(inputs: Inputs, first: int) -> Inputs:
    for texts in inputs.texts:
        if (sizes := lengths_of(texts.offsets)).max(initial=0) > limits.MAX_TEXT_BYTES:
            raise InputError(f"texts[{first + sizes.argmax()}] is over {limits.MAX_TEXT_BYTES >> 20} MB; shorten it")
    return inputs
