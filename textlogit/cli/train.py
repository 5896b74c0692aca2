"""`textlogit train`: a small grid in memory."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path

from textlogit.audit.audit import audit, quick_findings
from textlogit.cli.printing import print_json, speaker
from textlogit.cli.reading import read_dataset
from textlogit.errors import InputError
from textlogit.evaluation.evaluate import Evaluation, evaluate, summarize
from textlogit.files import check_output
from textlogit.inference.storage import is_model_file
from textlogit.tables.names import shown
from textlogit.training.fitting import Fit, fit, small_grid

_LISTED_CLASSES = 12


def run(arguments: Namespace) -> None:
    check_output(arguments.output, *arguments.table)
    _check_replaced(arguments.output, "a model", is_model_file)
    if arguments.report:
        check_output(arguments.report, *arguments.table, arguments.output)
        _check_replaced(arguments.report, "a report", _is_page)
    params = small_grid(
        encoder=arguments.encoder,
        class_weight=arguments.class_weight,
        metric=arguments.metric,
        remove_tokens=arguments.remove_token,
        seed=arguments.seed,
    )
    table, dataset = read_dataset(arguments, params)
    fitted, say = fit(dataset, params, detailed=bool(arguments.report)), speaker(arguments)
    evaluation = evaluate(fitted.model, fitted.dataset)
    fitted.model.save(arguments.output)
    say(_choice(fitted))
    for line in _scores(fitted, evaluation) if evaluation else ["There are no test rows, so there is no test score."]:
        say(line)
    findings = quick_findings(fitted, evaluation, table.rows)
    for line in findings:
        say(line)
    if findings:
        say("`textlogit audit` checks further, and says how much these matter.")
    say(f"Saved the model as {arguments.output}.")
    if arguments.report:
        from textlogit.report.page import write_report

        audited = audit(fitted, evaluation, table.rows, table.others)
        write_report(arguments.report, fitted, evaluation, audited, table.rows, arguments.table[0])
        say(f"Wrote the report to {arguments.report}.")
    if arguments.json:
        summary = summarize(dataset, table.read, fitted.results[fitted.winner], evaluation)
        print_json(summary | {"classes": evaluation and evaluation.per_class(dataset.classes), "findings": findings})


def _check_replaced(path: str, what: str, is_one: Callable[[Path], bool]) -> None:
    """A slip such as `-o reviews.xlsx` must not destroy a file that is no earlier output."""
    if (file := Path(path)).is_file() and file.stat().st_size and not is_one(file):
        raise InputError(f"{path} exists and is not {what}, so it is not replaced; remove it, or name another file")


def _is_page(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(14).lower() == b"<!doctype html"


def _choice(fitted: Fit) -> str:
    winner = fitted.results[fitted.winner]
    run, accuracy = winner.run, winner.validation_accuracy
    encoder = f", encoder weight {run.encoder_weight:g}" if fitted.dataset.encoded else ""
    score = "no validation rows" if accuracy is None else f"validation accuracy {accuracy:.1%}"
    settings = f"{winner.features} features, {run.optimizer} at rate {run.learning_rate:g}, {run.loss}{encoder}"
    return f"Chose {settings}, of {len(fitted.results)} runs ({score})."


def _scores(fitted: Fit, evaluation: Evaluation) -> Iterator[str]:
    scores, (low, high) = evaluation.scores, evaluation.intervals["accuracy"]
    yield (
        f"Test accuracy {scores['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%}), against a baseline of "
        f"{evaluation.baseline:.1%} for the commonest label. Macro F1 {scores['macro_f1']:.1%}."
    )
    classes = [row for row in evaluation.per_class(fitted.dataset.classes) if row["rows"]]
    if len(classes) > _LISTED_CLASSES:
        yield f"The weakest {_LISTED_CLASSES} of {len(classes):,} classes (--json and --report have all):"
        classes = sorted(classes, key=lambda row: row["f1"])[:_LISTED_CLASSES]
    yield "  test rows  precision  recall      F1  label"
    for row in classes:
        precision = "-" if row["precision"] is None else f"{row['precision']:.1%}"
        yield f"  {row['rows']:9,}  {precision:>9}  {row['recall']:6.1%}  {row['f1']:6.1%}  {shown(row['label'])}"
    if any(row["recall"] == 0 for row in classes) and not fitted.params.train.class_weight:
        yield "Some classes are never found. --class-weight balanced gives rare ones more weight."
