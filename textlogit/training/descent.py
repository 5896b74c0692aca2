"""Training runs that differ only in learning rate and L2, together, in one pass over the rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from textlogit.common.params import Train
from textlogit.common.threads import stop_if_cancelled
from textlogit.features.csr import padded
from textlogit.features.matrix import Matrix
from textlogit.kernels.descent import Lanes, Problem, Scratch, add_to_mean, descent_kernel
from textlogit.kernels.losses import LOSSES
from textlogit.kernels.optimizers import OPTIMIZERS, adaptive_penalty
from textlogit.kernels.simd import LANES
from textlogit.text.ragged import lengths_of
from textlogit.training.bayes import NaiveBayes

CHECKPOINTS = 12
_WORK_PER_CALL = 2**24  # Vector operations, so that Python sees Ctrl-C several times a second.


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
        return -(-self.samples // self.batch_size)


def outputs_for(classes: int) -> int:
    return 1 if classes == 2 else classes


def state_width(runs: Sequence[Run], classes: int) -> int:
    """Return how many numbers training keeps for each feature: the weights, and then the optimizer's memory."""
    width = padded(len(runs) * outputs_for(classes))
    if OPTIMIZERS[runs[0].optimizer].adaptive:
        return width + (LANES if len(runs) == 1 else width)
    return 2 * width if runs[0].batch_size > 1 else width


def descend(
    matrix: Matrix, y: ndarray, classes: int, runs: Sequence[Run], settings: Train, seed: int
) -> Iterator[tuple[int, ndarray]]:
    """Minimize the mean loss + l2 / 2 × |w|². At each checkpoint, yield the number of updates and the weights.

    Weights have a row per column and then one for the bias. Run r has the lanes from r × outputs on. The last
    checkpoint's weights include the runs' share of naive Bayes.
    The array is reused, so copy what must outlive the next step.
    """
    run, outputs, dtype = runs[0], outputs_for(classes), matrix.direct.data.dtype
    optimizer, width = OPTIMIZERS[run.optimizer], padded(len(runs) * outputs)
    state = _aligned_zeros((matrix.columns + 1, state_width(runs, classes)), dtype)
    if settings.initial_weights == "normal":
        initial = np.random.default_rng([seed, 1]).standard_normal((matrix.columns, outputs), np.float32)
        state[:-1, : len(runs) * outputs] = np.tile(initial, len(runs))
    problem = _problem(matrix, y, classes, settings)
    lanes, scratch = _lanes(runs, outputs, dtype), _scratch(matrix, width, run.batch_size)
    loop = descent_kernel(LOSSES[run.loss], optimizer.step, optimizer.adaptive)
    order = _Order(len(y), run.batch_size, settings.sampling, seed)
    rows_per_call = max(int(_WORK_PER_CALL * LANES / (matrix.row_entries * width)), 1)
    checkpoints = sorted({-(-run.updates * (point + 1) // CHECKPOINTS) for point in range(CHECKPOINTS)})
    mean = _aligned_zeros((len(state), width), dtype) if optimizer.adaptive else None
    seen = snapshots = 0
    for updates in checkpoints:
        while left := updates * run.batch_size - seen:
            stop_if_cancelled()
            rows = order.take(min(left, rows_per_call))
            loop(problem, rows, state, lanes, scratch, (len(runs), outputs, run.batch_size, seen))
            seen += len(rows)
        if optimizer.adaptive and lanes.penalties.any():
            adaptive_penalty(state, np.arange(matrix.columns), lanes.penalties, scratch.penalized_at, seen)
        if (lanes.scale != 1).any():
            state[:, :width] *= lanes.scale
            lanes.scale[:] = 1
        if mean is not None and 4 * updates > run.updates:
            snapshots += 1
            add_to_mean(state, mean, snapshots)
        weights = state if mean is None or not snapshots else mean
        if run.naive_bayes and updates == run.updates:
            NaiveBayes(matrix, y, classes).add_to(weights, len(runs), run.naive_bayes, settings.bias)
        yield updates, weights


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
        if not len(self.rest):
            self.rest = self.epoch()
        rows, self.rest = self.rest[:most], self.rest[most:]
        return rows


def _problem(matrix: Matrix, y: ndarray, classes: int, settings: Train) -> Problem:
    weights = np.ones(classes, matrix.direct.data.dtype)
    if settings.class_weight == "balanced":
        sizes = np.bincount(y, minlength=classes)
        weights[:] = len(y) / np.count_nonzero(sizes) / np.maximum(sizes, 1)
    sparse = matrix.direct.arrays, matrix.uses.arrays, matrix.parts.arrays
    return Problem(*sparse, matrix.dense, float(settings.bias), y.astype(np.int32, copy=False), weights)


def _lanes(runs: Sequence[Run], outputs: int, dtype: np.dtype) -> Lanes:
    width = padded(len(runs) * outputs)
    rates, penalties, *others = _aligned_zeros((len(Lanes._fields) - 1, width), dtype)
    for at, run in enumerate(runs):
        own = slice(at * outputs, (at + 1) * outputs)
        rates[own] = run.learning_rate / run.batch_size
        penalties[own] = min(run.learning_rate * run.l2, 1e18)
    return Lanes._make([rates, penalties, *others, np.ones(width)])


def _scratch(matrix: Matrix, width: int, batch_size: int) -> Scratch:
    entries = lengths_of(matrix.direct.indptr)
    if len(matrix.parts):
        entries += lengths_of(matrix.uses.indptr) * lengths_of(matrix.parts.indptr).max()
    longest = int(entries.max()) + matrix.dense.shape[1] + 1 + 2 * LANES
    held = matrix.columns + 1 if batch_size > 1 else 0
    return Scratch(
        columns=np.empty(longest, np.int32),
        values=np.empty(longest, matrix.direct.data.dtype),
        active=np.empty(width // LANES + 1, np.int64),
        pending=np.zeros(held + 2, np.int32),
        is_pending=np.zeros(held, np.int8),
        penalized_at=np.zeros(matrix.columns, np.int64),
    )


def _aligned_zeros(shape: tuple[int, int], dtype: np.dtype) -> ndarray:
    """Start on a cache line, so that a feature's vectors straddle as few lines as they can."""
    flat = np.zeros(shape[0] * shape[1] + 64, dtype)
    start = -flat.ctypes.data % 64 // flat.itemsize
    return flat[start : start + shape[0] * shape[1]].reshape(shape)
