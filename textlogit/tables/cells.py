"""Turning values of any type into text cells, and into JSON."""

import datetime
import json
import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from textlogit.arrays.arrow import NULL, TEXT, Column, strings, to_numpy
from textlogit.errors import InputError

NUMBER = r"[+-]?(?:[0-9]+[.,]?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_quoted = json.JSONEncoder(ensure_ascii=False).encode


class Literal(str):
    """A JSON number as it was written, so that 1.10 and thirty-digit integers keep their digits."""


def from_rows(names: Sequence[str], rows: Sequence[Sequence[str | None]]) -> pa.Table:
    return pa.Table.from_arrays([strings([row[i] for row in rows]) for i in range(len(names))], list(names))


def as_text(value: Any) -> str | None:
    """Return the text of one value. Nested values become JSON, and bytes that are not UTF-8 hexadecimal digits."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        return _without_exponent(repr(value))
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return value.hex()
    if isinstance(value, datetime.datetime) and value.tzinfo is None and value.time() == datetime.time():
        return str(value.date())
    return as_json(value) if isinstance(value, bool | list | tuple | dict) else str(value)


def _without_exponent(number: str) -> str:
    """Spell a float out, since 1.23e+11 is often an identifier. Only the very large and small keep their exponent."""
    if "e" in number and 1e-9 <= abs(float(number)) < 1e21:
        return format(Decimal(number), "f")
    return number.removesuffix(".0")


def as_json(value: Any) -> str:
    if isinstance(value, str):
        return value if isinstance(value, Literal) else _quoted(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_json(key)}: {as_json(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(as_json, value)) + "]"
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | Decimal) or (isinstance(value, float) and math.isfinite(value)):
        return str(value)
    return _quoted(as_text(value))


def python_values(column: Column) -> list[Any]:
    # By way of its text, a 32-bit 0.9 stays 0.9 and does not become 0.8999999761581421.
    return (column.cast(TEXT).cast(pa.float64()) if column.type == pa.float32() else column).to_pylist()


def text_table(table: pa.Table) -> pa.Table:
    return pa.Table.from_arrays(list(map(text_column, table.columns)), table.column_names)


def text_column(column: Column) -> Column:
    """Return the cells as text. Nulls stay null, and NaN becomes null."""
    if pa.types.is_floating(column.type):
        return _float_texts(column)
    if not pa.types.is_duration(column.type):  # Arrow would write a count with no unit.
        try:
            return column.cast(TEXT)
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
            pass
    return strings(map(as_text, column.to_pylist()))


def _float_texts(column: Column) -> Column:
    import pyarrow.compute as pc

    texts = pc.if_else(pc.is_nan(column), NULL, column.cast(TEXT))
    has_exponent = pc.match_substring(texts, "e")
    if not pc.any(has_exponent).as_py():
        return texts
    spelt = strings(map(_without_exponent, texts.filter(has_exponent).to_pylist()))
    return pc.replace_with_mask(whole(texts), whole(has_exponent), spelt)


def whole(column: Column) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def checked_texts(column: Column, name: str, source: object, rows_before: int = 0) -> Column:
    """Return `text_column`, but refuse bytes that are not UTF-8: a model must not read their hexadecimal digits."""
    if (cells := as_bytes(column)) is None:
        return text_column(column)
    try:
        return cells.cast(TEXT)
    except pa.ArrowInvalid:
        row = undecodable_rows(cells)[0] + 1
        raise InputError(
            f"{source}, row {rows_before + row}: the cell in the column {name!r} is not UTF-8 text; "
            "correct it, or decode the column and save it as strings"
        ) from None


def as_bytes(column: Column) -> Column | None:
    """Return a column of strings or bytes as bytes, and None for any other."""
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    is_bytes = kind in (TEXT, pa.string(), pa.binary(), pa.large_binary(), pa.binary_view())
    return column.cast(kind).cast(pa.large_binary()) if is_bytes else None


def undecodable_rows(cells: Column) -> list[int]:
    return [row for row, cell in enumerate(cells.to_pylist()) if cell and as_text(cell) == cell.hex()]


def has_content(column: Column) -> np.ndarray:
    """Tell for each text cell whether it holds more than spaces."""
    import pyarrow.compute as pc

    cells = without_nulls(column)
    return (to_numpy(pc.binary_length(cells)) > 0) & ~to_numpy(pc.utf8_is_space(cells))


def without_nulls(column: Column) -> Column:
    """Return the text cells with empty strings for nulls."""
    import pyarrow.compute as pc

    return pc.coalesce(column, strings([""])[0]) if column.null_count else column


def distinct_cells(column: Column) -> tuple[np.ndarray, pa.Array]:
    """Return each text cell's index among the distinct values, and those values. A null is an empty cell."""
    encoded = whole(without_nulls(column).dictionary_encode())
    return to_numpy(encoded.indices), encoded.dictionary


def typed_column(values: list[Any], texts: Column) -> Column:
    """Return values that are all of one type as that Arrow type. Where they are mixed, their texts have to serve."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {str} or (len(kinds) > 1 and kinds != {int, float}):
        return texts
    try:
        column = pa.array(values)
    except (pa.ArrowException, OverflowError, UnicodeError):
        return texts
    return texts if "struct<>" in str(column.type) else column  # Parquet cannot hold an empty object.
