"""From a table to the texts, labels, splits and groups that training needs."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from textlogit import limits
from textlogit.arrays.arrow import from_numpy, strings, to_numpy
from textlogit.data.labels import check_unjoined, label_key, labels_in, list_items, merge_spellings
from textlogit.data.roles import SPLITS, find_text_column, flags, infer_label_column, inference_note, named_column
from textlogit.data.source import read_source, table_reader
from textlogit.errors import InputError
from textlogit.settings.params import Data
from textlogit.tables.cells import checked_texts, has_content, whole, without_nulls
from textlogit.tables.names import listed, shown


@dataclass(frozen=True)
class Labelled:
    """The usable rows of a table. The arrays and `others` have one entry for each."""

    texts: pa.LargeStringArray
    y: NDArray[np.int32]  # Indices into `classes`.
    classes: list[str]
    rows: NDArray[np.int64]  # Where to find each row: the first under the header is 1, and blank lines count.
    split: NDArray[np.int8] | None  # Indices into SPLITS.
    groups: NDArray[np.int64] | None
    others: pa.Table  # The columns with no role.
    columns: dict[str, str | None]  # The column taken for "text", "label", "split" and "group".
    read: int  # Used and skipped rows together.
    skipped: list[int]
    notes: list[str]  # Lines to show to the user.


def read_labelled(path: str, data: Data = Data()) -> Labelled:  # noqa: B008
    """Read a table of labelled texts. Columns that are not given are found by name, or inferred."""
    notes: list[str] = []
    labelled = from_table(read_source(table_reader([path], data, notes.append)), str(path), data)
    labelled.notes[:0] = notes
    return labelled


def from_table(table: pa.Table, source: str, data: Data = Data()) -> Labelled:  # noqa: B008
    """Do what `read_labelled` does to a table in memory, of any column types. Messages call it `source`."""
    notes: list[str] = []
    if not len(table):
        raise InputError(f"{source} has no rows under its header; add labelled texts")
    given = {role: getattr(data, role) for role in ("text", "label", "split", "group")}
    columns = _find_columns(table, source, given, notes)
    for name in set(filter(None, columns.values())):
        table = table.set_column(table.column_names.index(name), name, checked_texts(table[name], name, source))

    y, classes = _classes(table, str(columns["label"]), has_content(table[columns["text"]]), data, source, notes)
    usable = y >= 0
    is_row = np.logical_or.reduce([to_numpy(column.is_valid()) for column in table.columns])
    rows, skipped = np.flatnonzero(usable) + 1, (np.flatnonzero(is_row & ~usable) + 1).tolist()
    if not len(rows):
        taken = listed([columns["text"], columns["label"]])
        raise InputError(f"{source} has no row with both a text and a label in the columns {taken}; fill them in")
    if skipped:
        plural = "s" * (len(skipped) > 1)
        notes.append(f"Skipped {len(skipped):,} row{plural} with no text or no label: row{plural} {listed(skipped)}.")
    if not usable.all():
        table = table.filter(from_numpy(usable))

    texts = table[columns["text"]]
    too_long = rows[to_numpy(pc.binary_length(texts)) > limits.MAX_TEXT_BYTES]
    if len(too_long):
        raise InputError(f"{source}, row {too_long[0]}: the text is over {limits.MAX_TEXT_BYTES >> 20} MB; shorten it")
    y = y[usable]
    if (alone := np.bincount(y) == 1).any():
        notes.append(
            f"Labels that stand in one row only: {listed([classes[at] for at in y[alone[y]]], 5)}, in row "
            f"{listed(rows[alone[y]].tolist(), 5)}. If that is a total, a second header or a typing error, correct it."
        )
    parts = _split(table, columns["split"], data.split is not None, rows, source, notes) if columns["split"] else None
    if parts is None:
        columns["split"] = None
    return Labelled(
        texts=whole(texts),
        y=y,
        classes=classes,
        rows=rows,
        split=parts,
        groups=number_groups(table[columns["group"]]) if columns["group"] else None,
        others=table.drop_columns([name for name in table.column_names if name in columns.values()]),
        columns=columns,
        read=len(rows) + len(skipped),
        skipped=skipped,
        notes=notes,
    )


def _find_columns(
    table: pa.Table, source: str, given: dict[str, str | None], notes: list[str]
) -> dict[str, str | None]:
    columns = {role: name and named_column(table, role, name, source) for role, name in given.items()}
    for role in ("text", "label", "split"):
        taken = [name for other, name in columns.items() if other != "group"]  # A group may have another role too.
        if not columns[role] and (name := named_column(table, role, None, source)) not in taken:
            columns[role] = name
    inferred = [role for role in ("text", "label") if not columns[role]]
    if "text" in inferred:
        columns["text"] = find_text_column(table, None, source, columns.values())
    if "label" in inferred:
        columns["label"] = infer_label_column(table, source, columns.values())
    if columns["text"] == columns["label"]:
        raise InputError(f"{source}: the text and the label cannot be the same column; correct {flags('label')}")
    notes += [inference_note(str(columns[role]), role) for role in inferred]
    return columns


def _encode(column: pa.ChunkedArray) -> tuple[NDArray[np.int32], pa.Array]:
    """Return each cell's index among the distinct values, and those values."""
    encoded = whole(without_nulls(column).dictionary_encode())
    return to_numpy(encoded.indices), encoded.dictionary


