"""Rows of unequal length, stored as one array of values and the offsets at which rows begin."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy import ndarray

from textlogit.arithmetic import ceil_div
from textlogit.kernels.sparse import copy_rows


def offsets_of(lengths: ndarray) -> ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def lengths_of(offsets: ndarray) -> ndarray:
    return offsets[1:] - offsets[:-1]


def row_numbers(offsets: ndarray) -> ndarray:
    """Return the row of each value."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), lengths_of(offsets))


def take_rows(values: ndarray, offsets: ndarray, rows: ndarray) -> tuple[ndarray, ndarray]:
    rows = np.ascontiguousarray(rows, np.int64)
    taken = offsets_of(offsets[rows + 1] - offsets[rows])
    out = np.empty(taken[-1], values.dtype)
    copy_rows(read_only(values), offsets, rows, out)
    return out, taken


def join_rows(values: Sequence[ndarray], offsets: Sequence[ndarray]) -> tuple[ndarray, ndarray]:
    return np.concatenate(values), offsets_of(np.concatenate([lengths_of(part) for part in offsets]))


def spans(offsets: ndarray, size: int) -> list[tuple[int, int]]:
    """Cut the rows into runs of about equal weight, at most about `size` values and rows together."""
    rows = len(offsets) - 1
    total = int(offsets[-1]) + rows
    if total <= size:
        return [(0, rows)]
    runs = 2 * ceil_div(total, 2 * size)  # An even number, so that two threads finish together.
    cuts = np.searchsorted(offsets + np.arange(rows + 1), np.linspace(0, total, runs + 1))
    return list(pairwise(np.unique(cuts).tolist()))


def read_only(array: ndarray) -> ndarray:
    """Numba compiles a kernel again for a read-only array, so those that may be one always are."""
    view = array.view()
    view.flags.writeable = False
    return view
