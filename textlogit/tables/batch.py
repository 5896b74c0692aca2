"""Some rows of a table, with all that is needed to write them back as they were."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import pyarrow as pa

from textlogit.arrays.arrow import EMPTY, TEXT, Column, strings
from textlogit.tables.cells import as_json, python_values, text_column


@dataclass(frozen=True)
class Batch:
    """Rows of Parquet, with their types, or of a text file, as text.

    Formats whose cells do not fit Arrow's columns have subclasses. Their `table` holds the cells as text.
    """

    table: pa.Table
    added: dict[str, Column] = field(default_factory=dict, kw_only=True)  # Columns to write after the table's own

    def __len__(self) -> int:
        return self.table.num_rows

    def slice(self, start: int, size: int) -> Self:
        return replace(self, table=self.table.slice(start, size))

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


def json_members(columns: dict[str, Sequence[Any]]) -> pa.LargeStringArray:
    """Return `"name": value, "name": value` for each row."""
    import pyarrow.compute as pc

    colon, comma = strings([": ", ", "])
    members = (
        pc.binary_join_element_wise(strings([as_json(name)])[0], strings(map(as_json, values)), colon)
        for name, values in columns.items()
    )
    return pc.binary_join_element_wise(*members, comma)


def joined_records(records: pa.LargeStringArray, members: pa.LargeStringArray) -> pa.LargeStringArray:
    """Put further members at the end of each JSON object, and leave what it has as it is written."""
    import pyarrow.compute as pc

    unclosed = pc.utf8_rtrim_whitespace(pc.utf8_slice_codeunits(pc.utf8_trim_whitespace(records), 0, -1))
    opening, closing, comma = strings(["{", "}", ", "])
    joint = pc.if_else(pc.equal(unclosed, opening), EMPTY, comma)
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
