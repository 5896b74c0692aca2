"""The one descent loop. It trains several runs side by side, in lanes laid out as [feature, run × class]."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.kernels.compiler import Kernel, inner, kernel
from textlogit.kernels.optimizers import adaptive_penalty
from textlogit.kernels.simd import LANES, any_nonzero, load, prefetch, splat, store
from textlogit.kernels.sparse import Rows, add_product


class Problem(NamedTuple):
    """The rows to learn from: direct + uses @ parts, then the dense columns, then the bias's column."""

    direct: Rows
    uses: Rows
    parts: Rows
    dense: ndarray
    bias: float
    y: ndarray
    class_weights: ndarray


class Lanes(NamedTuple):
    """Arrays with one number per lane."""

    rates: ndarray
    penalties: ndarray  # The learning rate times L2
    scores: ndarray
    gradient: ndarray
    squares: ndarray
    scale: ndarray  # The decay not yet applied: the true weights are scale × state. In float64, as it can be slight.


class Scratch(NamedTuple):
    columns: ndarray
    values: ndarray
    active: ndarray
    pending: ndarray  # The features that the current batch has touched; the last element is their number.
    is_pending: ndarray
    penalized_at: ndarray  # For an adaptive optimizer with L2, the update up to which each feature has been penalized.


@inner
def _append(rows: Rows, row: int, factor: np.float32, columns: ndarray, values: ndarray, count: int) -> int:
    """Append a sparse row times a factor. Whole vectors are copied where the source allows: the buffers have room."""
    indptr, indices, data = rows
    at, stop = indptr[np.uint64(row)], indptr[np.uint64(row + 1)]
    shift = count - at
    while at < stop and at + 2 * LANES <= len(data):
        for half in (at, at + LANES):
            store(columns, shift + half, load(indices, half))
            store(values, shift + half, load(data, half) * splat(factor))
        at += 2 * LANES
    while at < stop:
        columns[shift + at], values[shift + at] = indices[at], data[at] * factor
        at += 1
    return shift + stop


@inner
def _gather(problem: Problem, row: int, last: int, columns: ndarray, values: ndarray) -> int:
    """Write out one row's entries, and return their number. `last` is the bias's column."""
    count = _append(problem.direct, row, values.dtype.type(1), columns, values, 0)
    indptr, words, shares = problem.uses
    for at in range(indptr[row], indptr[row + 1]):
        count = _append(problem.parts, words[np.uint64(at)], shares[np.uint64(at)], columns, values, count)
    width = problem.dense.shape[1]
    for at in range(width):
        columns[np.uint64(count + at)], values[np.uint64(count + at)] = last - width + at, problem.dense[row, at]
    count += width
    columns[count], values[count] = last, problem.bias
    return count + 1


@inner
def _look_ahead(rows: Rows, order: ndarray, at: int) -> None:
    """Shuffled rows are far apart in memory, so ask for them early."""
    indptr, indices, data = rows
    prefetch(indptr, order[min(at + 6, len(order) - 1)])
    start = indptr[order[min(at + 3, len(order) - 1)]]
    for line in (0, 16, 32):
        prefetch(indices, start + line)
        prefetch(data, start + line)


@inner
def _hold(columns: ndarray, scratch: Scratch) -> None:
    count = scratch.pending[-1]
    for column in columns:
        scratch.pending[np.uint32(count)] = column
        count += 1 - scratch.is_pending[np.uint32(column)]
        scratch.is_pending[np.uint32(column)] = 1
    scratch.pending[-1] = count


@inner
def _apply_batch(state: ndarray, width: int, scratch: Scratch) -> None:
    for column in scratch.pending[: scratch.pending[-1]]:
        scratch.is_pending[np.uint32(column)] = 0
        for at in range(column * state.shape[1], column * state.shape[1] + width, LANES):
            store(state, at, load(state, at) + load(state, at + width))
            store(state, at + width, splat(state.dtype.type(0)))
    scratch.pending[-1] = 0


