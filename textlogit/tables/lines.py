"""Formats with a row on each line: plain text, fastText and JSON Lines."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from textlogit.common.errors import InputError
from textlogit.tables.arrow import EMPTY, NULL, TEXT, strings, to_numpy
from textlogit.tables.cells import Literal, as_text, from_rows, text_table
from textlogit.tables.names import column_names
from textlogit.tables.source import Source

FASTTEXT_LABEL = r"(?:^|[ \t])__label__(?P<label>[^ \t]+)"


def _lines(block: bytes) -> pa.LargeStringArray:
    block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n"))
    offsets = np.concatenate([[0], ends - np.arange(len(ends))])
    return pa.Array.from_buffers(
        TEXT, len(ends), [None, pa.py_buffer(offsets), pa.py_buffer(block.replace(b"\n", b""))]
    )


def read_plain(blocks: Iterable[bytes]) -> Iterator[pa.Table]:
    for block in blocks:
        yield pa.Table.from_arrays([_lines(block)], ["text"])


def read_fasttext(source: Source, blocks: Iterable[bytes]) -> Iterator[pa.Table]:
    import pyarrow.compute as pc

    done = 0
    for block in blocks:
        lines = _lines(block)
        if source.labelled:
            several = np.flatnonzero(to_numpy(pc.count_substring_regex(lines, FASTTEXT_LABEL)) > 1)
            if len(several):
                raise InputError(f"{source}, row {done + several[0] + 1}: a text can have only one label; keep one")
            lines = pc.if_else(pc.equal(lines, EMPTY), NULL, lines)
        texts = pc.utf8_trim(pc.replace_substring_regex(lines, FASTTEXT_LABEL, ""), " \t")
        labels = pc.struct_field(pc.extract_regex(lines, FASTTEXT_LABEL), "label")
        done += len(lines)
        yield pa.Table.from_arrays([texts, labels], ["text", "label"])


def parse_object(line: bytes) -> dict[str, Any] | None:
    """Return the JSON object on a line, with numbers as they were written, or None if the line is not one."""
    try:
        value = _DECODER.decode(line.decode())
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        raise ValueError("repeated key")
    return record


_DECODER = json.JSONDecoder(
    parse_int=Literal,
    parse_float=Literal,
    parse_constant=lambda word: None if word == "NaN" else Literal(word),
    object_pairs_hook=_unique,
)


def read_json_lines(source: Source, first: bytes, rest: Iterator[bytes]) -> Iterator[pa.Table]:
    """Yield batches that all have the same columns, although a key may first appear on any line."""
    second = next(rest, b"")
    ahead = _json_tables(source, source.survey(first)) if second else []
    keys = list(dict.fromkeys(key for table in ahead for key in table.column_names))
    for table in _json_tables(source, chain([first, second], rest)):
        keys = keys or table.column_names
        if late := [key for key in table.column_names if key not in keys]:
            raise InputError(f"{source}: the key {late[0]!r} is not in the first rows; read the table from a file")
        columns = [table[key] if key in table.column_names else strings([None] * len(table)) for key in keys]
        yield pa.Table.from_arrays(columns, column_names(keys, source))


def _json_tables(source: Source, blocks: Iterable[bytes]) -> Iterator[pa.Table]:
    done = 0
    for block in filter(None, blocks):
        lines = block.splitlines()
        table = _flat_json(block, lines)
        if table is None:
            records = []
            for number, line in enumerate(lines, done + 1):
                record = parse_object(line) if line.strip() else {}
                if record is None:
                    raise InputError(
                        f"{source}, row {number}: this is not one whole JSON object with distinct keys; "
                        "write each row as an object on its own line"
                    )
                if line.strip() or source.labelled:
                    records.append(record)
            keys = list(dict.fromkeys(chain.from_iterable(records))) or ["text"]
            column_names(keys, source)
            table = from_rows(keys, [[as_text(record.get(key)) for key in keys] for record in records])
        done += len(lines)
        yield table


def _flat_json(block: bytes, lines: list[bytes]) -> pa.Table | None:
    """Parse a block with Arrow, if all its rows have the first one's strings and integers. Arrow alters other types."""
    import pyarrow.json

    record = parse_object(lines[0])
    if not record:
        return None
    try:
        schema = pa.schema({key: pa.int64() if isinstance(value, Literal) else TEXT for key, value in record.items()})
        table = pyarrow.json.read_json(
            pa.BufferReader(block),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
        table.validate(full=True)
    except (pa.ArrowInvalid, UnicodeError):
        return None
    return text_table(table) if table.num_rows == len(lines) else None
