"""Training runs that differ only in learning rate and L2, together, in one pass over the rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from textlogit.arithmetic import ceil_div
from textlogit.arrays.csr import padded
from textlogit.arrays.ragged import lengths_of
from textlogit.features.matrix import Matrix
from textlogit.kernels.descent import add_to_mean, descent_kernel, loss_kernel
from textlogit.kernels.lanes import Lanes, Sizes, aligned_zeros
from textlogit.kernels.losses import loss_for
from textlogit.kernels.optimizers import OPTIMIZERS
from textlogit.kernels.simd import LANES
from textlogit.kernels.training_rows import COPIED_AT_ONCE, Buffers, TrainingRows
from textlogit.parallel.threads import stop_if_cancelled
from textlogit.settings.params import Train
from textlogit.training.bayes import NaiveBayes

CHECKPOINTS = 12
_WORK_PER_CALL = 2**24  # Vector operations in one call of the loop, so that Python sees Ctrl-C several times a second.
_LARGEST_PENALTY = 1e18  # Enough to erase any weight, and small enough for float32


@dataclass(frozen=True)
class Run:
    optimizer: str
    loss: str
    batch_size: int
    samples: int
    learning_rate: float
    l2: float = 0.0
    encoder_weight: float = 0.0
    naive_bayes: float = 0.0

    @property
    def updates(self) -> int:
        return ceil_div(self.samples, self.batch_size)


@dataclass(frozen=True)
class RowLabels:
    """What each row should be answered with, and how much it counts."""

    offsets: ndarray  # int64. Row i has labels[offsets[i] : offsets[i + 1]], which may be none.
    labels: ndarray  # int32, from 0 to below `classes`
    weights: ndarray  # One per row, a factor on its loss
    classes: int
    exclusive: bool  # Each row has exactly one label.

    @property
    def outputs(self) -> int:
        return outputs_for(self.classes) if self.exclusive else self.classes


def outputs_for(classes: int) -> int:
    """Return how many scores a row has, where it has exactly one label. Two classes share one score."""
    return 1 if classes == 2 else classes


def row_labels(y: ndarray, classes: int, class_weight: str | None = None) -> RowLabels:
    """Give each row its one label. With `balanced`, the rows of each class have the same total weight."""
    if class_weight == "balanced":
        class_sizes = np.bincount(y, minlength=classes)
        weights = len(y) / np.count_nonzero(class_sizes) / class_sizes[y]
    else:
        weights = np.ones(len(y), np.float32)
    return RowLabels(np.arange(len(y) + 1), y.astype(np.int32, copy=False), weights, classes, exclusive=True)


def descend(
    matrix: Matrix, y: ndarray, classes: int, runs: Sequence[Run], settings: Train, seed: int
) -> Iterator[tuple[int, ndarray]]:
    """Yield the checkpoints of `minimize` for one label a row. The last includes the runs' share of naive Bayes."""
    run = runs[0]
    for updates, weights in minimize(matrix, row_labels(y, classes, settings.class_weight), runs, settings, seed):
        if run.naive_bayes and updates == run.updates:
            NaiveBayes(matrix, y, classes).add_to(weights, len(runs), run.naive_bayes, settings.bias)
        yield updates, weights


def minimize(
    matrix: Matrix, labels: RowLabels, runs: Sequence[Run], settings: Train, seed: int
) -> Iterator[tuple[int, ndarray]]:
    """Minimize the mean weighted loss + l2 / 2 × |w|². At each checkpoint, yield the number of updates and the weights.

    The weights have a row per column of the matrix, and then one for the bias. Run r has the lanes from r × outputs
    on; what follows the last run's lanes is no weight. The array is reused, so copy what must outlive the next step.
    """
    run, sizes, dtype = runs[0], sizes_of(matrix, labels.outputs, runs), matrix.direct.data.dtype
    optimizer = OPTIMIZERS[run.optimizer]
    loop = descent_kernel(loss_for(run.loss, labels.outputs, labels.exclusive), optimizer.score, optimizer.step)
    state = optimizer.start(sizes, dtype)
    if settings.initial_weights == "normal":
        _draw_weights(state.table, sizes, seed)
    rows, buffers = _training_rows(matrix, labels, settings.bias), _buffers(matrix, labels.classes)
    lanes, order = _lanes(runs, sizes, dtype), _Order(len(matrix), run.batch_size, settings.sampling, seed)
    rows_per_call = max(int(_WORK_PER_CALL * LANES / (matrix.row_entries * sizes.width)), 1)
    mean = aligned_zeros((sizes.features, sizes.width), dtype) if optimizer.averaged_share else None
    seen = snapshots = 0
    for updates in _checkpoints(run):
        while left := updates * run.batch_size - seen:
            stop_if_cancelled()
            numbers = order.take(min(left, rows_per_call))
            loop(rows, numbers, seen, state, lanes, sizes, buffers)
            seen += len(numbers)
        if lanes.has_l2:
            optimizer.settle(state, lanes, seen)
        if mean is not None and updates > (1 - optimizer.averaged_share) * run.updates:
            snapshots += 1
            add_to_mean(state.table, mean, snapshots)
            yield updates, mean
        else:
            yield updates, state.table


