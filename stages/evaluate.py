"""Score the saved model on the test rows, and write the metrics. Those that go into git hold no text or label."""

from collections import Counter
from typing import Any

from textlogit.evaluation.evaluate import evaluate, summarize
from textlogit.files import write_json
from textlogit.pipeline.dataset_file import rows_read
from textlogit.pipeline.fitted import read_fit
from textlogit.pipeline.scores import rounded, write_records
from textlogit.pipeline.settings import read_settings
from textlogit.process import run_main
from textlogit.training import records


def main() -> None:
    fit = read_fit(read_settings("all"))
    dataset, results, winner = fit.dataset, fit.results, fit.results[fit.winner]
    evaluation = evaluate(fit.model, dataset)
    summary = summarize(dataset, rows_read(), winner, evaluation)
    write_json("metrics/summary.json", {name: rounded(section) for name, section in summary.items()})
    write_records("metrics/grid.csv", records.grid_records(results))
    write_records("metrics/curves.csv", records.curve_records(results))
    write_records("metrics/best_curve.csv", records.progress_records(winner))
    write_records("metrics/best_by_rate.csv", records.rate_records(results))
    classes: dict[str, Any] = {"classes": [], "confusion": []}
    if evaluation:
        cells = Counter(zip(evaluation.y.tolist(), evaluation.predicted.tolist(), strict=True))
        confusion = [{"true": true, "predicted": given, "rows": rows} for (true, given), rows in sorted(cells.items())]
        classes = {"classes": evaluation.per_class(dataset.classes), "confusion": confusion}
        print(f"Test accuracy {evaluation.scores['accuracy']:.2%}, against a baseline of {evaluation.baseline:.2%}.")
    write_json("metrics/classes.json", classes)


if __name__ == "__main__":
    run_main(main)
