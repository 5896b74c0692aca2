"""Reading the table to train on: its files, any held-out files, and what their names and metadata say."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import accumulate
from pathlib import Path

import numpy as np
import pyarrow as pa

from textlogit.arrays.arrow import TEXT, from_numpy, strings
from textlogit.corpora.load import is_description, load_corpus
from textlogit.data.class_names import with_class_names
from textlogit.data.examples import PARTS
from textlogit.data.roles import Roles, find_roles, matching_column
from textlogit.errors import InputError
from textlogit.messages import Tell, counted, ignore, listed, shown
from textlogit.settings.params import Data, as_tuple
from textlogit.tables.cells import checked_texts
from textlogit.tables.folders import WORKBOOKS, TableFile
from textlogit.tables.names import SUGGESTED_ROW, fold
from textlogit.tables.read import TableReader
from textlogit.tables.source import ReadOptions, suffix_of
from textlogit.tables.suggestions import has_suggestions

_PART_WORDS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_LISTED_FILES = 5


@dataclass(frozen=True)
class SourceTable:
    """A table whose columns have been given their roles. Those that have one are text."""

    table: pa.Table
    roles: Roles
    name: str  # As messages call it
    own_rows: int  # The rows after these come from the validation file and the test file.
    validation_rows: int = 0


def read_source(
    data: Data, tell: Tell = ignore, give_roles: Callable[[pa.Table, str, Data, Tell], SourceTable] | None = None
) -> SourceTable:
    """`give_roles` takes the place of `with_roles`."""
    paths = as_tuple(data.source)
    if len(paths) == 1 and is_description(paths[0]):
        table, name = load_corpus(paths[0]), paths[0]
        if "sentence" in table.column_names:  # The phrases of one sentence overlap.
            data = replace(data, group=data.group or "sentence")
    else:
        reader = TableReader(paths, reading_options(data), tell)
        table, name = whole_table(reader), str(reader)
    if data.validation and data.test and Path(data.validation).resolve() == Path(data.test).resolve():
        raise InputError(f"{data.test} is both the validation and the test file, so its score would flatter; give one")
    source = (give_roles or with_roles)(table, name, data, tell)
    for part, path in (("validation", data.validation), ("test", data.test)):
        if path is not None:
            source = _with_held_out(source, part, path, data, tell)
    return source


def with_roles(table: pa.Table, name: str, data: Data, tell: Tell = ignore) -> SourceTable:
    """Find the columns of a table in memory, which may have any types."""
    if not len(table):
        raise InputError(f"{name} has no rows under its header; add labelled texts")
    roles = find_roles(table, name, data, tell)
    for column in roles.names:
        table = table.set_column(table.column_names.index(column), column, checked_texts(table[column], column, name))
    return SourceTable(table.replace_schema_metadata(), roles, name, len(table))


def reading_options(data: Data) -> ReadOptions:
    given = (data.text, data.category, data.label, data.split, data.group, data.weight)
    names = tuple(name for own in given for name in as_tuple(own))
    return ReadOptions(data.encoding, data.separator, data.quote, data.sheet, names, to_train=True)


def _with_held_out(source: SourceTable, part: str, path: str, data: Data, tell: Tell) -> SourceTable:
    """Add the rows of a validation or test file, whose columns are matched by name."""
    roles, first_row = source.roles, len(source.table) + 1
    needed = (*roles.texts, *roles.categories, *roles.labels)
    sheet = data.sheet if suffix_of(path) in WORKBOOKS else None
    reader = TableReader([path], replace(reading_options(data), sheet=sheet, expected=needed), tell)
    own = TableReader(as_tuple(data.source)).files if not is_description(source.name) else []
    if {file.path.resolve() for file in own} & {file.path.resolve() for file in reader.files}:
        raise InputError(f"the {part} file {path} is among the files to train on, so its score would mean nothing")
    table, columns = whole_table(reader), []
    for item in source.table.schema:
        name = matching_column(table, "column", item.name, path) if item.name in roles.names else None
        if name is None and item.name in needed:
            found = listed(table.column_names)
            raise InputError(f"the {part} file {path} has no column {shown(item.name)} (found: {found}); add it")
        is_read = name is not None and item.name != roles.split and item.type == TEXT
        columns.append(checked_texts(table[name], str(name), path) if is_read else pa.nulls(len(table), item.type))
    tell(f"The {part} rows are those of {path}, numbered from {first_row:,} on.")
    joined = pa.concat_tables([source.table, pa.Table.from_arrays(columns, schema=source.table.schema)])
    return replace(source, table=joined, validation_rows=len(table) if part == "validation" else source.validation_rows)


def whole_table(reader: TableReader) -> pa.Table:
    """Return all rows. Files that are named for the parts give a `split` column, and class numbers become names."""
    # File by file, since each may number the classes in its own way.
    table, rows = reader.whole(partial(with_class_names, tell=cache(reader.tell)))
    if len(rows) > 1:
        firsts = accumulate(rows, initial=1)
        starts = [f"{shown(file.name)} from row {first:,}" for file, first in zip(reader.files, firsts, strict=False)]
        more = f" and {len(rows) - _LISTED_FILES:,} more" if len(rows) > _LISTED_FILES else ""
        reader.tell(f"Read {counted(len(rows), 'file')} as one table: {', '.join(starts[:_LISTED_FILES])}{more}.")
    parts = list(map(_part_named_by, reader.files))
    if "train" in parts and {"validation", "test"} & set(parts) and not _has_split_column(table):
        reader.tell("The files' names give the column 'split'; a file that names no part is train.")
        numbers = np.repeat([PARTS.index(part or "train") for part in parts], rows)
        table = table.select([name for name in table.column_names if name != "split"])
        table = table.append_column("split", strings(PARTS).take(from_numpy(numbers)))
    return table


def _has_split_column(table: pa.Table) -> bool:
    """One that only suggested rows have is a copy of what the files' names gave."""
    columns = [table[name] for name in table.column_names if fold(name) == "split"]
    if has_suggestions(table):
        is_own = table[SUGGESTED_ROW].is_null()
        return any(len(column.filter(is_own).drop_null()) for column in columns)
    return bool(columns)


def _part_named_by(file: TableFile) -> str | None:
    """Return the part that a file's own name gives, as train-00000-of-00002.parquet does, or else its folder's."""
    for name in reversed(file.name.split("/")):
        if len(parts := {_PART_WORDS.get(word) for word in re.findall("[a-z]+", name.lower())} - {None}) == 1:
            return parts.pop()
    return None
