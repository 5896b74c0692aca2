"""Adam (Kingma and Ba 2015), lazily: a row changes the moments and the weights of its own features only.

L2 is put off as in AdaGrad, and takes Adam's step size for each weight.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.kernels.compiler import inner, kernel
from textlogit.kernels.lanes import Lanes, Row, Sizes, aligned_zeros, multiply
from textlogit.kernels.simd import LANES, Vector, load, splat, sqrt, store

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
    multiply(state.table, row, lanes.scores)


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
