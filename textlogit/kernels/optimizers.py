"""The optimizers. To add one, write its step and enter it in OPTIMIZERS.

`state` has a row per feature: its weights for all runs, `len(move)` of them, and then what the step remembers.
A step gets one training row's entries and, per lane, `move` (the learning rate times the gradient in that score)
and `squares` (the squared gradient, summed over the lane's run). `active` lists the vectors where those are not 0.
"""

from collections.abc import Callable
from typing import NamedTuple

from numpy import ndarray

from textlogit.kernels.compiler import Kernel, inner, kernel
from textlogit.kernels.simd import LANES, load, splat, sqrt, store


@inner
def gradient_step(
    state: ndarray, columns: ndarray, values: ndarray, move: ndarray, squares: ndarray, active: ndarray
) -> None:
    """w -= rate × gradient. In a batch, the changes add up in the memory, and the loop applies them at its end."""
    stride = state.shape[1]
    memory = stride - len(move)
    for entry in range(len(columns)):
        start, x = columns[entry] * stride + memory, splat(values[entry])
        for lane in active:
            store(state, start + lane, load(state, start + lane) - x * load(move, lane))


@inner
def adagrad_step(
    state: ndarray, columns: ndarray, values: ndarray, move: ndarray, squares: ndarray, active: ndarray
) -> None:
    """w -= rate × gradient / √(1 + the feature's squared gradients so far), summed over classes (Duchi et al. 2011)."""
    stride, one = state.shape[1], splat(state.dtype.type(1))
    shared = stride - len(move) == LANES  # A lone run needs only one vector of sums, however many classes it has.
    together = len(active) if shared else 1
    for first in range(0, len(active), together):
        memory, square = len(move) + (0 if shared else active[first]), load(squares, active[first])
        lanes = active[first : first + together]
        for entry in range(len(columns)):
            start, x = columns[entry] * stride, splat(values[entry])
            total = load(state, start + memory) + x * x * square
            store(state, start + memory, total)
            x = x / sqrt(one + total)
            for lane in lanes:
                store(state, start + lane, load(state, start + lane) - x * load(move, lane))


@kernel
def adaptive_penalty(state: ndarray, columns: ndarray, penalties: ndarray, penalized_at: ndarray, now: int) -> None:
    """Take the L2 steps that these features have missed, as one. Each has its own step size, so no scale is common."""
    stride, one = state.shape[1], splat(state.dtype.type(1))
    shared = stride - len(penalties) == LANES
    for column in columns:
        missed, start = splat(state.dtype.type(now - penalized_at[column])), column * stride
        penalized_at[column] = now
        for lane in range(0, len(penalties), LANES):
            root = sqrt(one + load(state, start + len(penalties) + (0 if shared else lane)))
            store(state, start + lane, load(state, start + lane) / (one + missed * load(penalties, lane) / root))


class Optimizer(NamedTuple):
    step: Kernel
    batch_sizes: Callable[[list[int], int], list[int]]  # From `train.batch_sizes` and the number of rows.
    adaptive: bool = False  # Remembers a number per feature and run, and averages its late weights.


OPTIMIZERS = {
    "sgd": Optimizer(gradient_step, lambda sizes, rows: [1]),
    "minibatch": Optimizer(gradient_step, lambda sizes, rows: [min(size, rows) for size in sizes]),
    "batch": Optimizer(gradient_step, lambda sizes, rows: [rows]),
    "adagrad": Optimizer(adagrad_step, lambda sizes, rows: [1], adaptive=True),
}
