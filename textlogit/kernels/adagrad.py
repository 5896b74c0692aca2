"""AdaGrad (Duchi et al. 2011), for runs side by side.

Each feature has its own step size, for L2 too, so no factor is common to a lane. A feature takes the L2 steps that it
has missed, as one, when a row next has it.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.kernels.compiler import inner, kernel
from textlogit.kernels.lanes import Lanes, Row, Sizes, aligned_zeros, lanes_of, multiply, to_move
from textlogit.kernels.simd import LANES, any_nonzero, load, splat, sqrt, store


class AdagradState(NamedTuple):
    # After a feature's weights come its squared gradients so far, summed over a run's scores and repeated in its lanes.
    table: ndarray
    squares: ndarray  # What the current row adds to the sums of a feature whose value is 1
    penalized_until: ndarray  # Per feature but the bias, how many updates' L2 it has had


def start_adagrad(sizes: Sizes, dtype: np.dtype) -> AdagradState:
    return AdagradState(
        table=aligned_zeros((sizes.features, 2 * sizes.width), dtype),
        squares=aligned_zeros((sizes.width,), dtype),
        penalized_until=np.zeros(sizes.features - 1, np.int64),
    )


@inner
def adagrad_score(state: AdagradState, row: Row, lanes: Lanes) -> None:
    if lanes.has_l2:
        for column in row.columns[:-1]:
            _catch_up(state, column, lanes.penalties, row.seen)
    multiply(state.table, row, lanes.scores)


@inner
def adagrad_step(state: AdagradState, row: Row, lanes: Lanes, sizes: Sizes) -> None:
    """w -= rate × gradient / √(1 + the feature's squared gradients so far)."""
    table, one = state.table, splat(state.table.dtype.type(1))
    for run in range(sizes.runs):
        length = squared_length(lanes.gradient[lanes_of(run, sizes)], row)
        for lane in range(run * sizes.outputs, (run + 1) * sizes.outputs):
            state.squares[np.uint64(lane)] = length
    for lane in range(0, sizes.width, LANES):
        square = load(state.squares, lane)
        if to_move(lanes, lane, row) or any_nonzero(square):  # A run's sum grows even in its lanes that stay still.
            move = load(lanes.gradient, lane)
            for entry in range(len(row.columns)):
                at, x = row.columns[entry] * table.shape[1] + lane, splat(row.values[entry])
                total = load(table, at + sizes.width) + x * x * square
                store(table, at + sizes.width, total)
                store(table, at, load(table, at) - x / sqrt(one + total) * move)


@inner
def squared_length(gradient: ndarray, row: Row) -> np.floating:
    total = gradient.dtype.type(0)
    for value in gradient:
        total += value * value
    return total * row.weight * row.weight


@inner
def _catch_up(state: AdagradState, feature: int, penalties: ndarray, seen: int) -> None:
    table, width = state.table, len(penalties)
    start, one = feature * table.shape[1], splat(table.dtype.type(1))
    missed = splat(table.dtype.type(seen - state.penalized_until[np.uint64(feature)]))
    state.penalized_until[np.uint64(feature)] = seen
    for lane in range(0, width, LANES):
        root = sqrt(one + load(table, start + width + lane))
        store(table, start + lane, load(table, start + lane) / (one + missed * load(penalties, lane) / root))


@kernel
def settle_adagrad(state: AdagradState, lanes: Lanes, seen: int) -> None:
    for feature in range(len(state.penalized_until)):
        _catch_up(state, feature, lanes.penalties, seen)