def mean_loss(name: str, scores: ndarray, labels: RowLabels) -> float:
    """Return the mean loss of rows × outputs scores. Every row counts once, whatever its weight."""
    average = loss_kernel(loss_for(name, labels.outputs, labels.exclusive))
    has_label, gradient = np.zeros(labels.classes, np.float32), np.empty(labels.outputs, scores.dtype)
    return average(np.ascontiguousarray(scores), labels.offsets, labels.labels, has_label, gradient)


def sizes_of(matrix: Matrix, outputs: int, runs: Sequence[Run]) -> Sizes:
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


class _Order:
    """An endless stream of row numbers."""

    def __init__(self, rows: int, batch_size: int, sampling: str, seed: int) -> None:
        random = np.random.default_rng([seed, 0])
        if batch_size >= rows:
            self.epoch = lambda: np.arange(rows)
        elif sampling == "replacement":
            self.epoch = lambda: random.integers(rows, size=rows)
        else:
            self.epoch = lambda: random.permutation(rows)
        self.rest = self.epoch()

    def take(self, most: int) -> ndarray:
        """Return the next rows: `most` of them, or fewer at the end of an epoch."""
        if not len(self.rest):
            self.rest = self.epoch()
        rows, self.rest = self.rest[:most], self.rest[most:]
        return rows


def _draw_weights(table: ndarray, sizes: Sizes, seed: int) -> None:
    """Start all runs from the same random weights, and a bias of 0."""
    drawn = np.random.default_rng([seed, 1]).standard_normal((sizes.features - 1, sizes.outputs), np.float32)
    table[:-1, : sizes.runs * sizes.outputs] = np.tile(drawn, sizes.runs)


def _training_rows(matrix: Matrix, labels: RowLabels, bias: bool) -> TrainingRows:
    return TrainingRows(
        direct=matrix.direct.arrays,
        words=matrix.uses.arrays,
        spellings=matrix.parts.arrays,
        dense=matrix.dense,
        bias=float(bias),
        label_offsets=labels.offsets,
        labels=labels.labels,
        weights=labels.weights.astype(matrix.direct.data.dtype, copy=False),
    )


def _lanes(runs: Sequence[Run], sizes: Sizes, dtype: np.dtype) -> Lanes:
    rates, penalties, scores, gradient = aligned_zeros((4, sizes.width), dtype)
    for number, run in enumerate(runs):
        own = slice(number * sizes.outputs, (number + 1) * sizes.outputs)
        rates[own] = run.learning_rate / run.batch_size
        penalties[own] = min(run.learning_rate * run.l2, _LARGEST_PENALTY)
    return Lanes(rates=rates, penalties=penalties, has_l2=bool(penalties.any()), scores=scores, gradient=gradient)


def _buffers(matrix: Matrix, classes: int) -> Buffers:
    words, spellings = matrix.uses, matrix.parts
    most_entries = lengths_of(matrix.direct.indptr)
    if len(spellings):
        most_entries += lengths_of(words.indptr) * lengths_of(spellings.indptr).max()
    room = int(most_entries.max()) + matrix.dense.shape[1] + 1 + COPIED_AT_ONCE  # The 1 is the bias.
    return Buffers(
        columns=np.empty(room, np.int32),
        values=np.empty(room, matrix.direct.data.dtype),
        has_label=np.zeros(classes, np.float32),
    )
