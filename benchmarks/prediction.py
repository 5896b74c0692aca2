"""The commands as whole processes, and one text in Python."""

import os
import pickle
import sys
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks import peers
from benchmarks.accuracy import write_csv
from benchmarks.measure import TEXTLOGIT, Ratio, Section, Table, duration, process, timed, typical
from textlogit import load


def processes(tables: list[Table], scratch: Path) -> list[Section]:
    table, script = typical(tables), (sys.executable, peers.__file__)
    whole, small = write_csv(table, scratch / "whole.csv"), write_csv(table, scratch / "small.csv", 1000)
    ours, theirs, ten, out = (scratch / name for name in ("ours", "theirs", "ten.csv", "out.csv"))
    pd.DataFrame({"text": table.texts[2][:10]}).to_csv(ten, index=False)
    train: tuple[str | Path, ...] = (*TEXTLOGIT, "train", small, "-o", ours)
    first = process(*train, cold=True, env=os.environ | {"TEXTLOGIT_CACHE": str(scratch / "empty")})[0]
    training = process(*train, repeats=7)[0], process(*script, "scikit-learn", small, theirs, repeats=7)[0]
    process(*TEXTLOGIT, "train", whole, "-o", ours)
    process(*script, "scikit-learn", whole, theirs)
    predicting = (
        process(*TEXTLOGIT, "predict", ours, ten, "-o", out, repeats=7)[0],
        process(*script, "predict", theirs, ten, out, repeats=7)[0],
    )
    helping = process(*TEXTLOGIT, "--help", repeats=5)[0]
    texts = table.texts[2][:1000]

    def one_by_one(model: Any) -> float:
        return timed(lambda: [model.predict([text]) for text in texts])[0] / len(texts)

    one_text = one_by_one(load(ours)), one_by_one(pickle.loads(theirs.read_bytes()))
    method = (
        f"From start to exit, on `{table.name}`. The first `textlogit train` on a machine takes {duration(first)}, as "
        f"it compiles its kernels and says so. `textlogit --help` takes {duration(helping)}. One text is "
        "predicted in Python, by the loaded models."
    )
    ratios = [
        Ratio("`textlogit predict`, ten rows", "a script that unpickles the pipeline", *predicting, 2),
        Ratio("`textlogit train`, 1,000 rows", "the tuned scikit-learn script", *training, 1.5),
        Ratio("predict one text", "the scikit-learn pipeline", *one_text, 10),
    ]
    return [Section("Whole processes", method, ratios=ratios)]
