"""Between Python, NumPy and Arrow. `pyarrow.array`, `to_numpy` and plain scalars would each import pandas to do it."""

from array import array
from collections.abc import Iterable
from itertools import accumulate
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from numpy import ndarray

TEXT = pa.large_string()
Column: TypeAlias = pa.Array | pa.ChunkedArray


def strings(values: Iterable[str | None]) -> pa.LargeStringArray:
    cells = list(values)
    encoded = [cell.encode(errors="replace") if cell else b"" for cell in cells]
    offsets = array("q", accumulate(map(len, encoded), initial=0))
    valid = np.packbits(np.array([cell is not None for cell in cells], dtype=bool), bitorder="little")
    return pa.Array.from_buffers(TEXT, len(cells), [pa.py_buffer(b) for b in (valid, offsets, b"".join(encoded))])


EMPTY, NULL = strings(["", None])


def from_numpy(values: ndarray) -> pa.Array:
    """Return numbers or booleans as an Arrow array."""
    data = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(data)])


def to_numpy(column: Column) -> ndarray:
    """Return a copy of numbers or booleans that have no nulls."""
    if column.type == pa.bool_():
        return to_numpy(column.cast(pa.uint8())).view(bool)
    return np.from_dlpack(column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column).copy()
