"""Some rows of a table, with all that is needed to write them back as they were."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy import ndarray

from textlogit.arrays.arrow import EMPTY, TEXT, Column, from_numpy, strings, to_numpy
from textlogit.tables.cells import as_json, python_values, text_column, whole


@dataclass(frozen=True)
class Origin:
    """Where a batch's rows stand, for messages."""

    file: str
    numbers: ndarray


@dataclass(frozen=True)
class Batch:
    """Rows of Parquet, with their types, or of a text file, as text.

    Formats whose cells do not fit Arrow's columns have subclasses. Their `table` holds the cells as text.
    """

    table: pa.Table
    added: dict[str, Column] = field(default_factory=dict, kw_only=True)  # Columns to write after the table's own
    origin: Origin | None = field(default=None, kw_only=True)  # As read from a text file
    separator: str | None = field(default=None, kw_only=True)  # That of a delimited file
    in_array: bool = field(default=False, kw_only=True)  # Whether the rows are the items of a JSON array

    def __len__(self) -> int:
        return self.table.num_rows

    def slice(self, start: int, size: int) -> Self:
        return replace(self, table=self.table.slice(start, size), origin=None)

    def filter(self, is_kept: ndarray) -> Self:
        return replace(self, table=self.table.filter(from_numpy(is_kept)), origin=None)

    def renamed(self, names: dict[str, str]) -> Self:
        return replace(self, table=self.table.rename_columns(names))

    def with_column(self, name: str, texts: Column) -> Self:
        """Return the batch with a further column of its own, of text."""
        return replace(self, table=self.table.append_column(name, texts))

    def column(self, name: str) -> Column:
        """Return a column of `table`. One that these rows lack, as JSON records may, is all nulls."""
        return self.table[name] if name in self.table.column_names else pa.nulls(len(self), TEXT)

    def typed(self) -> pa.Table:
        """Return the columns in the types that keep their values best."""
        return self.table

    def typed_as(self, schema: pa.Schema) -> list[Column]:
        """Return the columns in the types of the whole table, which may be wider than those of these rows."""
        typed = Batch(self.typed())
        return [
            text_column(self.column(item.name)) if item.type == TEXT else _cast(typed.column(item.name), item.type)
            for item in schema
        ]

    def values(self, name: str) -> Sequence[Any]:
        """Return a column's cells as Python values."""
        return python_values(self.column(name))

    def records(self) -> pa.LargeStringArray:
        """Return each row as a JSON object."""
        import pyarrow.compute as pc

        members = json_members({name: self.values(name) for name in self.table.column_names})
        opening, closing = strings(["{", "}"])
        return pc.binary_join_element_wise(opening, members, closing, EMPTY)


def _cast(column: Column, kind: pa.DataType) -> Column:
    return pa.nulls(len(column), kind) if column.null_count == len(column) else column.cast(kind)


def json_members(columns: Mapping[str, Sequence[Any] | Column]) -> pa.LargeStringArray:
    """Return `"name": value, "name": value` for each row."""
    import pyarrow.compute as pc

    colon, comma = strings([": ", ", "])
    members = (
        pc.binary_join_element_wise(strings([as_json(name)])[0], _json_values(values), colon)
        for name, values in columns.items()
    )
    return pc.binary_join_element_wise(*members, comma)


def _json_values(values: Sequence[Any] | Column) -> pa.LargeStringArray:
    """Return `as_json` of each value. Labels and probabilities, which every predicted row has, take no Python loop."""
    import pyarrow.compute as pc

    if not isinstance(values, pa.Array | pa.ChunkedArray):
        return strings(map(as_json, values))
    column = whole(values)
    if column.type == TEXT:
        return _json_of_distinct(column)
    if not pa.types.is_floating(column.type) or column.null_count:
        return strings(map(as_json, python_values(column)))
    numbers = to_numpy(column)
    is_spelt_otherwise = from_numpy(~((np.abs(numbers) > 2e-4) & (np.abs(numbers) < 1)))  # By Arrow than by Python
    return pc.replace_with_mask(
        column.cast(TEXT), is_spelt_otherwise, _json_of_distinct(column.filter(is_spelt_otherwise))
    )


def _json_of_distinct(column: pa.Array) -> pa.LargeStringArray:
    encoded = column.dictionary_encode(null_encoding="encode")
    return strings(map(as_json, python_values(encoded.dictionary))).take(encoded.indices)


def joined_records(records: pa.LargeStringArray, members: pa.LargeStringArray) -> pa.LargeStringArray:
    """Put further members at the end of each JSON object, and leave all bytes before its last brace as they are."""
    import pyarrow.compute as pc

    closing, comma = strings(["}", ", "])
    if not pc.all(pc.ends_with(records, "}")).as_py():
        records = pc.utf8_rtrim_whitespace(records)
    unclosed = pc.binary_replace_slice(records, -1, 2**31 - 1, "")
    joint = pc.if_else(pc.match_substring_regex(unclosed, r"^\s*\{\s*$"), EMPTY, comma)
    return pc.binary_join_element_wise(unclosed, joint, members, closing, EMPTY)


def common_schema(schemas: Sequence[pa.Schema]) -> pa.Schema:
    """Return all columns, in order of first appearance. One whose types have no wider type in common is text."""
    if all(schema.equals(schemas[0]) for schema in schemas):
        return schemas[0]
    kinds: dict[str, dict[pa.DataType, None]] = {}
    for item in (item for schema in schemas for item in schema):
        kinds.setdefault(item.name, {})[item.type] = None
    return pa.schema({name: _common_type(list(own)) for name, own in kinds.items()}, schemas[0].metadata)


def _common_type(kinds: list[pa.DataType]) -> pa.DataType:
    try:
        return pa.unify_schemas([pa.schema({"cell": kind}) for kind in kinds], promote_options="permissive").types[0]
    except (pa.ArrowInvalid, pa.ArrowTypeError):
        return TEXT
