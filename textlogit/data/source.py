"""Reading the table to train on, with what its files' names and its metadata say about it."""

import json
import re
from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from textlogit.arrays.arrow import from_numpy, strings
from textlogit.data.roles import SPLITS
from textlogit.settings.params import Data
from textlogit.tables.cells import as_json
from textlogit.tables.folders import TableFile
from textlogit.tables.names import fold, listed, shown
from textlogit.tables.read import TableReader
from textlogit.tables.source import ReadOptions

_SPLIT_WORDS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_LISTED_FILES = 5


def table_reader(paths: Sequence[str | Path], data: Data, tell: Callable[[str], None]) -> TableReader:
    names = tuple(filter(None, [data.text, data.label, data.split, data.group]))
    return TableReader(paths, ReadOptions(data.encoding, data.separator, data.quote, data.sheet, names, (), True), tell)


def read_source(reader: TableReader) -> pa.Table:
    """Return the whole table. Files named for the parts give it a `split` column, and class numbers become names."""
    table, rows = reader.whole()
    if len(rows) > 1:
        firsts = accumulate(rows, initial=1)
        starts = [f"{shown(file.name)} from row {first:,}" for file, first in zip(reader.files, firsts, strict=False)]
        more = f" and {len(rows) - _LISTED_FILES:,} more" if len(rows) > _LISTED_FILES else ""
        reader.tell(f"Read {len(rows):,} files as one table: {', '.join(starts[:_LISTED_FILES])}{more}.")
    parts = list(map(_part_named_by, reader.files))
    if "train" in parts and {"validation", "test"} & set(parts) and "split" not in map(fold, table.column_names):
        reader.tell("The files' names give the column 'split'; a file that names no part is train.")
        numbers = np.repeat([SPLITS.index(part or "train") for part in parts], rows)
        table = table.append_column("split", strings(SPLITS).take(from_numpy(numbers)))
    return _with_class_names(table, reader.tell).replace_schema_metadata()


def _part_named_by(file: TableFile) -> str | None:
    """Return the part that a file's own name gives, as train-00000-of-00002.parquet does, or else its folder's."""
    for name in reversed(file.name.split("/")):
        if len(parts := {_SPLIT_WORDS.get(word) for word in re.findall("[a-z]+", name.lower())} - {None}) == 1:
            return parts.pop()
    return None


def _with_class_names(table: pa.Table, tell: Callable[[str], None]) -> pa.Table:
    """Hugging Face stores a label as a number, with the names in the metadata, and -1 where there is no label."""
    for name, names in _class_names(table.schema).items():
        column = table[name]
        is_list = bool(column.type.num_fields)
        if pa.types.is_integer(column.type.value_type if is_list else column.type):
            named = dict(enumerate(names)) | {-1: None, None: None}
            cells = [
                as_json([named.get(item, item) for item in cell])
                if isinstance(cell, list)
                else named.get(cell, str(cell))
                for cell in column.to_pylist()
            ]
            table = table.set_column(table.column_names.index(name), name, strings(cells))
            tell(f"The metadata names the numbers of {shown(name)}: {listed(names, 5)}; -1 is no label.")
    return table


def _class_names(schema: pa.Schema) -> dict[str, list[str]]:
    def names_of(feature: Any) -> list[str]:
        feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        return list(map(str, feature["names"])) if feature.get("_type") == "ClassLabel" else []

    try:
        features = json.loads((schema.metadata or {})[b"huggingface"])["info"]["features"]
        return {name: names for name in schema.names if (names := names_of(features.get(name, {})))}
    except (LookupError, ValueError, TypeError, AttributeError):
        return {}
