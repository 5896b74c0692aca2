"""Operations on compressed sparse rows, given as (indptr, indices, data).

Indices are cast to unsigned types, which spares Numba's test for a negative index at every access.
"""

import math

import numpy as np
from numpy import ndarray

from textlogit.kernels.compiler import kernel

Rows = tuple[ndarray, ndarray, ndarray]
_SUBLINEAR = np.array([0, *(1 + math.log(count) for count in range(1, 256))], np.float32)
_TINY = np.float32(1e-30)


@kernel
def copy_rows(values: ndarray, offsets: ndarray, rows: ndarray, out: ndarray) -> None:
    """Write the given rows of a ragged array one after another."""
    end = 0
    for row in rows:
        start, length = offsets[row], offsets[row + 1] - offsets[row]
        for at in range(length):
            out[np.uint64(end + at)] = values[np.uint64(start + at)]
        end += length


@kernel
def place_rows(matrix: Rows, starts: ndarray, indices: ndarray, data: ndarray) -> None:
    """Copy each row's entries to where `starts` says."""
    for row in range(len(matrix[0]) - 1):
        first, start = matrix[0][row], starts[row]
        for at in range(matrix[0][row + 1] - first):
            source, place = np.uint64(first + at), np.uint64(start + at)
            indices[place], data[place] = matrix[1][source], matrix[2][source]


@kernel
def keep_columns(matrix: Rows, renumbered: ndarray) -> None:
    """Renumber the columns in place, and drop those whose new number is -1."""
    indptr, indices, data = matrix
    at = end = 0
    for row in range(1, len(indptr)):
        while at < indptr[row]:
            column = renumbered[np.uint32(indices[np.uint64(at)])]
            # Always written, but counted only if kept, which avoids an unpredictable branch.
            indices[np.uint64(end)], data[np.uint64(end)] = column, data[np.uint64(at)]
            end += column >= 0
            at += 1
        indptr[row] = end


@kernel
def weigh(matrix: Rows, scale: ndarray, as_tfidf: bool, lengths: ndarray) -> None:
    """Multiply each column by its scale, in place.

    With `as_tfidf`, each count first becomes 1 + log count, and each scaled row is then divided by its length.
    Those lengths are written to `lengths`.
    """
    indptr, indices, data = matrix
    if not as_tfidf:
        for at in range(np.uint64(indptr[0]), np.uint64(indptr[-1])):
            data[at] *= scale[np.uint32(indices[at])]
        return
    for row in range(len(indptr) - 1):
        start, stop = np.uint64(indptr[row]), np.uint64(indptr[row + 1])
        squares = np.float32(0)
        for at in range(start, stop):
            count = data[at]
            value = _SUBLINEAR[np.uint32(count)] if count < len(_SUBLINEAR) else np.float32(1 + math.log(count))
            data[at] = value = value * scale[np.uint32(indices[at])]
            squares += value * value
        lengths[row] = math.sqrt(squares)
        shrink = np.float32(1) / lengths[row] if squares > 0 else np.float32(0)
        for at in range(start, stop):
            data[at] *= shrink


@kernel
def add_columns(matrix: Rows, power: int, row_weights: ndarray, sums: ndarray) -> None:
    """Add each entry's power, times its row's weight, to its column's sum. Empty `row_weights` stand for all 1."""
    indptr, indices, data = matrix
    for row in range(len(indptr) - 1):
        weight = row_weights[row] if len(row_weights) else 1.0
        for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            sums[np.uint32(indices[at])] += weight * (data[at] if power else 1) * (data[at] if power > 1 else 1)


@kernel
def add_entries(matrix: Rows, total: ndarray) -> None:
    """Add the matrix to a dense one."""
    indptr, indices, data = matrix
    for row in range(len(indptr) - 1):
        for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            total[row, np.uint32(indices[at])] += data[at]


@kernel
def sparse_product(left: Rows, right: Rows, presence: bool, sums: ndarray, out: Rows) -> None:
    """Write left @ right to `out`. With `presence`, each entry of `right` counts as 1.

    `sums` is scratch space: a zero for each column. A sum of 0 marks a column as new to the row, so no entry may be
    negative, and a term of 0 counts as a tiny one. Each column is written to `out` before it is known to be new, so
    `out` needs one entry to spare.
    """
    indptr, indices, data = out
    end = 0
    for row in range(len(left[0]) - 1):
        for entry in range(left[0][row], left[0][row + 1]):
            middle, factor = left[1][entry], left[2][entry]
            for at in range(np.uint64(right[0][middle]), np.uint64(right[0][middle + 1])):
                column = np.uint32(right[1][at])
                indices[np.uint64(end)] = column
                end += sums[column] == 0
                sums[column] += max(factor if presence else factor * right[2][at], _TINY)
        for at in range(np.uint64(indptr[row]), np.uint64(end)):
            column = np.uint32(indices[at])
            data[at], sums[column] = sums[column], 0
        indptr[row + 1] = end


@kernel
def transpose(matrix: Rows, free: ndarray, indices: ndarray, data: ndarray) -> None:
    """Write the transposed entries. `free` has, for each column, where its next entry goes."""
    for row in range(len(matrix[0]) - 1):
        for at in range(np.uint64(matrix[0][row]), np.uint64(matrix[0][row + 1])):
            column = np.uint32(matrix[1][at])
            place = np.uint64(free[column])
            indices[place], data[place] = row, matrix[2][at]
            free[column] += 1


@kernel
def fill_rows(matrix: Rows, width: int, out: Rows) -> None:
    """Copy the rows to `out`, whose data are zeros. A row that has `width` places there gets every column, in order."""
    (indptr, indices, data), (starts, out_indices, out_data) = matrix, out
    for row in range(len(indptr) - 1):
        start, is_full = starts[row], starts[row + 1] - starts[row] == width
        for column in range(width if is_full else 0):
            out_indices[np.uint64(start + column)] = column
        for at in range(indptr[row], indptr[row + 1]):
            place = np.uint64(start + (indices[at] if is_full else at - indptr[row]))
            out_indices[place], out_data[place] = indices[at], data[at]


@kernel
def find_entries(matrix: Rows, width: int, rows: ndarray, columns: ndarray, places: ndarray) -> None:
    """Write where each pair of a row and a column stands, or -1. A row of `width` entries has each column in order."""
    indptr, indices, _ = matrix
    for pair in range(len(rows)):
        at, stop = indptr[rows[pair]], indptr[rows[pair] + 1]
        if stop - at == width:
            at += columns[pair]
        while at < stop and indices[np.uint64(at)] != columns[pair]:
            at += 1
        places[pair] = at if at < stop else -1
