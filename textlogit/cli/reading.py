"""What the commands that read a labelled table share."""

from argparse import Namespace
from dataclasses import fields, replace
from functools import cache

import numpy as np

from textlogit.arrays.strings import Strings
from textlogit.cli.printing import speaker
from textlogit.data.reading import Labelled, from_table
from textlogit.data.source import read_source, table_reader
from textlogit.settings.params import Data, Params
from textlogit.tables.names import is_made_up
from textlogit.text.dataset import Dataset, prepare, split_notes
from textlogit.training.checks import check_params


def read_dataset(arguments: Namespace, params: Params) -> tuple[Labelled, Dataset]:
    """Read, tokenize and split the table, and say what was read."""
    check_params(params)
    data = Data(**{key.name: getattr(arguments, key.name) for key in fields(Data) if key.name in arguments})
    say = speaker(arguments)
    reader = table_reader(arguments.table, data, cache(say))
    table = from_table(read_source(reader), str(reader), data)
    say(f"Read {table.read:,} rows with {len(table.classes):,} labels from {reader}.")
    for note in table.notes:
        say(note)
    classes = np.array(table.classes, object)
    dataset = prepare(Strings.from_arrow(table.texts), table.y, classes, params, table.split, table.groups)
    text = str(table.columns["text"])
    dataset = replace(dataset, text_column=None if is_made_up(text) else text)
    for note in split_notes(dataset, params, table.split):
        say(note)
    return table, dataset
