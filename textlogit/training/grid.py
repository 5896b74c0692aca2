"""The grid of runs, and its division into sweeps: runs that train together in one pass."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from textlogit import limits
from textlogit.arithmetic import ceil_div
from textlogit.errors import InputError
from textlogit.features.splits import Splits
from textlogit.kernels.optimizers import OPTIMIZERS
from textlogit.kernels.simd import LANES, padded
from textlogit.parallel.jobs import job_slots, run_jobs
from textlogit.progress import progress
from textlogit.settings.params import Kind, Train
from textlogit.training.defaults import has_default_settings
from textlogit.training.runs import Result, Run
from textlogit.training.sweep import SweepSettings, sweep

_CROSS_WEIGHTS = (0.4, 2.0)
_MOST_LANES = 64  # Wider sweeps gain nothing more from sharing the rows.
_SWEEP_BYTES, _ALL_SWEEPS_BYTES = 2**30, 6 * 2**30
_BYTES_PER_WEIGHT = 12  # The weight, the optimizer's memory and the mean


class TableShape(NamedTuple):
    """What the grid needs to know of the training rows."""

    rows: int
    exclusive: bool = True  # Whether each has exactly one label
    text_columns: int = 1
    has_crosses: bool = False  # Whether words are also counted under a category's values


def epochs_to_try(settings: Train, rows: int, exclusive: bool) -> list[int]:
    """Return what `train.epochs` means. By `auto`, large tables get fewer passes, as they need fewer."""
    if settings.epochs != "auto":
        return [settings.epochs]
    if exclusive:
        return [min(max(round(8 * (20_000 / rows) ** 0.4), 2), 8)]
    # Noisy tags want few epochs and clean ones many. A small table can afford to try both.
    return [3, 8] if rows < 5_000 else [max(round(90 / rows ** (1 / 3)), 2)]


def grid_of(kind: Kind, settings: Train, table: TableShape) -> Iterator[list[Run]]:
    """Yield all runs, in groups that differ only in learning rate and L2."""
    rows, naive_bayes = table.rows, kind.naive_bayes if table.exclusive else 0.0
    budgets = [(samples, 0) for samples in settings.samples or ()]
    axes = product(
        settings.optimizers,
        settings.losses,
        budgets or [(rows * epochs, epochs) for epochs in epochs_to_try(settings, rows, table.exclusive)],
        kind.encoder_weights if kind.encoder else [0.0],
        _leads_and_crosses(table),
    )
    for optimizer, loss, (samples, epochs), encoder, (lead, cross) in axes:
        for batch_size in dict.fromkeys(OPTIMIZERS[optimizer].batch_sizes(list(settings.batch_sizes), rows)):
            yield [
                Run(optimizer, loss, batch_size, samples, rate, l2, encoder, naive_bayes, lead, cross, epochs)
                for l2, rate in product(settings.l2, settings.learning_rates)
            ]


def _leads_and_crosses(table: TableShape) -> list[tuple[int, float]]:
    """Return the plain blend of the columns, and then one change to it at a time."""
    leads = range(1, table.text_columns + 1) if table.text_columns > 1 else []
    crosses = _CROSS_WEIGHTS if table.has_crosses else ()
    return [(0, 0.0), *((lead, 0.0) for lead in leads), *((0, cross) for cross in crosses)]


def for_rows(run: Run, settings: Train, table: TableShape) -> Run:
    """Return a run of the grid as it would be on another number of rows."""
    batch_size = OPTIMIZERS[run.optimizer].batch_sizes([run.batch_size], table.rows)[0]
    if settings.samples:
        return replace(run, batch_size=batch_size)
    # With several labels, the grid may have chosen among numbers of epochs, and that choice stands.
    epochs = (
        epochs_to_try(settings, table.rows, table.exclusive)[0] if table.exclusive or not run.epochs else run.epochs
    )
    return replace(run, batch_size=batch_size, samples=table.rows * epochs, epochs=epochs)


def train_grid(splits: Splits, kind: Kind, settings: SweepSettings) -> list[Result]:
    """Train and score every run on one feature kind. The results do not depend on how the work is divided."""
    matrix, outputs = splits.train.matrix, splits.train.targets.outputs.scores
    roles = [span.role for span in splits.spans]
    table = TableShape(len(matrix), splits.train.targets.exclusive, max(roles.count("column"), 1), "cross" in roles)
    groups = list(grid_of(kind, settings.train, table))
    count = sum(map(len, groups))
    if splits.validation and 2 * count * len(splits.validation.targets) > limits.MAX_GRID_BYTES:
        raise InputError(f"{count:,} runs are too many for this many rows; shorten the lists in `train`")
    lane_bytes = _BYTES_PER_WEIGHT * (matrix.columns + 1)
    lanes = max(min(_MOST_LANES, _SWEEP_BYTES // lane_bytes), LANES)
    if len(groups) < (slots := job_slots()):  # Halving a sweep pays only while each half still fills a vector.
        lanes = min(lanes, padded(outputs * ceil_div(count, slots)))
    sweeps = [runs for group in groups for runs in _divide(group, max(lanes // outputs, 1))]
    at_once = max(_ALL_SWEEPS_BYTES // (lane_bytes * max(lanes, outputs)), 1)
    results: list[Result] = []
    with progress(f"grid on {settings.features}", count, "run") as advance:
        for finished in run_jobs(sweep, sweeps, (splits, settings), at_once):
            results += finished
            advance(len(finished))
    for result in results:
        result.is_default = has_default_settings(kind, result.run)
    return results


def _divide(runs: list[Run], most: int) -> Iterator[list[Run]]:
    pieces = ceil_div(len(runs), most)
    for piece in range(pieces):
        yield runs[piece * len(runs) // pieces : (piece + 1) * len(runs) // pieces]
