"""The optimizers. To add one, write its state and its functions here, and enter them in OPTIMIZERS at the end.

A state has a `table` with a row per feature, the bias last. A row starts with the feature's weights, one per lane.
What the optimizer remembers of the feature follows, so that one fetch from memory brings both. The optimizer's
layout names the offsets in that row. `load` and `store` take a place in the flattened table: feature × end + offset.

L2 shrinks every weight at every update, but a row has few features. So each optimizer puts that work off: its `score`
allows for what is owed, and its `settle` pays it all.

A run must get the same bits whichever runs train beside it, so nothing may pass from one run's lanes to another's.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy import ndarray

from textlogit.kernels.compiler import Kernel, inner, kernel
from textlogit.kernels.lanes import Lanes, Row, Sizes, aligned_zeros, lanes_of
from textlogit.kernels.simd import LANES, Vector, any_nonzero, load, splat, sqrt, store
from textlogit.kernels.sparse import add_product


class State(Protocol):
    """An optimizer's own named tuple. Other files read only the weights in its table."""

    @property
    def table(self) -> ndarray: ...


class Optimizer(NamedTuple):
    start: Callable[[Sizes, np.dtype], State]  # Allocates the weights, as zeros, and all that the optimizer remembers
    score: Kernel  # (state, row, lanes): writes `lanes.scores`, allowing for the L2 that is owed
    step: Kernel  # (state, row, lanes, sizes): learns from `lanes.gradient`
    settle: Callable[[Any, Lanes, int], None]  # (state, lanes, rows seen): applies all L2 that is owed, if there is L2
    batch_sizes: Callable[[list[int], int], list[int]] = lambda sizes, rows: [1]  # From `train.batch_sizes` and rows
    averaged_share: float = 0.0  # The result is the mean of the checkpoints in this last share of the run.


@inner
def _multiply(table: ndarray, row: Row, scores: ndarray) -> None:
    """Write the product of the row and the weights as they are stored."""
    for lane in range(0, len(scores), LANES):
        store(scores, lane, splat(table.dtype.type(0)))
    add_product(row.columns, row.values, 0, len(row.columns), table, table.shape[1], scores)


@inner
def _to_move(lanes: Lanes, lane: int, row: Row) -> bool:
    """Turn one vector of the gradient into its move, rate × row weight × gradient. Tell whether any lane moves."""
    move = load(lanes.gradient, lane) * load(lanes.rates, lane) * splat(row.weight)
    store(lanes.gradient, lane, move)
    return any_nonzero(move)


# Gradient descent at a constant rate. L2 shrinks all weights of a lane alike, so it is kept as one factor per lane.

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
    _multiply(state.table, row, lanes.scores)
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
        count += _to_move(lanes, lane, row)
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


# AdaGrad (Duchi et al. 2011). Each feature has its own step size, for L2 too, so no factor is common to a lane.
# A feature takes the L2 steps that it has missed, as one, when a row next has it.


class AdagradLayout(NamedTuple):
    sums: int  # The feature's squared gradients so far, summed over a run's scores and repeated in each of its lanes
    end: int
    one_sum: bool  # A lone run has the same sum in all its lanes, so it keeps one vector of them for any width.


class AdagradState(NamedTuple):
    table: ndarray
    layout: AdagradLayout
    squares: ndarray  # What the current row adds to the sums of a feature whose value is 1
    moving: ndarray  # Room to list the vectors that the current row changes
    penalized_until: ndarray  # Per feature but the bias, how many updates' L2 it has had


