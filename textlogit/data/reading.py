"""From a table whose columns have their roles to `Examples`."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy import ndarray

from textlogit.arrays.arrow import Column, from_numpy, strings, to_numpy
from textlogit.data.examples import (
    MANY_UNLABELLED,
    PARTS,
    TEST,
    TRAIN,
    VALIDATION,
    Examples,
    Origin,
    Unlabelled,
    labelled_groups_first,
)
from textlogit.data.inputs import Columns, Inputs
from textlogit.data.label_columns import read_labels
from textlogit.data.labels import KEEP_WHOLE, label_separator
from textlogit.data.source import SourceTable, read_source
from textlogit.data.suggested import has_label, repeated_rows, suggested_among
from textlogit.data.table_inputs import inputs_of
from textlogit.data.targets import Targets
from textlogit.errors import InputError, TooFewLabelsError
from textlogit.messages import Tell, counted, ignore, listed, shown
from textlogit.settings.params import Data
from textlogit.tables.cells import distinct_cells, has_content
from textlogit.tables.names import SUGGEST_COLUMNS, is_made_up


def read_examples(data: Data, tell: Tell = ignore) -> Examples:
    """Read the table that the settings name. Columns that they do not give are found by name, or inferred."""
    examples = examples_in(read_source(data, tell), data, tell)
    pa.default_memory_pool().release_unused()  # Arrow would keep what parsing took, though NumPy cannot use it.
    return examples


def examples_in(source: SourceTable, data: Data, tell: Tell = ignore) -> Examples:
    roles, notes = source.roles, list[str]()
    is_row = _is_row(source, data)
    has_text = is_row & rows_with_text(source)
    weights = _weights(source) if roles.weight else None
    candidates = np.flatnonzero(has_text if weights is None else has_text & (weights != 0))
    if zeros := int(has_text.sum()) - len(candidates):
        notes.append(f"Skipped {counted(zeros, 'row')} of weight 0.")
    if own := int(np.searchsorted(candidates, source.own_rows)):
        cells = _taken(source.table.select(roles.labels), candidates)
        labels = read_labels(cells, candidates + 1, own, source.name, data, notes.append)
    elif zeros:
        raise InputError(f"{source.name}: every weight in the column {shown(str(roles.weight))} is 0; correct them")
    if not own or not len(labels.targets.labels):
        taken = listed([*roles.texts, *roles.labels])
        raise TooFewLabelsError(
            f"{source.name} has no row with both a text and a label in the columns {taken}; fill them in"
        )
    places, is_skipped = candidates[labels.is_labelled], is_row & ~has_text
    is_skipped[candidates[~labels.is_labelled]] = True
    unlabelled = _not_held_out(source, candidates[~labels.is_labelled])
    if len(unlabelled) >= MANY_UNLABELLED:
        is_skipped[unlabelled] = False
        notes.append(f"{len(unlabelled):,} rows have no label. No score counts them.")
    if skipped := (np.flatnonzero(is_skipped) + 1).tolist():
        plural = "s" * (len(skipped) > 1)
        notes.append(f"Skipped {len(skipped):,} row{plural} with no text or no label: row{plural} {listed(skipped)}.")

    table, rows = _taken(source.table, places), places + 1
    _note_lone_labels(labels.targets, rows, notes)
    split, split_column = _given_split(source, table, rows, data, notes)
    targets, test_only = _test_only_classes_last(labels.targets, split, source.name, notes)
    is_nameless = Columns(roles.texts, roles.categories).is_one_text and is_made_up(roles.texts[0])
    origin = Origin(
        name=source.name,
        columns=Columns() if is_nameless else Columns(roles.texts, roles.categories),
        group_column=roles.group,
        label_separator=None if data.label_separator in KEEP_WHOLE else label_separator(data.label_separator),
        skipped=int(is_row.sum()) - len(rows),
        test_only_classes=test_only,
        lacks_test=data.validation is not None and data.test is None and split_column is None,
        suggested_rows=suggested_among(table, rows),
    )
    groups, other_groups = _groups(source, places, unlabelled)
    tell(f"Read {is_row.sum():,} rows with {len(targets.classes):,} labels from {source.name}.")
    for note in notes:
        tell(note)
    return Examples(
        inputs=_inputs_at(source, table, rows),
        targets=targets,
        weights=None if weights is None else _checked_weights(weights[places], places, source),
        groups=groups,
        given_split=split,
        table_rows=rows,
        others=_others(table, replace(roles, split=split_column).names),
        origin=origin,
        unlabelled=_unlabelled_at(source, unlabelled, other_groups) if len(unlabelled) else None,
    )


def unlabelled_in(source: SourceTable, data: Data) -> Unlabelled:
    """Return the unlabelled rows alone, which a table has even if `examples_in` finds too few labels in it."""
    is_used = _is_row(source, data) & rows_with_text(source) & ~has_label(source.table, source.roles, data)
    if source.roles.weight:
        is_used &= _weights(source) != 0
    return _unlabelled_at(source, _not_held_out(source, np.flatnonzero(is_used)), None)


def rows_with_text(source: SourceTable) -> ndarray:
    return np.logical_or.reduce([has_content(source.table[name]) for name in source.roles.texts])


def _others(table: pa.Table, used: tuple[str, ...]) -> pa.Table:
    return table.drop_columns([name for name in table.column_names if name in (*used, *SUGGEST_COLUMNS)])


def _inputs_at(source: SourceTable, table: pa.Table, rows: ndarray) -> Inputs:
    texts, categories = ([table[name] for name in own] for own in (source.roles.texts, source.roles.categories))
    return inputs_of(texts, categories, source.name, rows)


def _not_held_out(source: SourceTable, places: ndarray) -> ndarray:
    """Leave out the rows of held-out files, and those that the split column marks as validation or test."""
    places = places[places < source.own_rows]
    if source.roles.split is None or not len(places):
        return places
    parts = parts_in(_taken(source.table.select([source.roles.split]), places).column(0))
    return places[~np.isin(parts, (VALIDATION, TEST))]


def _unlabelled_at(source: SourceTable, places: ndarray, groups: ndarray | None) -> Unlabelled:
    return Unlabelled(inputs_in(source, places), places + 1, groups)


def inputs_in(source: SourceTable, places: ndarray) -> Inputs:
    """`places` are in rising order."""
    table = _taken(source.table.select([*source.roles.texts, *source.roles.categories]), places)
    return _inputs_at(source, table, places + 1)


def _groups(source: SourceTable, labelled: ndarray, unlabelled: ndarray) -> tuple[ndarray | None, ndarray | None]:
    """Number the groups of both kinds of rows. Those without a labelled row come last."""
    if source.roles.group is None:
        return None, None
    used = np.union1d(labelled, unlabelled) if len(unlabelled) else labelled
    groups = number_groups(_taken(source.table.select([source.roles.group]), used).column(0))
    return labelled_groups_first(groups, np.searchsorted(used, labelled), np.searchsorted(used, unlabelled))


def _is_row(source: SourceTable, data: Data) -> ndarray:
    """Tell which rows count. A blank line, which is all nulls, only takes a number, and so does a repeated row."""
    is_row = np.logical_or.reduce([to_numpy(column.is_valid()) for column in source.table.columns])
    if data.first_rows is not None:
        is_row[data.first_rows : source.own_rows] = False
    is_row[repeated_rows(source, data)] = False
    return is_row


def _taken(table: pa.Table, places: ndarray) -> pa.Table:
    if len(places) == len(table):
        return table
    is_taken = np.zeros(len(table), bool)
    is_taken[places] = True
    return table.filter(from_numpy(is_taken))


def _weights(source: SourceTable) -> ndarray:
    """Return each row's weight, which is NaN where the cell is no number, and in held-out files."""
    codes, values = distinct_cells(source.table[source.roles.weight])
    weights = np.array(list(map(_number, values.to_pylist())), np.float64)[codes]
    weights[source.own_rows :] = np.nan
    return weights