def _classes(
    table: pa.Table, name: str, has_text: NDArray[np.bool_], data: Data, source: str, notes: list[str]
) -> tuple[NDArray[np.int32], list[str]]:
    """Return each row's class, which is -1 for a row with no text or no label, and the classes."""
    y = np.full(len(table), -1, np.int32)
    if not (used := has_text & has_content(table[name])).any():
        return y, []
    codes, values = _encode(table[name] if used.all() else table[name].filter(from_numpy(used)))
    where, way_out = f"{source}: the column {shown(name)}", f"name the column of labels with {flags('label')}"
    # Counted in Arrow first, so that a column of ten million identifiers is refused at once.
    count = len(pc.unique(pc.utf8_lower(pc.utf8_trim_whitespace(values))))
    if count == len(codes) > 1:
        raise InputError(f"{where} has a different label in every row; {way_out}")
    if count > limits.MAX_CLASSES:
        raise InputError(f"{where} has {count:,} labels, more than {limits.MAX_CLASSES:,}; merge some, or {way_out}")

    cells = values.to_pylist()
    if data.label_separator is None:
        check_unjoined(cells, where)
    labels = [labels_in(cell, data.label_separator) for cell in cells]
    for at, own in enumerate(labels):
        if len(set(map(label_key, own))) > 1:
            row = np.flatnonzero(used)[np.argmax(codes == at)] + 1
            keep = "" if list_items(cells[at]) is None else ", or give --label-separator none to keep such cells whole"
            raise InputError(
                f"{where} has {len(own)} labels in row {row}, and a text can have only one; keep one{keep}"
            )
    uses = ((own[0], rows) for own, rows in zip(labels, np.bincount(codes).tolist(), strict=True) if own)
    names = merge_spellings(uses, notes.append)
    if len(names) == 1:
        raise InputError(f"{where} has only the label {listed(list(names.values()))}; add another, or {way_out}")
    index = {key: at for at, key in enumerate(names)}
    y[used] = np.array([index[label_key(own[0])] if own else -1 for own in labels], np.int32)[codes]
    return y, list(names.values())


def _split(
    table: pa.Table, name: str, given: bool, rows: NDArray[np.int64], source: str, notes: list[str]
) -> NDArray[np.int8] | None:
    codes, values = _encode(table[name])
    words = pc.utf8_lower(pc.utf8_trim_whitespace(values))
    matches = [to_numpy(pc.equal(words, word)) for word in strings(SPLITS)]
    split = np.select(matches, [0, 1, 2], -1).astype(np.int8)[codes]
    if split.min() < 0:
        i = int(split.argmin())
        problem = f"row {rows[i]} has {shown(values[codes[i]].as_py())}, not train, validation or test"
        if given:
            raise InputError(f"{source}: in the split column {shown(name)}, {problem}; correct that cell")
        notes.append(f"Did not split by the column {shown(name)}: {problem}.")
        return None
    counts = np.bincount(split, minlength=len(SPLITS))
    if not counts[0]:
        raise InputError(f"{source}: the split column {shown(name)} has no train row; mark some, or remove the column")
    sizes = ", ".join(f"{count:,} {word}" for word, count in zip(SPLITS, counts, strict=True))
    notes.append(f"Split as the column {shown(name)} says: {sizes}.")
    return split


def number_groups(column: pa.ChunkedArray) -> NDArray[np.int64]:
    """Number the groups from 0, without gaps. A row with an empty cell is a group of its own."""
    known = has_content(column)
    groups = np.empty(len(column), np.int64)
    count = 0
    if known.any():
        groups[known], values = _encode(pc.utf8_trim_whitespace(column.filter(from_numpy(known))))
        count = len(values)
    groups[~known] = count + np.arange(len(column) - known.sum())
    return groups
