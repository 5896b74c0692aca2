"""Rows that came back from `textlogit suggest`, in a table that may hold their originals too."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy import ndarray

from textlogit.arrays.arrow import from_numpy, to_numpy
from textlogit.data.labels import label_separator, labels_in
from textlogit.data.roles import Roles
from textlogit.data.source import SourceTable
from textlogit.settings.params import Data
from textlogit.tables.cells import distinct_cells, has_content, text_column, without_nulls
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
    """Pair each suggested row with the row whose number it gives or, if rows have moved, the first with its text."""
    is_copy = is_suggested(source.table)
    originals = {copy: _numbered_row(source, copy) for copy in np.flatnonzero(is_copy).tolist()}
    if moved := [copy for copy, original in originals.items() if original is None]:
        by_text = _first_rows_like(source, moved, ~is_copy)
        originals |= {copy: by_text.get(_letters(source, copy)) for copy in moved}
    pairs = [(original, copy) for copy, original in originals.items() if original is not None]
    return Pairs(*np.array(pairs, np.int64).reshape(-1, 2).T)


def _numbered_row(source: SourceTable, copy: int) -> int | None:
    number = str(source.table[SUGGESTED_ROW][copy].as_py()).strip().removesuffix(".0")
    place = int(number) - 1 if number.isdecimal() and len(number) < 20 else -1
    is_other_row = 0 <= place < source.own_rows and place != copy
    return place if is_other_row and _letters(source, place) == _letters(source, copy) else None


def _first_rows_like(source: SourceTable, copies: list[int], is_eligible: ndarray) -> dict[str, int]:
    """Return rows that have the texts of some of these copies, by their `_letters`."""
    for name in source.roles.texts:
        cells = without_nulls(source.table[name])
        is_eligible = is_eligible & to_numpy(pc.is_in(cells, cells.take(from_numpy(np.array(copies)))))
    places = np.flatnonzero(is_eligible[: source.own_rows]).tolist()
    return {_letters(source, place): place for place in reversed(places)}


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