def _checked_weights(weights: ndarray, places: ndarray, source: SourceTable) -> ndarray:
    """Take the weights of the rows that are used. A row that is skipped needs none."""
    name, is_own = str(source.roles.weight), places < source.own_rows
    if (is_bad := is_own & ~(np.isfinite(weights) & (weights > 0))).any():
        place = int(places[is_bad.argmax()])
        raise InputError(
            f"{source.name}, row {place + 1}: the weight in the column {shown(name)} is "
            f"{shown(source.table[name][place].as_py() or '')}; give a number from 0 up, with a decimal point"
        )
    # Held-out rows get the mean weight, since the refit learns from validation rows.
    return np.where(is_own, weights, weights[is_own].mean())


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan


def _note_lone_labels(targets: Targets, rows: ndarray, notes: list[str]) -> None:
    if (is_lone := (targets.rows_per_class() == 1)[targets.labels]).any():
        names, places = targets.classes[targets.labels[is_lone]].tolist(), rows[targets.rows_of_labels()[is_lone]]
        notes.append(
            f"Labels that stand in one row only: {listed(names, 5)}, in row {listed(places.tolist(), 5)}. "
            "If that is a total, a second header or a typing error, correct it."
        )


def _given_split(
    source: SourceTable, table: pa.Table, rows: ndarray, data: Data, notes: list[str]
) -> tuple[ndarray | None, str | None]:
    """Return the parts that the split column and the held-out files give, and that column if it was obeyed."""
    own, name = int(np.searchsorted(rows, source.own_rows, "right")), source.roles.split
    if not own:
        raise TooFewLabelsError(f"{source.name} has no row with both a text and a label; fill them in")
    by_column = _split_by_column(table[name][:own], name, rows, source.name, data, notes) if name else None
    if data.validation is None and data.test is None:
        return by_column, None if by_column is None else name
    split = np.where(rows > source.own_rows + source.validation_rows, TEST, VALIDATION).astype(np.int8)
    split[:own] = TRAIN if by_column is None else by_column
    for part, path in ((VALIDATION, data.validation), (TEST, data.test)):
        if path is not None and (split[:own] == part).any():
            raise InputError(
                f"the column {shown(str(name))} of {source.name} marks {PARTS[part]} rows, and {path} is given as the "
                f"{PARTS[part]} file too; use only one of them"
            )
        if path is not None and not (split == part).any():
            raise InputError(f"the {PARTS[part]} file {path} has no row with both a text and a label; fill them in")
    return split, None if by_column is None else name


