"""Prediction in bulk and for one text, and the commands as whole processes."""

import os
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import peers
from benchmarks.accuracy import write_csv
from benchmarks.measure import TEXTLOGIT, Ratio, Section, Table, duration, process, timed, typical
from benchmarks.synthetic import make_table
from textlogit import TextClassifier

_TEXTS = 1_000_000


def prediction(tables: list[Table], scratch: Path) -> list[Section]:
    table, many = typical(tables), make_table(30_000, classes=150)
    fresh = make_table(_TEXTS + _TEXTS // 10, classes=150, seed=1)["text"].unique()[:_TEXTS].to_pylist()
    classes = len(set(table.labels[0]))
    ratios = [
        _bulk(f"{classes} classes", table.texts[0], table.labels[0], _spliced(table.texts[2] + table.texts[1]), 5),
        _bulk("150 classes", many["text"].to_pylist(), many["label"].to_pylist(), fresh, 2),
    ]
    ours, theirs = (
        TextClassifier().fit(table.texts[0], table.labels[0]),
        peers.tuned_scikit_learn(table.texts, table.labels),
    )
    texts = table.texts[2][:1000]

    def one_by_one(model: Any) -> float:
        return timed(lambda: [model.predict([text]) for text in texts])[0] / len(texts)

    ratios.append(Ratio("predict one text", "the scikit-learn pipeline", one_by_one(ours), one_by_one(theirs), 10))
    method = (
        f"Default models, loaded, on Python lists. The {classes}-class model is trained on `{table.name}`, and its "
        "million distinct texts are halves of held-out texts spliced together. The 150-class model and its texts are "
        "made up, twelve words a row. fastText gets its texts already tokenized, outside its time; its `predict` uses "
        "one thread."
    )
    return [Section("Prediction", method, ratios=ratios)]


def _spliced(texts: list[str]) -> list[str]:
    words, random = [text.split() for text in texts], np.random.default_rng(0)
    heads, tails = [" ".join(w[: len(w) // 2]) for w in words], [" ".join(w[len(w) // 2 :]) for w in words]
    pairs = random.integers(len(texts), size=(2 * _TEXTS, 2)).tolist()
    return list(dict.fromkeys(f"{heads[head]} {tails[tail]}" for head, tail in pairs))[:_TEXTS]


def _bulk(name: str, train: list[str], labels: list[str], texts: list[str], target: float) -> Ratio:
    ours = timed(partial(TextClassifier().fit(train, labels).predict, texts))[0]
    peer = peers.FastText(peers.spaced(train), labels, 0.7, 5)
    theirs = timed(partial(peer.model.predict, peers.spaced(texts)), 2)[0]
    return Ratio(f"predict {len(texts):,} texts, {name}", "fastText", ours, theirs, target)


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
    method = (
        f"From start to exit, on `{table.name}`. The first `textlogit train` on a machine takes {duration(first)}, as "
        f"it compiles its kernels and says so. `textlogit --help` takes {duration(helping)}."
    )
    ratios = [
        Ratio("`textlogit predict`, ten rows", "a script that unpickles the pipeline", *predicting, 2),
        Ratio("`textlogit train`, 1,000 rows", "the tuned scikit-learn script", *training, 1.5),
    ]
    return [Section("Whole processes", method, ratios=ratios)]
