"""Time one large grid on local threads, and on one and on two one-thread Dask workers of this machine.

    python -m benchmarks.cluster TABLE

TABLE is a labelled table. Needs the `dask` extra.
"""

import argparse
import os
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.measure import timed
from textlogit.features.splits import featurize
from textlogit.params import KINDS, Params, Train
from textlogit.tables.labelled import read_labelled
from textlogit.text.dataset import prepare
from textlogit.text.strings import Strings
from textlogit.threads import thread_count
from textlogit.training.grid import train_grid
from textlogit.training.sweep import Study

FEATURES = "relevance"


def compare(path: Path) -> dict[str, float]:
    """Return the times of the pipeline's default grid on one feature kind, and how much the second worker gains.

    Sending the matrices is timed. Starting the cluster and loading the kernels are not.
    """
    from distributed import LocalCluster

    table, kind = read_labelled(path), KINDS[FEATURES]
    dataset = prepare(Strings.from_arrow(table.texts), table.y, np.array(table.classes, object), Params(), table.split)
    splits = featurize(dataset, kind)[1]

    def grid(address: str) -> tuple[float, list[float | None]]:
        with patch.dict(os.environ, DASK_SCHEDULER_ADDRESS=address):
            train_grid(splits, kind, Study(FEATURES, Train(("sgd", "adagrad"), (1.0,), samples=(1,)), 0))
            return timed(lambda: [run.log_loss for run in train_grid(splits, kind, Study(FEATURES, Train(), 0))])

    local, expected = grid("")
    seconds = []
    for workers in (1, 2):
        with LocalCluster(
            n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster:
            taken, losses = grid(cluster.scheduler_address)
        if losses != expected:
            raise RuntimeError("the cluster's results differ from the local ones")
        seconds.append(taken)
    return {
        "training_rows": len(splits.train.y),
        "runs": len(expected),
        "local_threads": thread_count(),
        "local_seconds": local,
        "one_worker_seconds": seconds[0],
        "two_workers_seconds": seconds[1],
        "ratio": seconds[0] / seconds[1],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Time a grid on local threads and on Dask workers.")
    parser.add_argument("table", type=Path, help="a table with the columns text and label")
    for figure, value in compare(parser.parse_args().table).items():
        print(f"{figure:30} {value:.7g}")


if __name__ == "__main__":
    main()
