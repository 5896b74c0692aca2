"""Hugging Face stores a label as a number, with the names in the metadata, and -1 where there is no label."""

import json
from typing import Any

import pyarrow as pa

from textlogit.arrays.arrow import strings
from textlogit.messages import Tell, ignore, listed, shown
from textlogit.tables.cells import as_json


def with_class_names(table: pa.Table, tell: Tell = ignore) -> pa.Table:
    """Return the table with names in place of such numbers."""
    for name, names in _class_names(table.schema).items():
        kind = table[name].type
        if pa.types.is_integer(getattr(kind, "value_type", kind)):
            by_number: dict[int | None, str | None] = {-1: None, None: None, **dict(enumerate(names))}
            cells = strings(_named(cell, by_number) for cell in table[name].to_pylist())
            table = table.set_column(table.column_names.index(name), name, cells)
            tell(f"The metadata names the numbers of {shown(name)}: {listed(names, 5)}; -1 is no label.")
    return table


def _named(cell: list[int] | int | None, by_number: dict[int | None, str | None]) -> str | None:
    if isinstance(cell, list):
        return as_json([_named(item, by_number) for item in cell])
    return by_number.get(cell, str(cell))


def _class_names(schema: pa.Schema) -> dict[str, list[str]]:
    def names_of(feature: Any) -> list[str]:
        feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        return list(map(str, feature["names"])) if feature.get("_type") == "ClassLabel" else []

    try:
        features = json.loads((schema.metadata or {})[b"huggingface"])["info"]["features"]
        return {name: names for name in schema.names if (names := names_of(features.get(name, {})))}
    except (LookupError, ValueError, TypeError, AttributeError):
        return {}
