"""Sparse rows times weights, which are dense or sparse themselves."""

import numpy as np
from numpy import ndarray

from textlogit.kernels.compiler import inner, kernel
from textlogit.kernels.simd import LANES, load, splat, store
from textlogit.kernels.sparse import Rows

ONE, TWO, THREE, FOUR = (np.uint64(number) for number in range(1, 5))  # Plain numbers would make the indices signed.


@inner
def add_product(columns: ndarray, values: ndarray, start: int, stop: int, weights: ndarray, out: ndarray) -> None:
    """Add Σ values[i] × weights[columns[i]] to `out`, for i from `start` to `stop`.

    `out` is one number or whole vectors. The vectors are read from the start of a row of weights, even past its end.
    """
    if len(out) == 1:
        out[0] = _dot(columns, values, np.uint64(start), np.uint64(stop), weights, out[0])
        return
    at, stride = np.uint64(start), weights.shape[1]
    while at + FOUR <= np.uint64(stop):  # Four at a time, so that the additions do not wait for each other.
        a, b = columns[at] * stride, columns[at + ONE] * stride
        c, d = columns[at + TWO] * stride, columns[at + THREE] * stride
        xa, xb = splat(values[at]), splat(values[at + ONE])
        xc, xd = splat(values[at + TWO]), splat(values[at + THREE])
        for lane in range(0, len(out), LANES):
            first = xa * load(weights, a + lane) + xb * load(weights, b + lane)
            second = xc * load(weights, c + lane) + xd * load(weights, d + lane)
            store(out, lane, load(out, lane) + (first + second))
        at += FOUR
    while at < np.uint64(stop):
        a, xa = columns[at] * stride, splat(values[at])
        for lane in range(0, len(out), LANES):
            store(out, lane, load(out, lane) + xa * load(weights, a + lane))
        at += ONE


@inner
def _dot(columns: ndarray, values: ndarray, at: np.uint64, stop: np.uint64, weights: ndarray, total: float) -> float:
    """Add in the same order as a lane of `add_product` does, and so get the same bits."""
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
def add_sparse_product(columns: ndarray, values: ndarray, start: int, stop: int, weights: Rows, out: ndarray) -> None:
    """Do what `add_product` does, for sparse rows of weights. A row as long as `out` has every lane, in order."""
    starts, lanes, data = weights
    for entry in range(np.uint64(start), np.uint64(stop)):
        column, x = np.uint32(columns[entry]), values[entry]
        first, end = starts[column], starts[column + np.uint32(1)]
        if end - first == len(out):
            for lane in range(0, len(out), LANES):
                store(out, lane, load(out, lane) + splat(x) * load(data, first + lane))
        else:
            for at in range(np.uint64(first), np.uint64(end)):
                out[np.uint32(lanes[at])] += x * data[at]


@kernel
def dense_product(matrix: Rows, weights: ndarray, out: ndarray) -> None:
    """Add matrix @ weights to `out`, whose rows are one number or whole vectors."""
    indptr, indices, data = matrix
    for row in range(len(indptr) - 1):
        add_product(indices, data, indptr[row], indptr[row + 1], weights, out[row])


@kernel
def sparse_weights_product(matrix: Rows, weights: Rows, out: ndarray) -> None:
    """Add matrix @ weights to `out`, whose rows are whole vectors."""
    indptr, indices, data = matrix
    for row in range(len(indptr) - 1):
        add_sparse_product(indices, data, indptr[row], indptr[row + 1], weights, out[row])
