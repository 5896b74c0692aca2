"""Score the model on the test rows, and write the metrics. Those that go into git hold no text or label."""

from textlogit.evaluation.evaluate import evaluate_fit
from textlogit.evaluation.statements import how_tested, promise_lines
from textlogit.evaluation.summary import summarize
from textlogit.evaluation.tally import classes_json
from textlogit.files import write_json
from textlogit.pipeline.fitted import read_fit
from textlogit.pipeline.scores import rounded, write_records
from textlogit.pipeline.settings import read_settings
from textlogit.process import run_main
from textlogit.training import records
from textlogit.training.metrics import SCORE_NAMES, main_score


def main() -> None:
    fit = read_fit(read_settings("all"))
    dataset, results, winner = fit.dataset, fit.results, fit.results[fit.winner]
    evaluation, score = evaluate_fit(fit), main_score(dataset.targets.exclusive)
    summary = summarize(fit, evaluation)
    write_json("metrics/summary.json", {name: rounded(section) for name, section in summary.items()})
    write_records("metrics/grid.csv", records.grid_records(results, score))
    write_records("metrics/curves.csv", records.curve_records(results, score))
    write_records("metrics/best_curve.csv", records.progress_records(winner))
    write_records("metrics/best_by_rate.csv", records.rate_records(results))
    write_json("metrics/classes.json", classes_json(evaluation))
    if evaluation:
        name, value = SCORE_NAMES[score], evaluation.scores[score]
        print(f"Test {name} {value:.2%}, against a baseline of {evaluation.baseline:.2%}.")
    for line in [*how_tested(fit), *promise_lines(fit.model, evaluation)]:
        print(line)


if __name__ == "__main__":
    run_main(main)
