"""Time the Python interface of whichever textlogit this process finds, by its public names alone.

    python benchmarks/previous_in_python.py TRAIN.csv MANY.csv

It prints JSON: where the package is, and for each job its time and its predictions.
"""

import csv
import json
import sys
import timeit
from collections.abc import Callable, Iterable
from pathlib import Path

import textlogit

_ONE_BY_ONE = 1_000


def _column(path: str, name: str) -> list[str]:
    with Path(path).open(encoding="utf-8", newline="") as file:
        return [row[name] for row in csv.DictReader(file)]


def main(train: str, many: str) -> None:
    texts, labels, new = _column(train, "text"), _column(train, "label"), _column(many, "text")
    model = textlogit.TextClassifier()
    fitting = min(timeit.repeat(lambda: model.fit(texts, labels), number=1, repeat=3))
    jobs: dict[str, tuple[float, list[str]]] = {f"`TextClassifier.fit`, {len(texts):,} rows": (fitting, [])}

    def measure(name: str, predict: Callable[[], Iterable[object]], calls: int = 1) -> None:
        seconds = min(timeit.repeat(predict, number=1, repeat=3)) / calls
        jobs[f"`TextClassifier.predict`, {name}"] = seconds, list(map(str, predict()))

    measure("one text", lambda: [model.predict([text])[0] for text in new[:_ONE_BY_ONE]], _ONE_BY_ONE)
    measure(f"{len(new):,} texts", lambda: model.predict(new))
    print(json.dumps({"package": textlogit.__file__, "jobs": jobs}))


if __name__ == "__main__":
    main(*sys.argv[1:])
