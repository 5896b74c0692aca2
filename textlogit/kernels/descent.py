"""The one descent loop. It is compiled once for each loss and optimizer, and knows nothing of how either works."""

from functools import cache

import numpy as np
from numpy import ndarray

from textlogit.kernels.compiler import Kernel, kernel
from textlogit.kernels.lanes import Lanes, Sizes, lanes_of
from textlogit.kernels.optimizers import State
from textlogit.kernels.training_rows import Buffers, TrainingRows, gather, look_ahead, mark_labels


@cache
def descent_kernel(loss: Kernel, score: Kernel, step: Kernel) -> Kernel:
    """Return the loop for one loss, and one optimizer's `score` and `step`."""

    @kernel
    def descend(
        rows: TrainingRows, order: ndarray, seen: int, state: State, lanes: Lanes, sizes: Sizes, buffers: Buffers
    ) -> None:
        """Learn from the rows in `order`, after `seen` others. A batch may begin in one call and end in another."""
        target = buffers.has_label[-sizes.outputs :]  # The one score of two classes is the second class's.
        for at in range(len(order)):
            number = np.uint64(order[at])
            look_ahead(rows, order, at)
            row = gather(rows, number, sizes.features - 1, buffers, seen + at)
            score(state, row, lanes)
            mark_labels(rows.label_offsets, rows.labels, number, buffers.has_label, 1)
            for run in range(sizes.runs):
                own = lanes_of(run, sizes)
                loss(lanes.scores[own], target, lanes.gradient[own])
            mark_labels(rows.label_offsets, rows.labels, number, buffers.has_label, 0)
            step(state, row, lanes, sizes)

    return descend


@cache
def loss_kernel(loss: Kernel) -> Kernel:
    """Return the function that averages one loss over rows × outputs scores."""

    @kernel
    def mean_loss(scores: ndarray, offsets: ndarray, labels: ndarray, has_label: ndarray, gradient: ndarray) -> float:
        """`has_label` is a zero for each class. `gradient` is left with the last row's."""
        target, total = has_label[-scores.shape[1] :], 0.0
        for row in range(np.uint64(len(scores))):
            mark_labels(offsets, labels, row, has_label, 1)
            total += loss(scores[row], target, gradient)
            mark_labels(offsets, labels, row, has_label, 0)
        return total / len(scores)

    return mean_loss


@kernel
def add_to_mean(table: ndarray, mean: ndarray, count: int) -> None:
    """Turn the mean of `count - 1` snapshots of the weights into the mean of those and the weights in `table`.

    The rows of `mean` may be shorter than the table's.
    """
    share = table.dtype.type(1 / count)
    for row in range(len(table)):
        for at in range(mean.shape[1]):
            mean[row, at] += (table[row, at] - mean[row, at]) * share
