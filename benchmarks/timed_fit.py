"""Fit with the textlogit that Python finds, by its public names alone, and print the figures as JSON.

python benchmarks/timed_fit.py ROWS.json MODEL
"""

import json
import sys
import time
from pathlib import Path

from textlogit import TextClassifier


def main(rows: str, output: str) -> None:
    texts, labels, test, truth = json.loads(Path(rows).read_text(encoding="utf-8"))
    times: list[float] = []
    while len(times) < 4 and sum(times[1:]) < 5:  # The first may compile.
        start = time.perf_counter()
        model = TextClassifier().fit(texts, labels)
        times.append(time.perf_counter() - start)
    model.save(output)
    print(json.dumps([min(times), 100 * model.score(test, truth), Path(output).stat().st_size]))


if __name__ == "__main__":
    main(*sys.argv[1:])
