"""What the commands that read a labelled table share."""

from argparse import Namespace
from dataclasses import fields
from functools import cache
from typing import Any

from textlogit.cli.printing import speaker
from textlogit.data.examples import TRAIN
from textlogit.data.reading import read_examples
from textlogit.settings.params import Data, Params
from textlogit.teaching.gathering import with_pool
from textlogit.text.dataset import Dataset, prepare, split_notes
from textlogit.training.checks import check_against_labels, check_params
from textlogit.training.defaults import small_grid


def data_settings(arguments: Namespace) -> Data:
    """Return the flags as the `data` section of params.yaml would have them."""
    given = {key.name: getattr(arguments, key.name) for key in fields(Data) if key.name in arguments}
    return Data(source=tuple(arguments.table), **given)


def read_dataset(arguments: Namespace, **settings: Any) -> tuple[Dataset, Params]:
    """Read, tokenize and split the table, and say what was read. `settings` are further ones of `small_grid`."""
    settings |= {"remove_tokens": arguments.remove_token, "seed": arguments.seed}
    check_params(small_grid(**settings))
    say_once = cache(speaker(arguments))
    examples = read_examples(data_settings(arguments), say_once)
    params = small_grid(**settings, examples=examples)
    dataset = prepare(examples, params)
    for note in split_notes(dataset, params, with_sizes=not dataset.is_small):  # A small table's test is all its rows.
        say_once(note)
    check_against_labels(params, dataset.taught_targets(dataset.rows(TRAIN)))  # Before a teacher takes its time
    return with_pool(dataset, params, say_once), params
