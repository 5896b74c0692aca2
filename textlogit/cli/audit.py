"""`textlogit audit`: train as `textlogit train` does, and say what to distrust."""

from argparse import Namespace
from collections.abc import Iterator

from textlogit.audit.audit import audit
from textlogit.audit.results import Audit
from textlogit.cli.printing import print_json, speaker
from textlogit.cli.reading import read_dataset
from textlogit.errors import InputError
from textlogit.evaluation.evaluate import evaluate
from textlogit.files import check_output
from textlogit.messages import shown
from textlogit.tables.write import Output, write_table
from textlogit.training.fitting import fit

_LISTED_SUSPECTS = 10


def run(arguments: Namespace) -> None:
    if arguments.suspects:
        Output.at(arguments.suspects)
        check_output(arguments.suspects, *arguments.table, arguments.validation, arguments.test)
        if arguments.suspects == "-":
            raise InputError("--suspects cannot be -, since the findings are printed there; name a file")
    fitted, say = fit(*read_dataset(arguments)), speaker(arguments)
    found = audit(fitted, evaluate(fitted.model, fitted.dataset))
    for line in _lines(found):
        say(line)
    if arguments.suspects:
        write_table(arguments.suspects, found.suspects_table())
        say(f"Saved {len(found.suspect_labels):,} suspect labels as {arguments.suspects}.")
    if arguments.json:
        print_json(found.to_json())


def _lines(found: Audit) -> Iterator[str]:
    accuracy, baseline = found.noise.accuracy, found.noise.baseline
    if accuracy and baseline:
        yield (
            f"Test accuracy {accuracy.value:.1%} (95% interval {accuracy.low:.1%} to {accuracy.high:.1%}), "
            f"against a baseline of {baseline.value:.1%}."
        )
    else:
        yield "There are no test rows, so there is no test score and no check for leaks."
    if tied := found.noise.tied_runs:
        yield f"Validation cannot tell the winner from {len(tied)} of the other {found.noise.runs - 1} runs."
    yield from found.findings or ["Found nothing to distrust."]
    if found.shortcuts:
        yield "--remove-token TOKEN trains without a shortcut."
    if found.leaks and found.leaks.group and not found.leaks.group.declared:
        yield "--group COLUMN keeps a group on one side, unless a split column says otherwise."
    if found.suspect_labels:
        yield "The labels to check first (--suspects FILE saves the list):"
        yield "        row  confidence  label -> suggested: text"
    for suspect in found.suspect_labels[:_LISTED_SUSPECTS]:
        change = f"{shown(suspect.label)} -> {shown(suspect.suggested)}"
        yield f"  {suspect.row:9}  {suspect.confidence:10.1%}  {change}: {shown(suspect.text)}"
