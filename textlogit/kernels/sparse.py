"""Operations on compressed sparse rows, given as (indptr, indices, data).

Indices are cast to unsigned types, which spares Numba's test for a negative index at every access.
"""

import math

import numpy as np
from numpy import ndarray

from textlogit.kernels.compiler import inner, kernel
from textlogit.kernels.simd import LANES, load, prefetch, splat, store

Rows = tuple[ndarray, ndarray, ndarray]


@kernel
def copy_rows(values: ndarray, offsets: ndarray, rows: ndarray, out: ndarray) -> None:
    """Write the given rows of a ragged array one after another."""
    end = 0
    for row in rows:
        for at in range(offsets[row], offsets[row + 1]):
            out[np.uint64(end)] = values[np.uint64(at)]
            end += 1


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
    for row in range(len(indptr) - 1):
        start, stop = np.uint64(indptr[row]), np.uint64(indptr[row + 1])
        squares = np.float32(0)
        for at in range(start, stop):
            prefetch(scale, indices[min(at + np.uint64(32), np.uint64(len(indices) - 1))])
            value = data[at]
            if as_tfidf and value > 1:
                value = np.float32(1) + np.float32(math.log(value))
            value *= scale[np.uint32(indices[at])]
            data[at] = value
            squares += value * value
        if as_tfidf:
            lengths[row] = math.sqrt(squares)
            shrink = np.float32(1) / lengths[row] if squares > 0 else np.float32(0)
            for at in range(start, stop):
                data[at] *= shrink


@kernel
def add_squares(matrix: Rows, row_weights: ndarray, sums: ndarray) -> None:
    """Add each entry's square, times its row's weight, to its column's sum. Empty `row_weights` stand for all 1."""
    indptr, indices, data = matrix
    for row in range(len(indptr) - 1):
        weight = row_weights[row] if len(row_weights) else 1.0
        for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            sums[np.uint32(indices[at])] += weight * data[at] * data[at]


@kernel
def sparse_product(left: Rows, right: Rows, presence: bool, sums: ndarray, out: Rows) -> None:
    """Write left @ right to `out`. With `presence`, each entry of `right` counts as 1.

    `sums` is scratch space: a zero for each column. Entries must be positive, since a sum of 0 marks a column as new
    to the row. Each column is written to `out` before it is known to be new, so `out` needs one entry to spare.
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
                sums[column] += factor if presence else factor * right[2][at]
        for at in range(np.uint64(indptr[row]), np.uint64(end)):
            column = np.uint32(indices[at])
            data[at], sums[column] = sums[column], 0
        indptr[row + 1] = end


@inner
def add_product(
    columns: ndarray, values: ndarray, start: int, stop: int, weights: ndarray, stride: int, out: ndarray
) -> None:
    """Add Σ values[i] × weights[columns[i]] to `out`, for i from `start` to `stop`.

    The length of `out` is a whole number of vectors. A column's weights begin at weights.flat[column × stride].
    """
    at = np.uint64(start)
    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    while at + four <= np.uint64(stop):  # Four at a time, so that the additions do not wait for each other.
        a, b = columns[at] * stride, columns[at + one] * stride
        c, d = columns[at + two] * stride, columns[at + three] * stride
        xa, xb = splat(values[at]), splat(values[at + one])
        xc, xd = splat(values[at + two]), splat(values[at + three])
        for lane in range(0, len(out), LANES):
            first = xa * load(weights, a + lane) + xb * load(weights, b + lane)
            second = xc * load(weights, c + lane) + xd * load(weights, d + lane)
            store(out, lane, load(out, lane) + (first + second))
        at += four
    while at < np.uint64(stop):
        a, xa = columns[at] * stride, splat(values[at])
        for lane in range(0, len(out), LANES):
            store(out, lane, load(out, lane) + xa * load(weights, a + lane))
        at += one


@kernel
def dense_product(matrix: Rows, weights: ndarray, stride: int, out: ndarray) -> None:
    """Add matrix @ weights to `out`, whose rows are whole vectors long. Rows of weights begin `stride` apart."""
    indptr, indices, data = matrix
    for row in range(len(indptr) - 1):
        add_product(indices, data, indptr[row], indptr[row + 1], weights, stride, out[row])
