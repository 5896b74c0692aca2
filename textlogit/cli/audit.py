"""`textlogit audit`: train on the labelled rows as `textlogit train` does, and say what to distrust."""

import shlex
from argparse import Namespace
from collections.abc import Iterator

from textlogit.audit.audit import audit
from textlogit.audit.results import Audit, Suspect, tokens_to_remove
from textlogit.cli.printing import print_json, speaker
from textlogit.cli.reading import read_dataset
from textlogit.data.examples import MANY_UNLABELLED
from textlogit.errors import InputError
from textlogit.evaluation.evaluate import evaluate_fit
from textlogit.files import check_output
from textlogit.messages import printable, shown
from textlogit.tables.write import Output, write_table
from textlogit.training.fitting import fit_and_test

_LISTED_SUSPECTS, _LISTED_TOKENS = 10, 12


def run(arguments: Namespace) -> None:
    if arguments.suspects:
        Output.at(arguments.suspects)
        check_output(arguments.suspects, *arguments.table, arguments.validation, arguments.test)
        if arguments.suspects == "-":
            raise InputError("--suspects cannot be -, since the findings are printed there; name a file")
    (dataset, params), say = read_dataset(arguments, max_unlabelled=0), speaker(arguments)
    if len(dataset.examples.unlabelled or ()) >= MANY_UNLABELLED:
        say("The audit learns from the labelled rows alone, so `textlogit train` may score higher.")
    fitted = fit_and_test(dataset, params)
    found = audit(fitted, evaluate_fit(fitted))
    for line in _lines(found):
        say(line)
    if arguments.suspects:
        write_table(arguments.suspects, found.suspects_table())
        say(f"Saved {len(found.suspect_labels):,} suspect labels as {arguments.suspects}.")
    if arguments.json:
        print_json(found.to_json())


def _lines(found: Audit) -> Iterator[str]:
    score, baseline = found.noise.main, found.noise.baseline
    if score and baseline:
        yield (
            f"Test {found.noise.main_name} {score.value:.1%} (95% interval {score.low:.1%} to {score.high:.1%}), "
            f"against a baseline of {baseline.value:.1%}."
        )
    else:
        yield "There are no test rows, so there is no test score and no check for leaks."
    if tied := found.noise.tied_runs:
        yield f"Validation cannot tell the winner from {len(tied)} of the other {found.noise.runs - 1} runs."
    yield from found.findings or [found.nothing_found()]
    if found.shortcuts:
        yield _removal_advice(tokens_to_remove(found.shortcuts))
    if found.leaks and found.leaks.group and not found.leaks.group.declared:
        yield "--group COLUMN keeps a group on one side, unless a split column says otherwise."
    if found.suspect_labels:
        yield "The labels to check first (--suspects FILE saves the list):"
        change = "label -> suggested" if found.suspect_labels[0].tag is None else "problem"
        yield f"        row  confidence  {change}: text"
    for suspect in found.suspect_labels[:_LISTED_SUSPECTS]:
        yield f"  {suspect.row:9}  {suspect.confidence:10.1%}  {_change(suspect)}: {shown(suspect.text)}"


def _removal_advice(tokens: list[str]) -> str:
    # After a space, a token such as -_- would be read as a flag.
    flags = (
        f"--remove-token{'=' if token[0] == '-' else ' '}{shlex.quote(token)}" for token in tokens[:_LISTED_TOKENS]
    )
    rest = " and so on, for each token and context that --json lists" if len(tokens) > _LISTED_TOKENS else ""
    return printable(f"To train without these words, add {' '.join(flags)}{rest}")


def _change(suspect: Suspect) -> str:
    if suspect.tag is None:
        return f"{shown(suspect.label)} -> {shown(suspect.suggested)}"
    return f"{suspect.problem} {shown(suspect.tag)}"