def start_adagrad(sizes: Sizes, dtype: np.dtype) -> AdagradState:
    one_sum = sizes.runs == 1
    sums_width = LANES if one_sum else sizes.width
    layout = AdagradLayout(sums=sizes.width, end=sizes.width + sums_width, one_sum=one_sum)
    return AdagradState(
        table=aligned_zeros((sizes.features, layout.end), dtype),
        layout=layout,
        squares=aligned_zeros((sums_width,), dtype),
        moving=np.empty(sizes.width // LANES, np.int64),
        penalized_until=np.zeros(sizes.features - 1, np.int64),
    )


@inner
def adagrad_score(state: AdagradState, row: Row, lanes: Lanes) -> None:
    if lanes.has_l2:
        for column in row.columns[:-1]:
            _adagrad_catch_up(state, column, lanes.penalties, row.seen)
    _multiply(state.table, row, lanes.scores)


@inner
def adagrad_step(state: AdagradState, row: Row, lanes: Lanes, sizes: Sizes) -> None:
    """w -= rate × gradient / √(1 + the feature's squared gradients so far)."""
    layout, moves = state.layout, lanes.gradient
    if layout.one_sum:
        square, count = splat(_squared_length(lanes.gradient[: sizes.outputs], row)), 0
        for lane in range(0, sizes.width, LANES):
            state.moving[np.uint64(count)] = lane
            count += _to_move(lanes, lane, row)
        if count:
            _adagrad_update(state, row, moves, state.moving[:count], layout.sums, square)
        return
    for run in range(sizes.runs):
        length = _squared_length(lanes.gradient[lanes_of(run, sizes)], row)
        for lane in range(run * sizes.outputs, (run + 1) * sizes.outputs):
            state.squares[np.uint64(lane)] = length
    for lane in range(0, sizes.width, LANES):
        square = load(state.squares, lane)
        if _to_move(lanes, lane, row) or any_nonzero(square):  # A run's sum grows even in its lanes that stay still.
            _adagrad_update(state, row, moves, (lane,), layout.sums + lane, square)


@inner
def _squared_length(gradient: ndarray, row: Row) -> np.floating:
    total = gradient.dtype.type(0)
    for value in gradient:
        total += value * value
    return total * row.weight * row.weight


@inner
def _adagrad_update(
    state: AdagradState, row: Row, moves: ndarray, moving: ndarray | tuple[int], sums: int, square: Vector
) -> None:
    """For each entry, add to the vector of sums at the offset `sums`, and move the vectors of weights that share it."""
    table, one = state.table, splat(state.table.dtype.type(1))
    for entry in range(len(row.columns)):
        start, x = row.columns[entry] * state.layout.end, splat(row.values[entry])
        total = load(table, start + sums) + x * x * square
        store(table, start + sums, total)
        damped = x / sqrt(one + total)
        for lane in moving:
            store(table, start + lane, load(table, start + lane) - damped * load(moves, lane))


@inner
def _adagrad_catch_up(state: AdagradState, feature: int, penalties: ndarray, seen: int) -> None:
    table, layout = state.table, state.layout
    start, one = feature * layout.end, splat(table.dtype.type(1))
    missed = splat(table.dtype.type(seen - state.penalized_until[np.uint64(feature)]))
    state.penalized_until[np.uint64(feature)] = seen
    for lane in range(0, len(penalties), LANES):
        root = sqrt(one + load(table, start + layout.sums + (0 if layout.one_sum else lane)))
        store(table, start + lane, load(table, start + lane) / (one + missed * load(penalties, lane) / root))


@kernel
def settle_adagrad(state: AdagradState, lanes: Lanes, seen: int) -> None:
    for feature in range(len(state.penalized_until)):
        _adagrad_catch_up(state, feature, lanes.penalties, seen)


# Adam (Kingma and Ba 2015), lazily: a row changes the moments and the weights of its own features only.
# L2 is put off as in AdaGrad, and takes Adam's step size for each weight.

_MEAN_DECAY, _SQUARE_DECAY, _EPSILON = 0.9, 0.999, 1e-8


class AdamLayout(NamedTuple):
    means: int  # Each weight's running mean of its gradient
    squares: int  # And of its squared gradient
    end: int


class AdamState(NamedTuple):
    table: ndarray
    layout: AdamLayout
    penalized_until: ndarray  # Per feature but the bias, how many updates' L2 it has had


def start_adam(sizes: Sizes, dtype: np.dtype) -> AdamState:
    layout = AdamLayout(means=sizes.width, squares=2 * sizes.width, end=3 * sizes.width)
    return AdamState(
        table=aligned_zeros((sizes.features, layout.end), dtype),
        layout=layout,
        penalized_until=np.zeros(sizes.features - 1, np.int64),
    )


@inner
def adam_score(state: AdamState, row: Row, lanes: Lanes) -> None:
    if lanes.has_l2:
        correction = _bias_correction(row.seen)
        for column in row.columns[:-1]:
            _adam_catch_up(state, column, lanes.penalties, row.seen, correction)
    _multiply(state.table, row, lanes.scores)


@inner
def adam_step(state: AdamState, row: Row, lanes: Lanes, sizes: Sizes) -> None:
    """w -= rate × correction × mean gradient / (√(mean squared gradient) + ε)."""
    table, layout, number = state.table, state.layout, state.table.dtype.type
    correction, epsilon = splat(number(_bias_correction(row.seen + 1))), splat(number(_EPSILON))
    for entry in range(len(row.columns)):
        start, x = row.columns[entry] * layout.end, splat(row.values[entry] * row.weight)
        for lane in range(0, sizes.width, LANES):  # All of them: the mean moves a weight even where the gradient is 0.
            at, gradient = start + lane, x * load(lanes.gradient, lane)
            mean = _update_running_mean(table, at + layout.means, gradient, _MEAN_DECAY)
            square = _update_running_mean(table, at + layout.squares, gradient * gradient, _SQUARE_DECAY)
            store(table, at, load(table, at) - load(lanes.rates, lane) * correction * mean / (sqrt(square) + epsilon))


@inner
def _bias_correction(updates: int) -> float:
    """Return the factor on the step size that makes up for both running means starting at 0."""
    steps = float(max(updates, 1))
    return np.sqrt(1 - _SQUARE_DECAY**steps) / (1 - _MEAN_DECAY**steps)


@inner
def _update_running_mean(table: ndarray, at: int, value: Vector, decay: float) -> Vector:
    number = table.dtype.type
    mean = splat(number(decay)) * load(table, at) + splat(number(1 - decay)) * value
    # Adding and subtracting this rounds a fading mean to 0 before it becomes a denormal number, which is slow.
    tiny = splat(number(1e-25))
    mean = mean + tiny - tiny
    store(table, at, mean)
    return mean


@inner
def _adam_catch_up(state: AdamState, feature: int, penalties: ndarray, seen: int, correction: float) -> None:
    table, layout, number = state.table, state.layout, state.table.dtype.type
    start, one = feature * layout.end, splat(number(1))
    missed = splat(number((seen - state.penalized_until[feature]) * correction))
    state.penalized_until[feature] = seen
    for lane in range(0, len(penalties), LANES):
        root = sqrt(load(table, start + layout.squares + lane)) + splat(number(_EPSILON))
        store(table, start + lane, load(table, start + lane) / (one + missed * load(penalties, lane) / root))


@kernel
def settle_adam(state: AdamState, lanes: Lanes, seen: int) -> None:
    correction = _bias_correction(seen)
    for feature in range(len(state.penalized_until)):
        _adam_catch_up(state, feature, lanes.penalties, seen, correction)


_GRADIENT_DESCENT = Optimizer(start=start_gradient, score=gradient_score, step=gradient_step, settle=settle_gradient)
OPTIMIZERS = {
    "sgd": _GRADIENT_DESCENT,
    "minibatch": _GRADIENT_DESCENT._replace(batch_sizes=lambda sizes, rows: [min(size, rows) for size in sizes]),
    "batch": _GRADIENT_DESCENT._replace(batch_sizes=lambda sizes, rows: [rows]),
    "adagrad": Optimizer(
        start=start_adagrad, score=adagrad_score, step=adagrad_step, settle=settle_adagrad, averaged_share=0.75
    ),
    "adam": Optimizer(start=start_adam, score=adam_score, step=adam_step, settle=settle_adam),
}
