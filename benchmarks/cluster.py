"""The pipeline's grid on local threads, and on one and on two one-thread Dask workers of this machine."""

import os
from pathlib import Path
from unittest.mock import patch

from benchmarks.measure import Section, Table, duration, largest, timed, typical
from textlogit.features.splits import Splits, featurize
from textlogit.settings.params import KINDS, Params, Train
from textlogit.training.grid import train_grid
from textlogit.training.sweep import SweepSettings

FEATURES = "relevance"


def cluster(tables: list[Table], scratch: Path) -> list[Section]:
    from distributed import LocalCluster

    chosen = [typical(tables), largest(tables)]
    splits = [featurize(table.dataset(Params()), KINDS[FEATURES], Params())[1] for table in chosen]
    columns = [[_grid(own, "") for own in splits]]
    for workers in (1, 2):
        addresses = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        with LocalCluster(n_workers=workers, threads_per_worker=1, **addresses) as started:
            columns.append([_grid(own, started.scheduler_address) for own in splits])
    rows = [["table", "local threads", "one worker", "two workers", "two over one (target 1.6× on a large grid)"]]
    for table, local, one, two in zip(chosen, *columns, strict=True):
        if not local[1] == one[1] == two[1]:
            raise RuntimeError("the cluster's results differ from the local ones")
        rows.append([table.name, *(duration(grid[0]) for grid in (local, one, two)), f"{one[0] / two[0]:.2f}×"])
    method = (
        f"The pipeline's {len(local[1])} runs on `{FEATURES}`, with identical results. Workers have one thread each. "
        "Sending the matrices is timed; starting the cluster and loading the kernels are not."
    )
    return [Section("Dask", method, rows)]


def _grid(splits: Splits, address: str) -> tuple[float, list[float | None]]:
    def run(settings: Train) -> list[float | None]:
        as_the_stage = SweepSettings(FEATURES, settings, 0, with_curves=True, keep_outputs=False)
        return [result.log_loss for result in train_grid(splits, KINDS[FEATURES], as_the_stage)]

    with patch.dict(os.environ, DASK_SCHEDULER_ADDRESS=address):
        run(Train(("sgd", "adagrad"), (1.0,), samples=(1,)))
        return timed(lambda: run(Train()))
