"""What the commands that read a labelled table share."""

from argparse import Namespace

import numpy as np

from textlogit.checks import check_params
from textlogit.cli.printing import speaker
from textlogit.common.params import Params
from textlogit.tables.labelled import Labelled, read_labelled
from textlogit.text.dataset import Dataset, prepare, split_notes
from textlogit.text.strings import Strings


def read_dataset(arguments: Namespace, params: Params) -> tuple[Labelled, Dataset]:
    """Read, tokenize and split the table, and say what was read."""
    check_params(params)
    columns = {role: getattr(arguments, role) for role in ("text", "label", "split", "group")}
    table, say = read_labelled(arguments.table, encoding=arguments.encoding, **columns), speaker(arguments)
    say(f"Read {table.read:,} rows with {len(table.classes):,} labels from {arguments.table}.")
    for note in table.notes:
        say(note)
    classes = np.array(table.classes, object)
    dataset = prepare(Strings.from_arrow(table.texts), table.y, classes, params, table.split, table.groups)
    for note in split_notes(dataset, params, table.split):
        say(note)
    return table, dataset