def _split_by_column(
    column: Column, name: str, rows: ndarray, source: str, data: Data, notes: list[str]
) -> ndarray | None:
    split = parts_in(column)
    if split.min() < 0:
        at = int(split.argmin())
        problem = f"row {rows[at]} has {shown(column[at].as_py() or '')}, not train, validation or test"
        if data.split is not None:
            raise InputError(f"{source}: in the split column {shown(name)}, {problem}; correct that cell")
        notes.append(f"Did not split by the column {shown(name)}: {problem}.")
        return None
    counts = np.bincount(split, minlength=len(PARTS))
    if not counts[TRAIN]:
        raise TooFewLabelsError(
            f"{source}: the split column {shown(name)} has no train row; mark some, or remove the column"
        )
    sizes = ", ".join(f"{count:,} {word}" for word, count in zip(PARTS, counts, strict=True))
    notes.append(f"Split as the column {shown(name)} says: {sizes}.")
    return split


def parts_in(column: Column) -> ndarray:
    """Return the part that each cell names, or -1."""
    codes, values = distinct_cells(column)
    words = pc.utf8_lower(pc.utf8_trim_whitespace(values))
    matches = [to_numpy(pc.equal(words, word)) for word in strings(PARTS)]
    return np.select(matches, [TRAIN, VALIDATION, TEST], -1).astype(np.int8)[codes]


def _test_only_classes_last(
    targets: Targets, split: ndarray | None, source: str, notes: list[str]
) -> tuple[Targets, int]:
    """Move the labels that only test rows have to the end of the classes, so that the model can leave them out."""
    if split is None:
        return targets, 0
    uses, test_uses = targets.rows_per_class(), targets.take(np.flatnonzero(split == TEST)).rows_per_class()
    if not (is_test_only := (uses > 0) & (uses == test_uses)).any():
        return targets, 0
    names, others = targets.classes[is_test_only].tolist(), targets.classes[~is_test_only].tolist()
    if len(others) < 2:
        raise TooFewLabelsError(
            f"{source}: the rows to train on have only the label {listed(others)}; add rows with another"
        )
    notes.append(
        f"Training never sees {counted(len(names), 'label')} of the test rows: {listed(names, 5)}. "
        f"That counts as {counted(int(uses[is_test_only].sum()), 'error')}."
    )
    order = np.argsort(is_test_only, kind="stable")
    renumbered = np.argsort(order).astype(np.int32)[targets.labels]
    return replace(targets, classes=targets.classes[order], labels=renumbered), len(names)


def number_groups(column: Column) -> ndarray:
    """Number the groups from 0, without gaps. A row with an empty cell is a group of its own."""
    known = has_content(column)
    groups = np.empty(len(column), np.int64)
    count = 0
    if known.any():
        groups[known], values = distinct_cells(pc.utf8_trim_whitespace(column.filter(from_numpy(known))))
        count = len(values)
    groups[~known] = count + np.arange(len(column) - known.sum())
    return groups
