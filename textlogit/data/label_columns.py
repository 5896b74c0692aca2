"""From a table's label column, or its yes/no columns, to `Targets`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy import ndarray

from textlogit import limits
from textlogit.arrays.arrow import Column
from textlogit.arrays.ragged import offsets_of
from textlogit.data.labels import (
    KEEP_WHOLE,
    NO,
    YES,
    check_unjoined,
    label_key,
    label_separator,
    labels_in,
    merge_spellings,
)
from textlogit.data.roles import flags
from textlogit.data.targets import Targets
from textlogit.errors import InputError, TooFewLabelsError
from textlogit.messages import Tell, counted, listed, shown
from textlogit.settings.params import Data
from textlogit.tables.cells import distinct_cells

_FIRST_LABELS = 50  # So many rows may well have a class each. More are a column of identifiers.


@dataclass(frozen=True)
class ReadLabels:
    targets: Targets  # Of the labelled rows alone
    is_labelled: ndarray


def read_labels(table: pa.Table, rows: ndarray, own: int, source: str, data: Data, tell: Tell) -> ReadLabels:
    """`table` holds the label columns alone, as text, and `rows` are its rows' numbers.

    The rows after the first `own` come from held-out files, and have no say in how the labels are read.
    """
    if table.num_columns > 1:
        targets, is_empty = yes_or_no_columns(table, rows, source)
    else:
        where = f"{source}: the column {shown(table.column_names[0])}"
        targets = listed_labels(table.column(0), own, where, data, tell)
        if len(targets.classes):
            rows_with_one = len(targets.labels) if targets.labels_per_row().max() == 1 else None
            _check_count(len(targets.classes), rows_with_one, where, targets.classes)
        is_empty, has_several = targets.labels_per_row() == 0, targets.labels_per_row() > 1
        if not has_several[:own].any() and data.empty_labels != "none":
            if has_several.any():
                raise InputError(
                    f"the held-out row {rows[has_several.argmax()]} has several labels, and no row of {source} has; "
                    "keep one, or give --empty-labels none to train for several labels a row"
                )
            return ReadLabels(Targets(targets.classes, targets.labels), ~is_empty)
    parts = [(is_empty[:own], source), (is_empty[own:], f"the held-out files of {source}")]
    is_labelled = np.concatenate([labelled_rows(*part, data) for part in parts])
    counts = targets.labels_per_row()[:own][is_labelled[:own]]
    tell(f"A row may have several labels; it has {counts.sum() / max(len(counts), 1):.1f} on average.")
    if without := int(np.count_nonzero(counts == 0)):
        way_out = (
            "; --empty-labels unlabelled takes an empty cell as not yet labelled" if is_empty[is_labelled].any() else ""
        )
        tell(f"Training on {counted(without, 'row')} with none of the labels{way_out}.")
    return ReadLabels(targets.take(np.flatnonzero(is_labelled)), is_labelled)


def labelled_rows(is_empty: ndarray, source: str, data: Data) -> ndarray:
    """Tell which rows count, where a row may have several labels, and so also none."""
    if data.empty_labels is None and 2 * is_empty.sum() > len(is_empty):
        raise InputError(
            f"{source}: {is_empty.sum():,} of {len(is_empty):,} rows have no label. If none of the labels applies to "
            "them, give --empty-labels none; if nobody has labelled them yet, give --empty-labels unlabelled "
            "(in params.yaml, data.empty_labels)"
        )
    return ~is_empty if data.empty_labels == "unlabelled" else np.ones(len(is_empty), bool)


def listed_labels(column: Column, own_rows: int, where: str, data: Data, tell: Tell) -> Targets:
    """Return the labels that each cell lists, be they none, one or several."""
    codes, values = distinct_cells(column)
    separator = label_separator(data.label_separator)
    some_cells = values[: limits.MAX_CLASSES].to_pylist()
    if separator is None:
        check_unjoined(some_cells, where)
    if all(len(labels_in(cell, separator)) <= 1 for cell in some_cells):
        # Counted in Arrow, so that a column of ten million identifiers is refused at once.
        keys = pc.unique(pc.utf8_lower(pc.utf8_trim_whitespace(values)))
        is_plain = separator in (None, *KEEP_WHOLE) and not any(cell.startswith(tuple("[{(")) for cell in some_cells)
        if is_plain and len(keys) > limits.MAX_CLASSES + 1:  # One of them may be the empty cell.
            _check_count(len(keys), len(codes), where)
    by_cell = [labels_in(cell, separator) for cell in values.to_pylist()]
    if separator not in KEEP_WHOLE and _are_indicators(by_cell):
        tell("The lists of 0 and 1 say yes or no for each label, so the labels are their places, counted from 0.")
        by_cell = [[str(at) for at, item in enumerate(own) if label_key(item) in YES] for own in by_cell]
    uses = np.bincount(codes[:own_rows], minlength=len(by_cell)).tolist()
    names = merge_spellings(((label, rows) for own, rows in zip(by_cell, uses, strict=True) for label in own), tell)
    by_key = {key: at for at, key in enumerate(names)}
    by_spelling = {label: by_key[label_key(label)] for label in set().union(*by_cell)}
    numbers = [sorted({by_spelling[label] for label in own}) for own in by_cell]
    labels = np.array([number for own in numbers for number in own], np.int32)
    classes = np.array(list(names.values()), object)
    return Targets(classes, labels, offsets_of(np.array(list(map(len, numbers)), np.int64))).take(codes)


def _are_indicators(by_cell: list[list[str]]) -> bool:
    """Tell whether the lists are the rows of a matrix of 0 and 1, as [1, 0, 1] and [0, 1, 0] are."""
    lengths = set(map(len, by_cell)) - {0}
    if len(lengths) != 1 or lengths == {1}:
        return False
    return set(map(label_key, set().union(*by_cell))) <= {"0", "1", "false", "true"}


def _check_count(count: int, rows: int | None, where: str, classes: Sequence[str] | ndarray = ()) -> None:
    way_out = f"name the column of labels with {flags('label')}"
    if count == rows and count > 1:
        error = TooFewLabelsError if count <= _FIRST_LABELS else InputError
        raise error(f"{where} has a different label in every row; {way_out}")
    if count > limits.MAX_CLASSES:
        raise InputError(f"{where} has {count:,} labels, more than {limits.MAX_CLASSES:,}; merge some, or {way_out}")
    if count == 1:
        raise TooFewLabelsError(f"{where} has only the label {shown(classes[0])}; add rows with another, or {way_out}")


def yes_or_no_columns(table: pa.Table, rows: ndarray, source: str) -> tuple[Targets, ndarray]:
    """Return each column as a label, and which rows are blank in all of them."""
    if table.num_columns > limits.MAX_CLASSES:
        raise InputError(f"{source}: there are {table.num_columns:,} label columns, more than {limits.MAX_CLASSES:,}")
    has_label, is_empty = np.zeros((table.num_columns, len(table)), bool), np.ones(len(table), bool)
    for at, name in enumerate(table.column_names):
        codes, values = distinct_cells(table[name])
        keys = []
        for code, value in enumerate(values):
            keys.append(label_key(value.as_py()))
            if keys[-1] not in ("", *YES, *NO):
                raise InputError(
                    f"{source}, row {rows[np.argmax(codes == code)]}: the column {shown(name)} has "
                    f"{shown(value.as_py())}. With several label columns, each says yes ({listed(YES[:3])}) or no "
                    f"({listed(NO[:3])}, or empty); correct that cell, or give one column of labels"
                )
        has_label[at] = np.isin(keys, YES)[codes]
        is_empty &= (np.array(keys) == "")[codes]
    return Targets.from_indicator(np.array(table.column_names, object), has_label.T), is_empty
