"""Score the saved model on the test rows, and write the metrics. Those that go into git hold no text or label."""

import csv
from collections import Counter
from typing import Any

from stages.dataset import rows_read
from stages.fitted import read_fit
from textlogit.common.config import read_params
from textlogit.common.files import replacing, write_json
from textlogit.common.process import run_main
from textlogit.model.evaluation import evaluate, summarize
from textlogit.training import records


def main() -> None:
    fit = read_fit(read_params())
    dataset, results, winner = fit.dataset, fit.results, fit.results[fit.winner]
    evaluation = evaluate(fit.model, dataset)
    summary = summarize(dataset, rows_read(), winner, evaluation)
    write_json("metrics/summary.json", {name: _rounded(section, 7) for name, section in summary.items()})
    _write_csv("metrics/grid.csv", records.grid_records(results), 7)
    _write_csv("metrics/curves.csv", records.curve_records(results), 4)
    _write_csv("metrics/best_curve.csv", records.progress_records(winner), 4)
    _write_csv("metrics/best_by_rate.csv", records.rate_records(results), 4)
    classes: dict[str, Any] = {"classes": [], "confusion": []}
    if evaluation:
        cells = Counter(zip(evaluation.y.tolist(), evaluation.predicted.tolist(), strict=True))
        confusion = [{"true": true, "predicted": given, "rows": rows} for (true, given), rows in sorted(cells.items())]
        classes = {"classes": evaluation.per_class(dataset.classes), "confusion": confusion}
        print(f"Test accuracy {evaluation.scores['accuracy']:.2%}, against a baseline of {evaluation.baseline:.2%}.")
    write_json("metrics/classes.json", classes)


def _rounded(record: dict[str, Any], digits: int) -> dict[str, Any]:
    return {name: float(f"{x:.{digits}g}") if isinstance(x, float) else x for name, x in record.items()}


def _write_csv(path: str, rows: list[dict[str, Any]], digits: int) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(_rounded(row, digits) for row in rows)


if __name__ == "__main__":
    run_main(main)
