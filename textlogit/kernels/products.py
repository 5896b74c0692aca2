"""Sparse rows times weights, which are dense or sparse themselves."""

import numpy as np
from numpy import ndarray

from textlogit.kernels.compiler import inner, kernel
from textlogit.kernels.simd import LANES, load, prefetch, splat, store
from textlogit.kernels.sparse import Rows

ONE, TWO, THREE, FOUR = (np.uint64(number) for number in range(1, 5))  # Plain numbers would make the indices signed.


@inner
def add_product(columns: ndarray, values: ndarray, start: int, stop: int, weights: ndarray, out: ndarray) -> None:
    """Add Σ values[i] × weights[columns[i]] to `out`, for i from `start` to `stop`.

    `out` is one number or whole vectors. The vectors are read from the start of a row of weights, even past its end.
    """
    if len(out) == 1:
        out[0] = _dot(columns, values, np.uint64(start), np.uint64(stop), weights, out[0])
    else:
        _add_vectors(columns, values, np.uint64(start), np.uint64(stop), weights, weights.shape[1], out)


@inner
def _add_vectors(
    columns: ndarray, values: ndarray, at: np.uint64, stop: np.uint64, weights: ndarray, stride: int, out: ndarray
) -> None:
    while at + FOUR <= stop:  # Four at a time, so that the additions do not wait for each other.
        a, b = columns[at] * stride, columns[at + ONE] * stride
        c, d = columns[at + TWO] * stride, columns[at + THREE] * stride
        xa, xb = splat(values[at]), splat(values[at + ONE])
        xc, xd = splat(values[at + TWO]), splat(values[at + THREE])
        for lane in range(0, len(out), LANES):
            first = xa * load(weights, a + lane) + xb * load(weights, b + lane)
            second = xc * load(weights, c + lane) + xd * load(weights, d + lane)
            store(out, lane, load(out, lane) + (first + second))
        at += FOUR
    while at < stop:
        a, xa = columns[at] * stride, splat(values[at])
        for lane in range(0, len(out), LANES):
            store(out, lane, load(out, lane) + xa * load(weights, a + lane))
        at += ONE


@inner
def _dot(columns: ndarray, values: ndarray, at: np.uint64, stop: np.uint64, weights: ndarray, total: float) -> float:
    """Add in the same order as a lane of `_add_vectors` does, and so get the same bits."""
    while at + FOUR <= stop:
        a, b = weights[np.uint32(columns[at]), 0], weights[np.uint32(columns[at + ONE]), 0]
        c, d = weights[np.uint32(columns[at + TWO]), 0], weights[np.uint32(columns[at + THREE]), 0]
        total += (values[at] * a + values[at + ONE] * b) + (values[at + TWO] * c + values[at + THREE] * d)
        at += FOUR
    while at < stop:
        total += values[at] * weights[np.uint32(columns[at]), 0]
        at += ONE
    return total


@inner
def add_sparse_product(
    columns: ndarray, values: ndarray, weights: Rows, scratch: tuple[ndarray, ndarray], out: ndarray
) -> None:
    """Do what `add_product` does, for sparse rows of weights. A row as long as `out` has every lane, in order.

    The entries are first parted in `scratch`: full rows from the front, by their starts, and the others from the back.
    """
    (starts, lanes, data), (places, factors) = weights, scratch
    full, last = 0, len(columns) - 1
    for entry in range(len(columns)):
        column = np.uint32(columns[entry])
        is_full = starts[column + np.uint32(1)] - starts[column] == len(out)
        place = np.uint64(full if is_full else last)
        places[place], factors[place] = starts[column] if is_full else entry, values[entry]
        prefetch(data, starts[column])
        prefetch(lanes, starts[np.uint32(0 if is_full else column)])
        full, last = full + is_full, last - 1 + is_full
    _add_vectors(places, factors, np.uint64(0), np.uint64(full), data, 1, out)
    for entry in range(np.uint64(full), np.uint64(len(columns))):
        column, x = np.uint32(columns[np.uint64(places[entry])]), factors[entry]
        for at in range(np.uint64(starts[column]), np.uint64(starts[column + np.uint32(1)])):
            out[np.uint32(lanes[at])] += x * data[at]


@kernel
def dense_product(matrix: Rows, weights: ndarray, out: ndarray) -> None:
    """Add matrix @ weights to `out`, whose rows are one number or whole vectors."""
    indptr, indices, data = matrix
    for row in range(len(indptr) - 1):
        add_product(indices, data, indptr[row], indptr[row + 1], weights, out[row])


@kernel
def sparse_weights_product(matrix: Rows, weights: Rows, scratch: tuple[ndarray, ndarray], out: ndarray) -> None:
    """Add matrix @ weights to `out`, whose rows are whole vectors. `scratch` has room for the longest row."""
    indptr, indices, data = matrix
    for row in range(len(indptr) - 1):
        own = slice(indptr[row], indptr[row + 1])
        add_sparse_product(indices[own], data[own], weights, scratch, out[row])
