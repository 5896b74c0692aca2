"""The optimizers. To add one, write its state and its functions in a file beside this, and enter them in OPTIMIZERS.

A state has a `table` with a row per feature, the bias last. A row starts with the feature's weights, one per lane.
What the optimizer remembers of the feature follows, so that one fetch from memory brings both. `load` and `store` take
a place in the flattened table: feature × the row's length + the offset in the row.

L2 shrinks every weight at every update, but a row has few features. So each optimizer puts that work off: its `score`
allows for what is owed, and its `settle` pays it all.

A run must get the same bits whichever runs train beside it, so nothing may pass from one run's lanes to another's.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy import ndarray

from textlogit.kernels.adagrad import adagrad_score, adagrad_step, settle_adagrad, start_adagrad
from textlogit.kernels.adam import adam_score, adam_step, settle_adam, start_adam
from textlogit.kernels.compiler import Kernel
from textlogit.kernels.gradient import gradient_score, gradient_step, settle_gradient, start_gradient
from textlogit.kernels.lanes import Lanes, Sizes
from textlogit.kernels.lone_adagrad import lone_score, lone_step, sparse_score, sparse_step, start_lone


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
# AdaGrad's forms for one run with no L2. The sparse one starts from the weights that it is given.
LONE_ADAGRAD = OPTIMIZERS["adagrad"]._replace(start=start_lone, score=lone_score, step=lone_step)
SPARSE_ADAGRAD = LONE_ADAGRAD._replace(score=sparse_score, step=sparse_step)
