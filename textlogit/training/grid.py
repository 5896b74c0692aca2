"""The grid of runs, and its division into sweeps: runs that train together in one pass."""

from collections.abc import Iterator
from itertools import product

from textlogit import limits
from textlogit.arrays.csr import padded
from textlogit.errors import InputError
from textlogit.features.splits import Splits
from textlogit.kernels.optimizers import OPTIMIZERS
from textlogit.kernels.simd import LANES
from textlogit.parallel.jobs import job_slots, run_jobs
from textlogit.progress import progress
from textlogit.settings.params import Kind, Train
from textlogit.training.descent import Run, outputs_for
from textlogit.training.sweep import Result, Study, sweep

_MOST_LANES = 64  # Wider sweeps gain nothing more from sharing the rows.
_SWEEP_BYTES, _ALL_SWEEPS_BYTES = 2**30, 6 * 2**30
_BYTES_PER_WEIGHT = 12  # The weight, the optimizer's memory and the mean


def rows_to_see(settings: Train, rows: int) -> int:
    """Return the budget that `train.epochs` sets. By `auto`, large tables get fewer passes, as they need fewer."""
    automatic = min(max(round(8 * (20_000 / rows) ** 0.4), 2), 8)
    return rows * (automatic if settings.epochs == "auto" else settings.epochs)


def grid_of(kind: Kind, settings: Train, rows: int) -> list[list[Run]]:
    """Return all runs, in groups that differ only in learning rate and L2."""
    budgets = settings.samples or [rows_to_see(settings, rows)]
    weights = kind.encoder_weights if kind.encoder else [0.0]
    return [
        [
            Run(optimizer, loss, batch_size, samples, rate, l2, weight, kind.naive_bayes)
            for l2, rate in product(settings.l2, settings.learning_rates)
        ]
        for optimizer, loss, samples, weight in product(settings.optimizers, settings.losses, budgets, weights)
        for batch_size in dict.fromkeys(OPTIMIZERS[optimizer].batch_sizes(list(settings.batch_sizes), rows))
    ]


def train_grid(splits: Splits, kind: Kind, study: Study) -> list[Result]:
    """Train and score every run on one feature kind. The results do not depend on how the work is divided."""
    matrix, outputs = splits.train.matrix, outputs_for(splits.classes)
    groups = grid_of(kind, study.settings, len(matrix))
    count = sum(map(len, groups))
    if splits.validation and 2 * count * len(splits.validation.y) > limits.MAX_GRID_BYTES:
        raise InputError(f"{count:,} runs are too many for this many rows; shorten the lists in `train`")
    lane_bytes = _BYTES_PER_WEIGHT * (matrix.columns + 1)
    lanes = max(min(_MOST_LANES, _SWEEP_BYTES // lane_bytes), LANES)
    if len(groups) < (slots := job_slots()):  # Halving a sweep pays only while each half still fills a vector.
        lanes = min(lanes, padded(outputs * -(-count // slots)))
    sweeps = [runs for group in groups for runs in _divide(group, max(lanes // outputs, 1))]
    at_once = max(_ALL_SWEEPS_BYTES // (lane_bytes * max(lanes, outputs)), 1)
    results: list[Result] = []
    with progress(f"grid on {study.features}", count, "run") as advance:
        for finished in run_jobs(sweep, sweeps, (splits, study), at_once):
            results += finished
            advance(len(finished))
    return results


def _divide(runs: list[Run], most: int) -> Iterator[list[Run]]:
    pieces = -(-len(runs) // most)
    for piece in range(pieces):
        yield runs[piece * len(runs) // pieces : (piece + 1) * len(runs) // pieces]
