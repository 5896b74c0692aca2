"""`textlogit suggest`: the unlabelled rows to label next."""

import shlex
import sys
from argparse import Namespace
from dataclasses import fields
from functools import cache, partial
from pathlib import Path

from textlogit.cli.printing import print_json, speaker
from textlogit.cli.reading import data_settings
from textlogit.errors import InputError
from textlogit.evaluation.statements import HARDER_ROWS
from textlogit.files import check_output
from textlogit.messages import counted, listed, printable
from textlogit.settings.params import Data, as_tuple
from textlogit.suggest.choice import choose_rows, train_guide
from textlogit.suggest.output import suggestions_table, write_suggestions
from textlogit.suggest.pool import Pool, read_pool
from textlogit.tables.names import SUGGESTED_GUESS, SUGGESTED_ROW, fold
from textlogit.tables.stores import location
from textlogit.tables.write import Output
from textlogit.training.checks import check_params
from textlogit.training.defaults import small_grid


def run(arguments: Namespace) -> None:
    _check_output(arguments)
    grid = partial(small_grid, remove_tokens=arguments.remove_token, seed=arguments.seed)
    check_params(grid())
    is_printed = arguments.output == "-"
    say = cache(partial(print, file=sys.stderr) if is_printed else speaker(arguments))
    pool = read_pool(data_settings(arguments), say)
    params = grid(examples=pool.examples)
    guide = None if pool.examples is None else train_guide(pool.examples, params)
    places = choose_rows(pool.unlabelled.inputs, pool.known, guide, arguments.rows, params, pool.barred)
    if not len(places):
        raise InputError(
            f"{pool.source.name} has no row to suggest: each unlabelled text equals one that is labelled, held out or "
            "listed in an earlier file; add new texts"
        )
    table = suggestions_table(pool, places, guide.model if guide else None)
    write_suggestions(arguments.output, table)

    if guide is None:
        say("There are too few labels to train on, so the rows are a varied start, with no guesses.")
    if len(places) < arguments.rows:
        say(f"Only {counted(len(places), 'different text')} could be suggested.")
    if not is_printed:
        say(f"Saved {counted(len(places), 'row')} to label as {arguments.output}, the most useful first.")
        say(f"Fill in {listed(pool.source.roles.labels)} there, and then: {_next_command(arguments, pool)}")
    say(HARDER_ROWS)
    if arguments.json:
        rows = zip(table[SUGGESTED_ROW].to_pylist(), table[SUGGESTED_GUESS].to_pylist(), strict=True)
        counts = {"labelled": 0 if pool.examples is None else len(pool.examples), "unlabelled": len(pool.unlabelled)}
        print_json({"rows": counts, "suggestions": [{"row": row, "guess": guess} for row, guess in rows]})


def _check_output(arguments: Namespace) -> None:
    Output.at(arguments.output)
    if not isinstance(location(arguments.output), Path):
        raise InputError(f"the output {arguments.output} is a file to fill in; give a path on this machine")
    if arguments.output != "-":
        check_output(arguments.output, *arguments.table, arguments.validation, arguments.test)
    elif arguments.json:
        raise InputError("the output cannot be -, since --json is printed there; name a file")


def _next_command(arguments: Namespace, pool: Pool) -> str:
    """Return the `textlogit train` that reads the table and the new file as this command has read the table."""
    given = {key.name: getattr(arguments, key.name) for key in fields(Data) if key.name in arguments}
    labels = pool.source.roles.labels
    given |= {"label": None if list(map(fold, labels)) == ["label"] else labels, "remove_token": arguments.remove_token}
    if len(labels) > 1 or arguments.label_separator or (pool.examples and not pool.examples.targets.exclusive):
        given["empty_labels"] = "unlabelled"
    flags = [f"--{key.replace('_', '-')}={value}" for key, values in given.items() for value in as_tuple(values)]
    return printable(shlex.join(["textlogit", "train", *arguments.table, arguments.output, *flags, "-o", "model"]))
