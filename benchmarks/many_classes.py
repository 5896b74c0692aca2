"""Hundreds and thousands of classes."""

from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.accuracy import write_csv
from benchmarks.lean import MOST_CLASSES, Outcome, outcome
from benchmarks.lean_peers import NapkinXC, NearestCentroid
from benchmarks.measure import TEXTLOGIT, Ratio, Section, Table, command_scores, megabytes, process, read_table
from benchmarks.synthetic import make_titles
from textlogit import TextClassifier

_CLASSES, _ROWS = 4_000, 40_000


def many_classes(tables: list[Table], scratch: Path) -> list[Section]:
    make_titles(_ROWS, _CLASSES, np.random.default_rng(0)).to_csv(titles := scratch / "titles.csv", index=False)
    rows = [["table", "classes", "`TextClassifier`", "peer", "`textlogit train`", "its memory", "its file"]]
    ratios = []
    for table in [*(own for own in tables if own.classes > MOST_CLASSES), read_table(titles)]:
        ours = outcome(partial(TextClassifier().fit, *table.taught), table, 2)
        if table.path == titles:
            peer = f"nearest centroid: {outcome(partial(NearestCentroid, *table.taught), table, 1)}"
        else:
            theirs = outcome(partial(NapkinXC, *table.taught, scratch / "tree"), table, 1)
            ratios.append(
                Ratio(f"fit {table.classes} classes ({table.name})", "napkinXC", ours.seconds, theirs.seconds, 2)
            )
            peer = f"napkinXC: {theirs}"
        path, model = write_csv(table, scratch / "table.csv"), scratch / "model"
        seconds, memory = process(*TEXTLOGIT, "train", path, "-o", model)
        command = Outcome(seconds, 100 * command_scores(table.examples)["accuracy"])
        sizes = megabytes(memory), megabytes(model.stat().st_size)
        rows.append([table.name, f"{table.classes:,}", str(ours), peer, str(command), *sizes])
    method = (
        "Time, and test accuracy in percent, on the same rows. napkinXC is a `PLT` on TF-IDF of character 2–5-grams, "
        f"with two threads. `titles` is {_ROWS:,} made-up rows of eight common words and two of their class's five; "
        "its peer gives a row the class whose mean TF-IDF of words is nearest. The command is a whole process. Its "
        "targets are 1,500 MB and, on `titles`, 10 s and the peer's accuracy."
    )
    return [Section("Many classes", method, rows, ratios)]
