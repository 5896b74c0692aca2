"""Reading a table that is partly labelled, or not at all."""

from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np
import pyarrow as pa
from numpy import ndarray

from textlogit.arrays.arrow import TEXT
from textlogit.data.examples import TEST, TRAIN, Examples, Unlabelled
from textlogit.data.inputs import Inputs
from textlogit.data.reading import examples_in, inputs_in, rows_with_text, unlabelled_in
from textlogit.data.roles import flags, inference_note, label_column_to_fill, matching_column
from textlogit.data.source import SourceTable, read_source, with_roles
from textlogit.data.suggested import suggested_pairs
from textlogit.errors import InputError, TooFewLabelsError
from textlogit.messages import Tell, counted, listed, shown
from textlogit.settings.params import Data, as_tuple
from textlogit.tables.names import fold

_NEW_LABEL_COLUMN = "label"


@dataclass(frozen=True)
class Pool:
    source: SourceTable  # It has the label columns, even if the files lack them.
    examples: Examples | None  # None if there are too few labels to train on
    unlabelled: Unlabelled  # The rows that may be suggested
    known: Inputs  # The rows to learn from, and those that an earlier file still offers for labelling
    barred: Inputs  # All other rows that may not be suggested


def read_pool(data: Data, tell: Tell) -> Pool:
    if data.empty_labels == "none":
        raise InputError("with --empty-labels none every row counts as labelled, so none is left to suggest; omit it")
    data = replace(data, empty_labels="unlabelled")
    source = read_source(data, tell, _with_label_columns)
    try:
        examples = examples_in(source, data, tell)
    except TooFewLabelsError:
        examples = None
    unlabelled = unlabelled_in(source, data) if examples is None else examples.unlabelled
    if unlabelled is None or not len(unlabelled):
        raise InputError(
            f"{source.name} has no row to suggest: each text has a label in {listed(source.roles.labels)}, or is held "
            "out. Add rows with an empty label, or name another column with --label"
        )
    is_waiting = np.isin(unlabelled.rows - 1, suggested_pairs(source).originals)
    if waiting := int(is_waiting.sum()):
        tell(f"Left out {counted(waiting, 'row')} that an earlier file lists, still without a label.")
    is_free = ~is_waiting & ~_in_held_out_groups(unlabelled, examples)
    known = np.union1d(_taught_places(examples), unlabelled.rows[is_waiting] - 1)
    is_barred = rows_with_text(source)
    is_barred[known] = is_barred[unlabelled.rows[is_free] - 1] = False
    free = unlabelled if is_free.all() else unlabelled.take(np.flatnonzero(is_free))
    return Pool(source, examples, free, inputs_in(source, known), inputs_in(source, np.flatnonzero(is_barred)))


def _taught_places(examples: Examples | None) -> ndarray:
    if examples is None:
        return np.empty(0, np.int64)
    return (examples.rows if examples.given_split is None else examples.rows[examples.given_split != TEST]) - 1


def _in_held_out_groups(unlabelled: Unlabelled, examples: Examples | None) -> ndarray:
    """Once labelled, such a row would put its group on both sides of the user's split."""
    if examples is None or examples.given_split is None or examples.groups is None or unlabelled.groups is None:
        return np.zeros(len(unlabelled), bool)
    return np.isin(unlabelled.groups, examples.groups[examples.given_split != TRAIN])


def _with_label_columns(table: pa.Table, name: str, data: Data, tell: Tell) -> SourceTable:
    """Give the columns their roles, after adding the label columns that the table lacks."""
    labels = as_tuple(data.label) or (_label_column(table, name, data, tell),)
    missing = [label for label in labels if matching_column(table, "label", label, name) is None]
    for label in missing if data.label else []:
        if close := get_close_matches(fold(label), list(map(fold, table.column_names)), 1, cutoff=0.75):
            raise InputError(
                f"{name} has no column {shown(label)}, but it has {shown(close[0])}; correct --label or, if the "
                "column is to be new, add it to the table"
            )
    for label in missing:
        tell(f"{name} has no column {shown(label)}, so the output gets an empty one; {flags('label')} names another.")
        table = table.append_column(label, pa.nulls(len(table), TEXT))
    return with_roles(table, name, replace(data, label=labels), tell)


def _label_column(table: pa.Table, name: str, data: Data, tell: Tell) -> str:
    if named := matching_column(table, "label", _NEW_LABEL_COLUMN, name):
        return named
    given = (data.text, data.category, data.split or "split", data.group, data.weight)
    taken = [matching_column(table, "column", column, name) for own in given for column in as_tuple(own)]
    if inferred := label_column_to_fill(table, name, taken):
        tell(inference_note(inferred, "label"))
    return inferred or _NEW_LABEL_COLUMN
