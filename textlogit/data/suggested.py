"""Rows that came back from `textlogit suggest`, in a table that may hold their originals too."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy import ndarray

from textlogit.arrays.arrow import from_numpy
from textlogit.data.labels import label_separator, labels_in
from textlogit.data.roles import Roles
from textlogit.data.source import SourceTable
from textlogit.settings.params import Data
from textlogit.tables.cells import distinct_cells, has_content, text_column
from textlogit.tables.names import SUGGESTED_ROW
from textlogit.tables.suggestions import has_suggestions


class Pairs(NamedTuple):
    """Places in the table."""

    originals: ndarray
    copies: ndarray


def is_suggested(table: pa.Table) -> ndarray:
    return has_content(text_column(table[SUGGESTED_ROW])) if has_suggestions(table) else np.zeros(len(table), bool)


def suggested_among(table: pa.Table, rows: ndarray) -> tuple[int, ...]:
    """`rows` are the numbers of the table's rows."""
    return tuple(rows[is_suggested(table)].tolist())


def has_label(table: pa.Table, roles: Roles, data: Data) -> ndarray:
    """Tell which rows have something in a label column. An empty list is nothing."""
    separator, is_filled = label_separator(data.label_separator), np.zeros(len(table), bool)
    for name in roles.labels:
        codes, values = distinct_cells(table[name])
        is_filled |= np.array([bool(labels_in(cell, separator)) for cell in values.to_pylist()], bool)[codes]
    return is_filled


def suggested_pairs(source: SourceTable) -> Pairs:
    """Pair each suggested row with the row whose number it gives, if that still has the same text."""
    table, pairs = source.table, []
    for copy in np.flatnonzero(is_suggested(table)).tolist():
        number = str(table[SUGGESTED_ROW][copy].as_py()).strip().removesuffix(".0")
        original = int(number) - 1 if number.isdecimal() and len(number) < 20 else -1
        if (
            0 <= original < source.own_rows
            and original != copy
            and _letters(source, original) == _letters(source, copy)
        ):
            pairs.append((original, copy))
    return Pairs(*np.array(pairs, np.int64).reshape(-1, 2).T)


def _letters(source: SourceTable, place: int) -> str:
    """Return a row's letters and digits, since spreadsheets change spaces and line ends."""
    texts = (source.table[name][place].as_py() or "" for name in source.roles.texts)
    return "".join(filter(str.isalnum, "".join(texts)))


def repeated_rows(source: SourceTable, data: Data) -> ndarray:
    """Return one row of each pair, so that the other counts alone.

    The copy counts if it has a label. If both have one, as after copying labels back, they must be the same label:
    otherwise both rows stay, and the audit shows the conflict.
    """
    originals, copies = suggested_pairs(source)
    if not len(copies):
        return copies
    labels = source.table.select(source.roles.labels)
    earlier, later = (labels.take(from_numpy(places)) for places in (originals, copies))
    had_label, got_label = (has_label(own, source.roles, data) for own in (earlier, later))
    is_same = np.array([one == other for one, other in zip(earlier.to_pylist(), later.to_pylist(), strict=True)])
    return np.concatenate([copies[~got_label], originals[got_label & (~had_label | is_same)]])
