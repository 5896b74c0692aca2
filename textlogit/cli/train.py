"""`textlogit train`: a small grid in memory."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path

from textlogit.audit.audit import audit, quick_findings
from textlogit.cli.printing import print_json, speaker
from textlogit.cli.reading import read_dataset
from textlogit.errors import InputError
from textlogit.evaluation.evaluate import Evaluation, evaluate
from textlogit.evaluation.summary import summarize
from textlogit.files import check_output
from textlogit.inference.storage import is_model_file
from textlogit.messages import counted, shown
from textlogit.training.fitting import Fit, fit
from textlogit.training.metrics import SCORE_NAMES, main_score

_LISTED_CLASSES = 12


def run(arguments: Namespace) -> None:
    tables = [*arguments.table, arguments.validation, arguments.test]
    check_output(arguments.output, *tables)
    _check_replaced(arguments.output, "a model", is_model_file)
    if arguments.report:
        check_output(arguments.report, *tables, arguments.output)
        _check_replaced(arguments.report, "a report", _is_page)
    dataset, params = read_dataset(
        arguments, encoder=arguments.encoder, class_weight=arguments.class_weight, metric=arguments.metric
    )
    fitted, say = fit(dataset, params, for_report=bool(arguments.report)), speaker(arguments)
    evaluation = evaluate(fitted.model, fitted.dataset)
    fitted.model.save(arguments.output)
    say(_choice(fitted))
    for line in _scores(fitted, evaluation) if evaluation else ["There are no test rows, so there is no test score."]:
        say(line)
    findings = quick_findings(fitted, evaluation)
    for line in findings:
        say(line)
    if findings:
        say("`textlogit audit` checks further, and says how much these matter.")
    say(f"Saved the model as {arguments.output}.")
    if arguments.report:
        from textlogit.report.page import write_report

        write_report(arguments.report, fitted, evaluation, audit(fitted, evaluation))
        say(f"Wrote the report to {arguments.report}.")
    if arguments.json:
        classes = evaluation and evaluation.per_class()
        print_json(summarize(fitted, evaluation) | {"classes": classes, "findings": findings})


def _check_replaced(path: str, what: str, is_one: Callable[[Path], bool]) -> None:
    """A slip such as `-o reviews.xlsx` must not destroy a file that is no earlier output."""
    if (file := Path(path)).is_file() and file.stat().st_size and not is_one(file):
        raise InputError(f"{path} exists and is not {what}, so it is not replaced; remove it, or name another file")


def _is_page(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(14).lower() == b"<!doctype html"


def _choice(fitted: Fit) -> str:
    winner, main = fitted.results[fitted.winner], SCORE_NAMES[main_score(fitted.dataset.targets.exclusive)]
    run = winner.run
    settings = [f"{winner.features} features", f"{run.optimizer} at rate {run.learning_rate:g}", run.loss]
    settings += [f"encoder weight {run.encoder_weight:g}"] if fitted.dataset.encoded else []
    if run.lead_column:
        settings.append(f"mostly the column {shown(fitted.model.scorer.columns.texts[run.lead_column - 1])}")
    settings += ["words that depend on the categories"] if run.cross_weight else []
    score = f"validation {main} {winner.validation.main:.1%}" if winner.validation else "no validation rows"
    return f"Chose {', '.join(settings)}, of {counted(len(fitted.results), 'run')} ({score})."


def _scores(fitted: Fit, evaluation: Evaluation) -> Iterator[str]:
    scores, main, (low, high) = evaluation.scores, evaluation.main, evaluation.intervals[evaluation.main]
    yield (
        f"Test {SCORE_NAMES[main]} {scores[main]:.1%} (95% interval {low:.1%} to {high:.1%}), against a baseline of "
        f"{evaluation.baseline:.1%} for the commonest label. Macro F1 {scores['macro_f1']:.1%}."
    )
    if not evaluation.truth.exclusive:
        first, all_right = scores["precision_at_1"], scores["accuracy"]
        yield f"The likeliest label is right in {first:.1%} of the rows, and the whole set in {all_right:.1%}."
    classes = [row for row in evaluation.per_class() if row["rows"]]
    if len(classes) > _LISTED_CLASSES:
        yield f"The weakest {_LISTED_CLASSES} of {len(classes):,} classes (--json and --report have all):"
        classes = sorted(classes, key=lambda row: (row["f1"], -row["rows"]))[:_LISTED_CLASSES]
    yield "  test rows  precision  recall      F1  label"
    for row in classes:
        precision = "-" if row["precision"] is None else f"{row['precision']:.1%}"
        yield f"  {row['rows']:9,}  {precision:>9}  {row['recall']:6.1%}  {row['f1']:6.1%}  {shown(row['label'])}"
    if any(row["recall"] == 0 and row["label"] in fitted.model.classes_ for row in classes):
        if not evaluation.truth.exclusive and fitted.params.model.metric != "macro_f1":
            yield "Some labels are never found. --metric macro_f1 lowers the thresholds of the hard ones."
        elif evaluation.truth.exclusive and not fitted.params.train.class_weight:
            yield "Some classes are never found. --class-weight balanced gives rare ones more weight."