@inner
def _decay(state: ndarray, lanes: Lanes) -> None:
    """Apply L2 to all weights but the bias, by shrinking their common scale.

    Dividing by 1 + rate × l2 has the same minimum as multiplying by 1 - rate × l2, and is stable at any rate.
    """
    for lane in range(len(lanes.scale)):
        shrink = 1 + np.float64(lanes.penalties[lane])
        lanes.scale[lane] /= shrink
        state[-1, lane] *= shrink
        if lanes.scale[lane] < 1e-18:
            for feature in range(len(state)):
                state[feature, lane] *= lanes.scale[lane]
            lanes.scale[lane] = 1


@cache
def descent_kernel(loss: Kernel, step: Kernel, adaptive: bool) -> Kernel:
    """Return the loop for one loss and one optimizer's step."""

    @kernel
    def descend(
        problem: Problem, order: ndarray, state: ndarray, lanes: Lanes, scratch: Scratch, sizes: tuple[int, ...]
    ) -> None:
        """Learn from the rows in `order`, after `seen` others. A batch may begin in one call and end in another."""
        runs, outputs, batch_size, seen = sizes
        scores, gradient, squares = lanes.scores, lanes.gradient, lanes.squares
        width, zero, held = len(scores), state.dtype.type(0), seen % batch_size
        penalized = False
        for penalty in lanes.penalties:
            penalized |= penalty != 0
        scaled = penalized and not adaptive
        for at in range(len(order)):
            _look_ahead(problem.direct, order, at)
            _look_ahead(problem.uses, order, at)
            prefetch(problem.y, order[min(at + 3, len(order) - 1)])
            label = problem.y[order[at]]
            count = _gather(problem, order[at], len(state) - 1, scratch.columns, scratch.values)
            columns, values = scratch.columns[:count], scratch.values[:count]
            if adaptive and penalized:
                adaptive_penalty(state, columns[:-1], lanes.penalties, scratch.penalized_at, seen + at)
            for lane in range(0, width, LANES):
                store(scores, lane, splat(zero))
            add_product(columns, values, 0, count, state, state.shape[1], scores)
            if scaled:
                for lane in range(width):
                    scores[lane] *= lanes.scale[lane]
            weight = problem.class_weights[label]
            for first in range(0, runs * outputs, outputs):
                own = gradient[first : first + outputs]
                loss(scores[first : first + outputs], label, own)
                if adaptive:
                    total = zero
                    for value in own:
                        total += value * value
                    for lane in range(first, first + outputs if runs > 1 else width):
                        squares[np.uint64(lane)] = total * weight * weight
            if scaled:
                for lane in range(width):
                    gradient[lane] /= lanes.scale[lane]
            active = 0
            for lane in range(0, width, LANES):
                store(gradient, lane, load(gradient, lane) * load(lanes.rates, lane) * splat(weight))
                scratch.active[active] = lane
                active += any_nonzero(load(gradient, lane)) or (runs > 1 and any_nonzero(load(squares, lane)))
            if active:
                step(state, columns, values, gradient, squares, scratch.active[:active])
                if batch_size > 1:
                    _hold(columns, scratch)
            held += 1
            if held == batch_size:
                held = 0
                _apply_batch(state, width, scratch)
                if scaled:
                    _decay(state, lanes)

    return descend


@cache
def loss_kernel(loss: Kernel) -> Kernel:
    @kernel
    def mean_loss(scores: ndarray, y: ndarray, gradient: ndarray) -> float:
        total = 0.0
        for row in range(len(y)):
            total += loss(scores[row], y[row], gradient)
        return total / len(y)

    return mean_loss


@kernel
def add_to_mean(state: ndarray, mean: ndarray, count: int) -> None:
    """Make `mean`, the mean of `count - 1` snapshots of the weights, that of one more."""
    share = splat(state.dtype.type(1 / count))
    for feature in range(len(state)):
        for lane in range(0, mean.shape[1], LANES):
            old = load(mean, feature * mean.shape[1] + lane)
            store(
                mean, feature * mean.shape[1] + lane, old + (load(state, feature * state.shape[1] + lane) - old) * share
            )
