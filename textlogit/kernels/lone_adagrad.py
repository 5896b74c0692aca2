"""AdaGrad for one run with no L2, as in a default fit: with a weight for every score, or for some of them only.

A lone run needs one sum a feature, and not a vector of them. That halves the table, which then stays in the processor's
cache. With all weights, it gets the same bits as beside other runs.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.kernels.adagrad import squared_length
from textlogit.kernels.compiler import inner
from textlogit.kernels.lanes import Lanes, Row, Sizes, aligned_zeros, multiply, to_move
from textlogit.kernels.products import add_sparse_product
from textlogit.kernels.simd import LANES, load, padded, splat, store
from textlogit.kernels.sparse import Rows


class LoneState(NamedTuple):
    table: ndarray  # A feature's weights, and right after them its sum of squared gradients
    sums: ndarray  # That column of the table
    moving: ndarray  # Room to list the vectors that the current row changes


class SparseState(NamedTuple):
    table: ndarray  # With the next two, the weights as sparse rows: features × scores
    starts: ndarray
    labels: ndarray
    sums: ndarray
    moving: ndarray


def start_lone(sizes: Sizes, dtype: np.dtype) -> LoneState:
    table = aligned_zeros((sizes.features, 2 if sizes.outputs == 1 else padded(sizes.outputs + 1)), dtype)
    return LoneState(table, table[:, sizes.outputs], np.empty(sizes.width // LANES, np.int64))


def start_sparse(weights: Rows, sizes: Sizes) -> SparseState:
    starts, labels, table = weights
    sums, moving = np.zeros(sizes.features, table.dtype), np.empty(sizes.width // LANES, np.int64)
    return SparseState(table, starts, labels, sums, moving)


@inner
def lone_score(state: LoneState, row: Row, lanes: Lanes) -> None:
    multiply(state.table, row, lanes.scores[:1] if state.table.shape[1] < LANES else lanes.scores)


@inner
def sparse_score(state: SparseState, row: Row, lanes: Lanes) -> None:
    lanes.scores[:] = 0
    weights = state.starts, state.labels, state.table
    add_sparse_product(row.columns, row.values, weights, (row.places, row.spare), lanes.scores)


@inner
def lone_step(state: LoneState, row: Row, lanes: Lanes, sizes: Sizes) -> None:
    table, moves = state.table, lanes.gradient
    count = _prepare_step(state.sums, state.moving, row, lanes, sizes)
    if count and sizes.outputs == 1:
        move = moves[0]
        for entry in range(len(row.columns)):
            table[np.uint32(row.columns[entry]), 0] -= row.spare[entry] * move
    elif count == 1:
        _move(table, row, moves, (state.moving[0],))  # A tuple, so that the inner loop is compiled away
    elif count:
        _move(table, row, moves, state.moving[:count])


@inner
def sparse_step(state: SparseState, row: Row, lanes: Lanes, sizes: Sizes) -> None:
    table, moves = state.table, lanes.gradient
    count = _prepare_step(state.sums, state.moving, row, lanes, sizes)
    for entry in range(len(row.columns) if count else 0):
        column, damped = np.uint32(row.columns[entry]), row.spare[entry]
        start, stop = state.starts[column], state.starts[column + np.uint32(1)]
        if stop - start == sizes.width:
            for turn in range(count):
                lane = state.moving[turn]
                store(table, start + lane, load(table, start + lane) - splat(damped) * load(moves, lane))
        else:
            for at in range(np.uint64(start), np.uint64(stop)):
                table[at] -= damped * moves[np.uint32(state.labels[at])]


@inner
def _prepare_step(sums: ndarray, moving: ndarray, row: Row, lanes: Lanes, sizes: Sizes) -> int:
    """Return how many vectors move, and list them. If any does, add to the sums, and damp the row into `row.spare`.

    The roots have a loop of their own, so that the compiler can take several at once.
    """
    square, count = squared_length(lanes.gradient[: sizes.outputs], row), 0
    for lane in range(0, sizes.width, LANES):
        moving[np.uint64(count)] = lane
        count += to_move(lanes, lane, row)
    if count:
        for entry in range(len(row.columns)):
            column, x = np.uint32(row.columns[entry]), row.values[entry]
            row.spare[entry] = sums[column] = sums[column] + x * x * square
        for entry in range(len(row.columns)):
            row.spare[entry] = row.values[entry] / np.sqrt(sums.dtype.type(1) + row.spare[entry])
    return count


@inner
def _move(table: ndarray, row: Row, moves: ndarray, moving: ndarray | tuple[int]) -> None:
    """The sum may share a vector with weights. Its lane's move is 0."""
    for entry in range(len(row.columns)):
        start, damped = row.columns[entry] * table.shape[1], splat(row.spare[entry])
        for lane in moving:
            store(table, start + lane, load(table, start + lane) - damped * load(moves, lane))
