"""Gradient descent at a constant rate. L2 shrinks all weights of a lane alike, so it is one factor per lane."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.kernels.compiler import inner
from textlogit.kernels.lanes import Lanes, Row, Sizes, aligned_zeros, multiply, to_move
from textlogit.kernels.simd import LANES, load, splat, store

_SMALLEST_SCALE = 1e-18  # Below this, weight / scale could overflow.


class GradientLayout(NamedTuple):
    changes: int  # Where a step adds its changes: to the batch's sums or, a row at a time, to the weights at 0
    end: int


class GradientState(NamedTuple):
    table: ndarray
    layout: GradientLayout
    scale: ndarray  # Per lane: the true weights are scale × table. In float64, since one update's decay can be slight.
    moving: ndarray  # Room to list the vectors that the current row changes
    touched: ndarray  # The features that the current batch has changed
    touched_count: ndarray  # One number, in an array because a tuple cannot change
    is_touched: ndarray


def start_gradient(sizes: Sizes, dtype: np.dtype) -> GradientState:
    in_batches = sizes.batch_size > 1
    changes = sizes.width if in_batches else 0
    layout = GradientLayout(changes=changes, end=changes + sizes.width)
    tracked = sizes.features if in_batches else 0
    return GradientState(
        table=aligned_zeros((sizes.features, layout.end), dtype),
        layout=layout,
        scale=np.ones(sizes.width),
        moving=np.empty(sizes.width // LANES, np.int64),
        touched=np.zeros(tracked + 1, np.int32),
        touched_count=np.zeros(1, np.int64),
        is_touched=np.zeros(tracked, np.int8),
    )


@inner
def gradient_score(state: GradientState, row: Row, lanes: Lanes) -> None:
    multiply(state.table, row, lanes.scores)
    if lanes.has_l2:
        for lane in range(len(lanes.scores)):
            lanes.scores[lane] *= state.scale[lane]


@inner
def gradient_step(state: GradientState, row: Row, lanes: Lanes, sizes: Sizes) -> None:
    """w -= rate × gradient. In a batch the changes add up beside the weights, and are applied after its last row."""
    if lanes.has_l2:
        for lane in range(sizes.width):
            lanes.gradient[lane] /= state.scale[lane]
    count = 0
    for lane in range(0, sizes.width, LANES):
        state.moving[np.uint64(count)] = lane
        count += to_move(lanes, lane, row)
    if count:
        _add_changes(state, row, lanes.gradient, state.moving[:count])
    if sizes.batch_size > 1:
        if count:
            _note_touched(state, row.columns)
        if (row.seen + 1) % sizes.batch_size:
            return  # The batch goes on.
        _apply_batch(state, sizes.width)
    if lanes.has_l2:
        _shrink_scale(state, lanes.penalties)


@inner
def _add_changes(state: GradientState, row: Row, moves: ndarray, moving: ndarray) -> None:
    table, layout = state.table, state.layout
    for entry in range(len(row.columns)):
        start, x = row.columns[entry] * layout.end + layout.changes, splat(row.values[entry])
        for lane in moving:
            store(table, start + lane, load(table, start + lane) - x * load(moves, lane))


@inner
def _note_touched(state: GradientState, columns: ndarray) -> None:
    """List each column once. It is always written but counted only if new, which avoids an unpredictable branch."""
    count = state.touched_count[0]
    for column in columns:
        state.touched[np.uint64(count)] = column
        count += 1 - state.is_touched[np.uint32(column)]
        state.is_touched[np.uint32(column)] = 1
    state.touched_count[0] = count


@inner
def _apply_batch(state: GradientState, width: int) -> None:
    table, layout = state.table, state.layout
    for column in state.touched[: state.touched_count[0]]:
        state.is_touched[np.uint32(column)] = 0
        for at in range(column * layout.end, column * layout.end + width, LANES):
            store(table, at, load(table, at) + load(table, at + layout.changes))
            store(table, at + layout.changes, splat(table.dtype.type(0)))
    state.touched_count[0] = 0


@inner
def _shrink_scale(state: GradientState, penalties: ndarray) -> None:
    """Apply one update's L2 to all weights but the bias.

    Dividing by 1 + rate × l2 has the same minimum as multiplying by 1 - rate × l2, and is stable at any rate.
    """
    table, scale = state.table, state.scale
    for lane in range(len(scale)):
        shrink = 1 + np.float64(penalties[lane])
        scale[lane] /= shrink
        table[-1, lane] *= shrink  # The bias has no penalty, so it grows by as much as the scale shrinks.
        if scale[lane] < _SMALLEST_SCALE:
            for feature in range(len(table)):
                table[feature, lane] *= scale[lane]
            scale[lane] = 1


def settle_gradient(state: GradientState, lanes: Lanes, seen: int) -> None:
    if (state.scale != 1).any():
        state.table[:, : len(state.scale)] *= state.scale
        state.scale[:] = 1
