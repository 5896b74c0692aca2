"""Training runs that differ only in learning rate and L2, together, in one pass over the rows."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy import ndarray

from textlogit.arithmetic import ceil_div
from textlogit.arrays.csr import padded
from textlogit.arrays.ragged import lengths_of
from textlogit.data.targets import Targets
from textlogit.features.matrix import Matrix
from textlogit.features.statistics import Supervision
from textlogit.kernels.descent import add_to_mean, descent_kernel, loss_kernel
from textlogit.kernels.lanes import Lanes, Sizes, aligned_zeros
from textlogit.kernels.losses import loss_for
from textlogit.kernels.optimizers import OPTIMIZERS
from textlogit.kernels.simd import LANES
from textlogit.kernels.training_rows import COPIED_AT_ONCE, Buffers, TrainingRows
from textlogit.parallel.threads import stop_if_cancelled
from textlogit.settings.params import Train
from textlogit.training.bayes import NaiveBayes
from textlogit.training.runs import Run

CHECKPOINTS = 12
_WORK_PER_CALL = 2**24  # Vector operations in one call of the loop, so that Python sees Ctrl-C several times a second.
_LARGEST_PENALTY = 1e18  # Enough to erase any weight, and small enough for float32


def descend(
    matrix: Matrix, supervision: Supervision, runs: Sequence[Run], settings: Train, seed: int
) -> Iterator[tuple[int, ndarray]]:
    """Yield the checkpoints of `minimize`. The last includes the runs' share of naive Bayes."""
    run = runs[0]
    for updates, weights in minimize(matrix, supervision, runs, settings, seed):
        if run.naive_bayes and updates == run.updates:
            NaiveBayes(matrix, supervision).add_to(weights, len(runs), run.naive_bayes, settings.bias)
        yield updates, weights


def minimize(
    matrix: Matrix, supervision: Supervision, runs: Sequence[Run], settings: Train, seed: int
) -> Iterator[tuple[int, ndarray]]:
    """Minimize the mean weighted loss + l2 / 2 × |w|². At each checkpoint, yield the number of updates and the weights.

    The weights have a row per column of the matrix, and then one for the bias. Run r has the lanes from r × outputs
    on; what follows the last run's lanes is no weight. The array is reused, so copy what must outlive the next step.
    """
    run, outputs, dtype = runs[0], supervision.targets.outputs, matrix.direct.data.dtype
    sizes = sizes_of(matrix, outputs.scores, runs)
    optimizer = OPTIMIZERS[run.optimizer]
    loop = descent_kernel(loss_for(run.loss, outputs.scores, outputs.exclusive), optimizer.score, optimizer.step)
    state = optimizer.start(sizes, dtype)
    if settings.initial_weights == "normal":
        _draw_weights(state.table, sizes, seed)
    if settings.bias and not outputs.exclusive:  # A row lacks most labels, so that is where every score starts.
        state.table[-1, : sizes.runs * sizes.outputs] = -1
    rows, buffers = _training_rows(matrix, supervision, settings), _buffers(matrix, outputs.classes)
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


def mean_loss(name: str, scores: ndarray, targets: Targets) -> float:
    """Return the mean loss of rows × outputs scores. Every row counts once, whatever its weight."""
    outputs = targets.outputs
    average = loss_kernel(loss_for(name, outputs.scores, outputs.exclusive))
    has_label, gradient = np.zeros(outputs.classes, np.float32), np.empty(outputs.scores, scores.dtype)
    return average(np.ascontiguousarray(scores), targets.offsets, _int32(targets.labels), has_label, gradient)


def row_weights(supervision: Supervision, class_weight: str | None) -> ndarray:
    """Return each row's factor on its loss. With `balanced`, every class has about the same total."""
    weights = np.ones(len(supervision.targets)) if supervision.weights is None else supervision.weights
    if class_weight == "balanced":
        targets = supervision.targets.with_class_for_none()
        totals = np.bincount(targets.labels, weights[targets.rows_of_labels()])
        of_labels = totals.sum() / np.count_nonzero(totals) / totals[targets.labels]
        return weights * targets.sum_by_row(of_labels) / targets.labels_per_row()
    return weights


def _int32(labels: ndarray) -> ndarray:
    return labels.astype(np.int32, copy=False)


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


def _training_rows(matrix: Matrix, supervision: Supervision, settings: Train) -> TrainingRows:
    return TrainingRows(
        direct=matrix.direct.arrays,
        words=matrix.words.arrays,
        spellings=matrix.spellings.arrays,
        dense=matrix.dense,
        bias=float(settings.bias),
        label_offsets=supervision.targets.offsets,
        labels=_int32(supervision.targets.labels),
        weights=row_weights(supervision, settings.class_weight).astype(matrix.direct.data.dtype),
    )


def _lanes(runs: Sequence[Run], sizes: Sizes, dtype: np.dtype) -> Lanes:
    rates, penalties, scores, gradient = aligned_zeros((4, sizes.width), dtype)
    for number, run in enumerate(runs):
        own = slice(number * sizes.outputs, (number + 1) * sizes.outputs)
        rates[own] = run.learning_rate / run.batch_size
        penalties[own] = min(run.learning_rate * run.l2, _LARGEST_PENALTY)
    return Lanes(rates=rates, penalties=penalties, has_l2=bool(penalties.any()), scores=scores, gradient=gradient)


def _buffers(matrix: Matrix, classes: int) -> Buffers:
    words, spellings = matrix.words, matrix.spellings
    most_entries = lengths_of(matrix.direct.indptr)
    if len(spellings):
        most_entries += lengths_of(words.indptr) * lengths_of(spellings.indptr).max()
    room = int(most_entries.max()) + matrix.dense.shape[1] + 1 + COPIED_AT_ONCE  # The 1 is the bias.
    return Buffers(
        columns=np.empty(room, np.int32),
        values=np.empty(room, matrix.direct.data.dtype),
        has_label=np.zeros(classes, np.float32),
    )
