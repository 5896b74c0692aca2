"""`textlogit train`: a small grid in memory."""

from argparse import Namespace
from collections.abc import Iterator

from textlogit.audit.audit import audit, quick_findings
from textlogit.cli.outputs import check_model, check_report
from textlogit.cli.printing import print_json, speaker
from textlogit.cli.reading import read_dataset
from textlogit.evaluation.evaluate import Evaluation, evaluate_fit
from textlogit.evaluation.statements import class_lines, how_tested, promise_lines, score_lines
from textlogit.evaluation.summary import summarize
from textlogit.messages import counted, shown
from textlogit.training.fitting import Fit, fit_and_test
from textlogit.training.metrics import SCORE_NAMES, main_score

_SETTINGS = (
    "encoder",
    "class_weight",
    "metric",
    "precision",
    "recall",
    "all_rows",
    "max_size",
    "teacher",
    "max_unlabelled",
)


def run(arguments: Namespace) -> None:
    tables = [*arguments.table, arguments.validation, arguments.test]
    check_model(arguments.output, *tables)
    if arguments.report:
        check_report(arguments.report, *tables, arguments.output)
    dataset, params = read_dataset(arguments, **{name: getattr(arguments, name) for name in _SETTINGS})
    fitted = fit_and_test(dataset, params, for_report=bool(arguments.report))
    evaluation, say = evaluate_fit(fitted), speaker(arguments)
    fitted.model.save(arguments.output)
    findings = quick_findings(fitted, evaluation)
    for line in [_choice(fitted), *how_tested(fitted), *_scores(fitted, evaluation), *findings]:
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


def _choice(fitted: Fit) -> str:
    winner, main = fitted.results[fitted.winner], SCORE_NAMES[main_score(fitted.dataset.targets.exclusive)]
    run = winner.run
    settings = [f"{winner.features} features", f"{run.optimizer} at rate {run.learning_rate:g}", run.loss]
    if fitted.dataset.encoded:
        settings.append(f"encoder weight {run.encoder_weight:g}")
    if run.lead_column:
        settings.append(f"mostly the column {shown(fitted.model.scorer.columns.texts[run.lead_column - 1])}")
    if run.cross_weight:
        settings.append("words that depend on the categories")
    score = f"validation {main} {winner.validation.main:.1%}" if winner.validation else "no validation rows"
    if winner.validation and fitted.is_taught:
        score += ", from the labelled rows alone"
    return f"Chose {', '.join(settings)}, of {counted(len(fitted.results), 'run')} ({score})."


def _scores(fitted: Fit, evaluation: Evaluation | None) -> Iterator[str]:
    yield from score_lines(evaluation, "Test") if evaluation else ["There are no test rows, so there is no test score."]
    yield from promise_lines(fitted.model, evaluation)
    if evaluation:
        yield from class_lines(evaluation)
        is_missed = any(row["recall"] == 0 for row in evaluation.per_class()[: len(fitted.model.classes_)])
        if is_missed and fitted.params.model.metric != "macro_f1":
            yield "Some classes are never found. --metric macro_f1 favours the rare ones."
