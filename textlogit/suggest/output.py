"""The table of suggested rows, and its file."""

import filecmp
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy import ndarray

from textlogit.arrays.arrow import TEXT, Column, from_numpy, strings
from textlogit.data.examples import PARTS, TRAIN
from textlogit.data.reading import parts_in
from textlogit.errors import InputError
from textlogit.files import scratch_folder
from textlogit.inference.answers import Answers
from textlogit.inference.model import Model
from textlogit.suggest.pool import Pool
from textlogit.tables.cells import has_content
from textlogit.tables.names import SUGGEST_COLUMNS, SUGGESTED_GUESS, SUGGESTED_ROW
from textlogit.tables.write import write_table


def suggestions_table(pool: Pool, places: ndarray, model: Model | None) -> pa.Table:
    """Return these rows of `pool.unlabelled` with the table's own columns, their numbers and the model's guesses."""
    source, chosen = pool.source, pool.unlabelled.take(places)
    own = source.table.select([name for name in source.table.column_names if name not in SUGGEST_COLUMNS])
    table, empty = own.take(from_numpy(chosen.rows - 1)), pa.nulls(len(chosen), TEXT)
    for name in source.roles.labels:
        table = _with_cells(table, name, empty)
    if (split := source.roles.split) and (parts_in(own[split]) >= 0).any():
        # A labelled row with no part would make the whole column unusable.
        cells = pc.if_else(from_numpy(has_content(table[split])), table[split], strings(PARTS)[TRAIN])
        table = _with_cells(table, split, cells)
    guesses = empty if model is None else Answers(model, as_lists=False).columns(chosen.inputs)[0][0]
    table = table.append_column(SUGGESTED_GUESS, guesses)
    return table.append_column(SUGGESTED_ROW, from_numpy(chosen.rows.astype(np.int64)))


def _with_cells(table: pa.Table, name: str, cells: Column) -> pa.Table:
    return table.set_column(table.column_names.index(name), name, cells)


def write_suggestions(path: str, table: pa.Table) -> None:
    """Write a new file. One that exists may hold hours of labelling, so it passes only if it is the very same."""
    if path == "-" or not Path(path).exists() or not Path(path).stat().st_size:
        write_table(path, table)
        return
    with scratch_folder() as folder:
        write_table(copy := folder / Path(path).name, table)
        if not filecmp.cmp(path, copy, shallow=False):
            raise InputError(
                f"{path} exists and may hold your labels, so it is not replaced. To go on from them, give it as a "
                "further TABLE and name a new output; otherwise remove it"
            )
