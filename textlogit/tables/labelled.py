"""From a table to the texts, labels, splits and groups that training needs."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from textlogit.common import limits
from textlogit.common.errors import InputError
from textlogit.tables.arrow import EMPTY, from_numpy, strings, to_numpy
from textlogit.tables.cells import NUMBER, notes_of, text_table
from textlogit.tables.columns import SPLITS, find_text_column, flags, infer_label_column, inference_note, named_column
from textlogit.tables.names import listed, shown
from textlogit.tables.read import read_table
from textlogit.tables.source import describe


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


def read_labelled(
    path: str | Path,
    *,
    text: str | None = None,
    label: str | None = None,
    split: str | None = None,
    group: str | None = None,
    encoding: str | None = None,
) -> Labelled:
    """Read a table of labelled texts. Columns that are not given are found by name, or inferred."""
    table = read_table(path, encoding, (text, label, split, group), labelled=True)
    return from_table(table, path, text=text, label=label, split=split, group=group)


def from_table(
    table: pa.Table,
    source: str | Path,
    *,
    text: str | None = None,
    label: str | None = None,
    split: str | None = None,
    group: str | None = None,
) -> Labelled:
    """Do what `read_labelled` does to a table in memory, of any column types. Messages call it `source`."""
    source, notes, table = describe(source), notes_of(table), text_table(table)
    if not len(table):
        raise InputError(f"{source} has no rows under its header; add labelled texts")
    columns = _find_columns(table, source, {"text": text, "label": label, "split": split, "group": group}, notes)

    usable = _has_content(table[columns["text"]]) & _has_content(table[columns["label"]])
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
    y, classes = _classes(table, str(columns["label"]), source, notes)
    if (alone := np.bincount(y) == 1).any():
        notes.append(
            f"Labels that stand in one row only: {listed([classes[at] for at in y[alone[y]]], 5)}, in row "
            f"{listed(rows[alone[y]].tolist(), 5)}. If that is a total, a second header or a typing error, correct it."
        )
    parts = _split(table, columns["split"], split is not None, rows, source, notes) if columns["split"] else None
    if parts is None:
        columns["split"] = None
    return Labelled(
        texts=texts.combine_chunks(),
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


def _has_content(column: pa.ChunkedArray) -> NDArray[np.bool_]:
    cells = _filled(column)
    return to_numpy(pc.and_not(pc.not_equal(cells, EMPTY), pc.utf8_is_space(cells)))


def _filled(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.coalesce(column, EMPTY) if column.null_count else column


def _encode(column: pa.ChunkedArray) -> tuple[NDArray[np.int32], pa.Array]:
    """Return each cell's index among the distinct values, and those values."""
    encoded = _filled(column).dictionary_encode().combine_chunks()
    return to_numpy(encoded.indices), encoded.dictionary


def _classes(table: pa.Table, name: str, source: str, notes: list[str]) -> tuple[NDArray[np.int32], list[str]]:
    codes, values = _encode(table[name])
    where, way_out = f"{source}: the column {shown(name)}", f"name the column of labels with {flags('label')}"
    # Counted in Arrow first, so that a column of ten million identifiers is refused at once.
    count = len(pc.unique(pc.utf8_lower(pc.utf8_trim_whitespace(values))))
    if count == len(codes) > 1:
        raise InputError(f"{where} has a different label in every row; {way_out}")
    if count > limits.MAX_CLASSES:
        raise InputError(f"{where} has {count:,} labels, more than {limits.MAX_CLASSES:,}; merge some, or {way_out}")

    labels = values.to_pylist()
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for label, rows in zip(labels, np.bincount(codes), strict=True):
        spellings[_label_key(label)][label] = rows
    chosen = {key: max(sorted(seen), key=seen.__getitem__).strip() for key, seen in spellings.items()}
    classes = sorted(chosen.values(), key=_label_order)
    if len(classes) == 1:
        raise InputError(f"{where} has only the label {shown(classes[0])}; add rows with another, or {way_out}")
    merged = [f"{listed(sorted(seen), 4)} as {shown(chosen[key])}" for key, seen in spellings.items() if len(seen) > 1]
    if merged:
        more = f"; and {len(merged) - 5} more" if len(merged) > 5 else ""
        notes.append(f"Merged labels that differ only in case or outer spaces: {'; '.join(merged[:5])}{more}.")
    index = {label: i for i, label in enumerate(classes)}
    return np.array([index[chosen[_label_key(label)]] for label in labels], np.int32)[codes], classes


def _label_key(label: str) -> str:
    # An accent may be one character with its letter, or a second one; no reader can see which.
    return unicodedata.normalize("NFC", label.strip().lower())


def _label_order(label: str) -> tuple[float, str]:
    return float(label.replace(",", ".")) if re.fullmatch(NUMBER, label) else np.inf, label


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
    known = _has_content(column)
    groups = np.empty(len(column), np.int64)
    count = 0
    if known.any():
        groups[known], values = _encode(pc.utf8_trim_whitespace(column.filter(from_numpy(known))))
        count = len(values)
    groups[~known] = count + np.arange(len(column) - known.sum())
    return groups
