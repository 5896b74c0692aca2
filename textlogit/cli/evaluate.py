"""`textlogit evaluate`: a saved model on a new table."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict
from functools import cache

from textlogit.audit.findings import baseline_findings
from textlogit.audit.scores import scores_on_test
from textlogit.cli.outputs import check_report
from textlogit.cli.printing import print_json, speaker
from textlogit.cli.reading import data_settings
from textlogit.data.examples import TEST
from textlogit.errors import InputError
from textlogit.evaluation.comparison import compare
from textlogit.evaluation.evaluate import Evaluation, evaluate
from textlogit.evaluation.new_table import dataset_for, read_new_table
from textlogit.evaluation.shift import Shift, find_shift, seen_share
from textlogit.evaluation.statements import broken_promises, class_lines, promise_lines, score_lines, suggested_lines
from textlogit.evaluation.summary import scores_of_test
from textlogit.inference.model import Model, load
from textlogit.messages import counted
from textlogit.text.dataset import Dataset

_MOSTLY_NEW = 0.1  # The share of known rows from which a score is called inflated


def run(arguments: Namespace) -> None:
    if arguments.report:
        check_report(arguments.report, arguments.model, arguments.against, *arguments.table)
    model, say = load(arguments.model), cache(speaker(arguments))
    rival = load(arguments.against) if arguments.against else None
    new = read_new_table(model, data_settings(arguments), say)
    if rival and new.labels is None:
        raise InputError(f"{new.reader} has no labels, so two models cannot be compared on it; name them with --label")
    dataset, is_labelled = dataset_for(model, arguments.model, new), new.labels is not None
    say(f"Read {counted(len(dataset), 'row')} from {new.reader}.")
    evaluation = evaluate(model, dataset) if is_labelled else None
    shift = find_shift(model, dataset, dataset.rows(TEST), "these rows", is_labelled)
    leaks = list(_inflation(model, arguments.model, dataset))
    findings = [*leaks, *shift.findings]
    statements, comparison = list(promise_lines(model, evaluation)), None
    if evaluation:
        statements += suggested_lines(dataset, evaluation.rows)
        findings += [
            *baseline_findings(scores_on_test(dataset, evaluation), model.head),
            *broken_promises(model, evaluation, dataset),
        ]
    if rival and evaluation:
        its_dataset = dataset_for(rival, arguments.against, new)
        its_evaluation = evaluate(rival, its_dataset)
        assert its_evaluation
        comparison = compare(evaluation, its_evaluation, dataset.groups_of(evaluation.rows))
        its_leaks = list(_inflation(rival, arguments.against, its_dataset))
        caveat = (
            " That is no fair comparison; use rows that neither model was trained on." if leaks or its_leaks else ""
        )
        statements.append(comparison.verdict(arguments.model, arguments.against) + caveat)
        findings += its_leaks
    statements += _no_shift(shift, model, is_labelled)
    for line in [*_scores(evaluation), *statements, *findings]:
        say(line)
    if arguments.report:
        from textlogit.report.page import write_evaluation_report

        write_evaluation_report(arguments.report, model, dataset, evaluation, findings, statements)
        say(f"Wrote the report to {arguments.report}.")
    if arguments.json:
        print_json(
            {
                "rows": {"used": len(dataset)},
                "test": scores_of_test(model, evaluation),
                "baseline": evaluation.baselines if evaluation else {"accuracy": None},
                "classes": evaluation and evaluation.per_class(),
                "shift": shift.to_json(),
                "comparison": comparison and asdict(comparison),
                "findings": findings,
            }
        )


def _scores(evaluation: Evaluation | None) -> Iterator[str]:
    if evaluation:
        yield from score_lines(evaluation, "On them,")
        error = 100 * evaluation.scores["calibration_error"]
        yield f"Its confidence misses the share that is right by {error:.1f} points on average."
        yield from class_lines(evaluation)


def _inflation(model: Model, name: str, dataset: Dataset) -> Iterator[str]:
    if model.profile and (share := seen_share(model.profile, dataset)) >= _MOSTLY_NEW:
        yield (
            f"Leak: {name} was trained on about {share:.0%} of these rows, so it does better here than on new ones. "
            "Use a new table, or --split COLUMN for its test rows alone."
        )


def _no_shift(shift: Shift, model: Model, is_labelled: bool) -> Iterator[str]:
    if model.profile is None:
        yield "A model of format 1 keeps nothing to compare new words or answers with; train it again for that."
    elif not shift.is_checked:
        yield "There are too few distinct rows to look for a shift from the training rows."
    elif not shift.findings:
        last = "confidence against accuracy" if is_labelled else "confidence"
        yield f"Found no shift from the training rows in the words, the mix of answers or {last}."
