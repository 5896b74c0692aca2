"""Score the saved model on the test rows, and write the metrics. Those that go into git hold no text or label."""

from collections import Counter
from typing import Any

from textlogit.evaluation.evaluate import evaluate
from textlogit.evaluation.summary import summarize
from textlogit.files import write_json
from textlogit.pipeline.fitted import read_fit
from textlogit.pipeline.scores import rounded, write_records
from textlogit.pipeline.settings import read_settings
from textlogit.process import run_main
from textlogit.training import records
from textlogit.training.metrics import main_score


def main() -> None:
    fit = read_fit(read_settings("all"))
    dataset, results, winner = fit.dataset, fit.results, fit.results[fit.winner]
    evaluation, score = evaluate(fit.model, dataset), main_score(dataset.targets.exclusive)
    summary = summarize(fit, evaluation)
    write_json("metrics/summary.json", {name: rounded(section) for name, section in summary.items()})
    write_records("metrics/grid.csv", records.grid_records(results, score))
    write_records("metrics/curves.csv", records.curve_records(results, score))
    write_records("metrics/best_curve.csv", records.progress_records(winner))
    write_records("metrics/best_by_rate.csv", records.rate_records(results))
    classes: dict[str, Any] = {"classes": [], "confusion": []}
    if evaluation:
        cells = Counter(zip(evaluation.truth.y.tolist(), evaluation.predicted.y.tolist(), strict=True))
        confusion = [{"true": true, "predicted": given, "rows": rows} for (true, given), rows in sorted(cells.items())]
        classes = {"classes": evaluation.per_class(), "confusion": confusion}
        print(f"Test accuracy {evaluation.scores['accuracy']:.2%}, against a baseline of {evaluation.baseline:.2%}.")
    write_json("metrics/classes.json", classes)


if __name__ == "__main__":
    run_main(main)
