"""How time and memory grow with rows, text length and classes."""

from pathlib import Path

import pyarrow.csv

from benchmarks.measure import TEXTLOGIT, Section, Table, duration, megabytes, process
from benchmarks.synthetic import make_table

_SERIES = [
    [(100_000, 12, 2), (1_000_000, 12, 2), (10_000_000, 12, 2)],
    [(10_000, 12, 2), (10_000, 120, 2), (10_000, 1_200, 2)],
    [(100_000, 12, 10), (100_000, 12, 100), (100_000, 12, 1_000)],
]


def scale(tables: list[Table], scratch: Path) -> list[Section]:
    path, model, out = scratch / "made.csv", scratch / "model", scratch / "out.parquet"
    rows = [["rows", "words a row", "classes", "train", "growth", "memory", "predict", "growth", "memory"]]
    for series in _SERIES:
        before: list[float] = []
        for size in series:
            pyarrow.csv.write_csv(make_table(*size), path)
            train = process(*TEXTLOGIT, "train", path, "-o", model)
            predict = process(*TEXTLOGIT, "predict", model, path, "-o", out)
            row = [f"{number:,}" for number in size]
            for at, (seconds, memory) in enumerate([train, predict]):
                row += [duration(seconds), f"{seconds / before[at]:.1f}×" if before else "", megabytes(memory)]
            rows.append(row)
            before = [train[0], predict[0]]
    method = (
        "`textlogit train` and `textlogit predict` as whole processes, on made-up CSV tables whose words follow Zipf's "
        "law with no end, so that the vocabulary keeps growing. Growth is the time over that of the row above; the "
        "target is at most 12×, and training in 1 GB for a million rows "
        "and 4 GB for ten million. Prediction's memory follows the model's size, which "
        "is [bounded](limits.md), and not the rows."
    )
    return [Section("Scale", method, rows)]
