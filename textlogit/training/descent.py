"""Training runs that differ only in learning rate and L2, together, in one pass over the rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy import ndarray

from textlogit.arithmetic import ceil_div
from textlogit.arrays.csr import Csr
from textlogit.arrays.weight_tables import WeightTable, last_row
from textlogit.data.targets import Targets
from textlogit.features.matrix import Matrix
from textlogit.features.statistics import Supervision
from textlogit.features.streamed import AnyMatrix
from textlogit.kernels.descent import add_to_mean, descent_kernel, loss_kernel
from textlogit.kernels.lanes import Lanes, Sizes, aligned_zeros
from textlogit.kernels.lone_adagrad import start_sparse
from textlogit.kernels.losses import loss_for
from textlogit.kernels.optimizers import LONE_ADAGRAD, OPTIMIZERS, SPARSE_ADAGRAD, Optimizer, State
from textlogit.kernels.simd import padded
from textlogit.parallel.threads import stop_if_cancelled
from textlogit.settings.params import Train
from textlogit.training.bayes import add_naive_bayes
from textlogit.training.class_means import add_class_means
from textlogit.training.class_tables import ClassTables
from textlogit.training.feed import Feed, RowOrder
from textlogit.training.runs import Run
from textlogit.training.sparsity import allows_sparse_weights, sparse_zeros, wants_sparse_weights

CHECKPOINTS = 12
_LARGEST_PENALTY = 1e18  # Enough to erase any weight, and small enough for float32


def descend(
    matrix: AnyMatrix, supervision: Supervision, runs: Sequence[Run], settings: Train, seed: int
) -> Iterator[tuple[int, WeightTable]]:
    """Minimize the mean weighted loss + l2 / 2 × |w|². At each checkpoint, yield the number of updates and the weights.

    The weights have a row per column of the matrix, and then one for the bias. Run r has the lanes from r × outputs
    on; what follows the last run's lanes is no weight. They are reused, so copy what must outlive the next step.
    The last checkpoint includes the runs' share of naive Bayes.
    """
    run, outputs, tables = runs[0], supervision.targets.outputs, ClassTables(matrix, supervision)
    sizes, dtype = sizes_of(matrix, outputs.scores, runs), matrix.dtype
    optimizer, state, sparse = _start(tables, runs, settings, sizes, dtype)
    loop = descent_kernel(loss_for(run.loss, outputs.scores, outputs.exclusive), optimizer.score, optimizer.step)

    def as_weights(table: ndarray) -> WeightTable:
        return table if sparse is None else replace(sparse, data=table)

    if settings.initial_weights == "normal":
        _draw_weights(state.table, sizes, seed)
    if settings.bias and (sparse is not None or not outputs.exclusive):  # A row lacks most labels.
        last_row(as_weights(state.table), sizes.runs * sizes.outputs)[:] = -1
    lanes, order = _lanes(runs, sizes, dtype), RowOrder(len(matrix), run.batch_size, settings.sampling, seed)
    feed = Feed(matrix, supervision, settings, sizes.width)
    mean = _Mean(state.table, sizes) if optimizer.averaged_share else None
    seen = 0
    for updates in _checkpoints(run):
        for rows, numbers, buffers in feed.of(order.take(updates * run.batch_size - seen)):
            stop_if_cancelled()
            loop(rows, numbers, seen, state, lanes, sizes, buffers)
            seen += len(numbers)
        if lanes.has_l2:
            optimizer.settle(state, lanes, seen)
        is_averaged = mean is not None and updates > (1 - optimizer.averaged_share) * run.updates
        weights = as_weights(mean.with_snapshot() if mean and is_averaged else state.table)
        if run.naive_bayes and updates == run.updates:
            add_naive_bayes(weights, tables, len(runs), run.naive_bayes, settings.bias)
            if run.encoder_weight and isinstance(matrix, Matrix):  # A streamed one has too many rows to gain.
                add_class_means(weights, matrix, supervision, len(runs), run.naive_bayes)
        yield updates, weights


def _start(
    tables: ClassTables, runs: Sequence[Run], settings: Train, sizes: Sizes, dtype: np.dtype
) -> tuple[Optimizer, State, Csr | None]:
    """Return the optimizer in the form that suits these runs, its state and, if they are sparse, its weights."""
    run, optimizer = runs[0], OPTIMIZERS[runs[0].optimizer]
    if run.optimizer == "adagrad" and len(runs) == 1 and not run.l2:
        may_be_sparse = allows_sparse_weights((run.optimizer,), (run.l2,), settings)
        if may_be_sparse and wants_sparse_weights(tables.matrix, sizes.outputs):
            weights = sparse_zeros(tables)
            return SPARSE_ADAGRAD, start_sparse(weights.arrays, sizes), weights
        optimizer = LONE_ADAGRAD
    return optimizer, optimizer.start(sizes, dtype), None


class _Mean:
    """The mean of snapshots of the weights in an optimizer's table."""

    def __init__(self, table: ndarray, sizes: Sizes) -> None:
        has_long_rows = table.ndim == 2 and table.shape[1] > sizes.width
        self.mean = aligned_zeros((len(table), sizes.width) if has_long_rows else table.shape, table.dtype)
        # As one long row, where it can be, for the kernel's sake
        self.pair = (table, self.mean) if has_long_rows else (table.reshape(1, -1), self.mean.reshape(1, -1))
        self.snapshots = 0

    def with_snapshot(self) -> ndarray:
        self.snapshots += 1
        add_to_mean(*self.pair, self.snapshots)
        return self.mean


def mean_loss(name: str, scores: ndarray, targets: Targets) -> float:
    """Return the mean loss of rows × outputs scores. Every row counts once, whatever its weight."""
    outputs = targets.outputs
    average = loss_kernel(loss_for(name, outputs.scores, outputs.exclusive))
    has_label, gradient = np.zeros(outputs.classes, np.float32), np.empty(outputs.scores, scores.dtype)
    return average(
        np.ascontiguousarray(scores), targets.offsets, targets.labels.astype(np.int32, copy=False), has_label, gradient
    )


def sizes_of(matrix: AnyMatrix, outputs: int, runs: Sequence[Run]) -> Sizes:
    return Sizes(
        features=matrix.columns + 1,
        runs=len(runs),
        outputs=outputs,
        width=padded(len(runs) * outputs),
        batch_size=runs[0].batch_size,
    )


def _checkpoints(run: Run) -> list[int]:
    """Return evenly spaced numbers of updates, the last of which ends the run."""
    return sorted({ceil_div(run.updates * point, CHECKPOINTS) for point in range(1, CHECKPOINTS + 1)})


def _draw_weights(table: ndarray, sizes: Sizes, seed: int) -> None:
    """Start all runs from the same random weights, and a bias of 0."""
    drawn = np.random.default_rng([seed, 1]).standard_normal((sizes.features - 1, sizes.outputs), np.float32)
    table[:-1, : sizes.runs * sizes.outputs] = np.tile(drawn, sizes.runs)


def _lanes(runs: Sequence[Run], sizes: Sizes, dtype: np.dtype) -> Lanes:
    rates, penalties, scores, gradient = aligned_zeros((4, sizes.width), dtype)
    for number, run in enumerate(runs):
        own = slice(number * sizes.outputs, (number + 1) * sizes.outputs)
        rates[own] = run.learning_rate / run.batch_size
        penalties[own] = min(run.learning_rate * run.l2, _LARGEST_PENALTY)
    return Lanes(rates=rates, penalties=penalties, has_l2=bool(penalties.any()), scores=scores, gradient=gradient)
