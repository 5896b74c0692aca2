"""Turning values of any type into text cells."""

import datetime
import json
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from textlogit.tables.arrow import NULL, TEXT, strings

NUMBER = r"[+-]?(?:[0-9]+[.,]?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"


class Literal(str):
    """A JSON number as it was written, so that 1.10 and thirty-digit integers keep their digits."""


def from_rows(names: Sequence[str], rows: Sequence[Sequence[str | None]]) -> pa.Table:
    return pa.Table.from_arrays([strings(row[i] for row in rows) for i in range(len(names))], list(names))


def with_notes(table: pa.Table, notes: Sequence[str]) -> pa.Table:
    """Attach lines that tell the user how the table was read."""
    return table.replace_schema_metadata({"notes": "\n".join(notes)} if notes else None)


def notes_of(table: pa.Table) -> list[str]:
    return (table.schema.metadata or {}).get(b"notes", b"").decode().splitlines()


def as_text(value: Any) -> str | None:
    """Return the text of one value: nested values as JSON, bytes as hexadecimal digits."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, datetime.datetime) and value.tzinfo is None and value.time() == datetime.time():
        return str(value.date())
    return _as_json(value) if isinstance(value, bool | list | tuple | dict) else str(value)


def _as_json(value: Any) -> str:
    if isinstance(value, Literal):
        return value
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_as_json(key)}: {_as_json(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_as_json, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=as_text)


def text_table(table: pa.Table) -> pa.Table:
    """Return the table with every column as text. Nulls stay null, and NaN becomes null."""
    return pa.Table.from_arrays([_text_column(column) for column in table.columns], table.column_names)


def _text_column(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    if pa.types.is_floating(column.type):
        import pyarrow.compute as pc

        text = column.cast(TEXT)
        return pc.if_else(pc.is_nan(column), NULL, text)
    try:
        return column.cast(TEXT)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return strings(map(as_text, column.to_pylist()))
