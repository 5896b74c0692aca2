"""JSON Lines, and a JSON array of records."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

import pyarrow as pa

from textlogit import limits
from textlogit.arrays.arrow import TEXT, Column, strings
from textlogit.errors import InputError
from textlogit.tables.batch import Batch, joined_records, json_members
from textlogit.tables.cells import Literal, as_text, from_rows, typed_column
from textlogit.tables.lines import lines_of
from textlogit.tables.names import column_names
from textlogit.tables.source import Source

_SPACE = re.compile(r"\s*")
_LINE_BREAK = re.compile(r"[\r\n]\s*")


@dataclass(frozen=True)
class JsonBatch(Batch):
    lines: pa.LargeStringArray  # Each record as the file has it
    is_typed: bool  # Whether `table` has the values in their own types already

    def slice(self, start: int, size: int) -> Self:
        return replace(super().slice(start, size), lines=self.lines.slice(start, size))

    def with_column(self, name: str, texts: Column) -> Self:
        lines = joined_records(self.lines, json_members({name: texts.to_pylist()}))
        return replace(super().with_column(name, texts), lines=lines)

    def typed(self) -> pa.Table:
        if self.is_typed:
            return self.table
        names = self.table.column_names
        return pa.Table.from_arrays([typed_column(list(self.values(name)), self.table[name]) for name in names], names)

    def values(self, name: str) -> Sequence[Any]:
        return super().values(name) if self.is_typed else [record.get(name) for record in self._parsed]

    def records(self) -> pa.LargeStringArray:
        return self.lines

    @cached_property
    def _parsed(self) -> list[dict[str, Any]]:
        return list(map(json.loads, self.lines.to_pylist()))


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


def read_json_lines(source: Source, blocks: Iterable[bytes]) -> Iterator[JsonBatch]:
    """Yield a batch for each block. Its columns are the keys that its own records have."""
    done = 0
    for block in blocks:
        lines = lines_of(block)
        table = _flat_table(block, lines)
        batch = _parsed_batch(source, lines, done) if table is None else JsonBatch(table, lines, is_typed=True)
        column_names(batch.table.column_names, source)
        done += len(lines)
        yield batch


def _flat_table(block: bytes, lines: pa.LargeStringArray) -> pa.Table | None:
    """Parse a block with Arrow, if all its rows have the first one's strings and integers. Arrow alters other types."""
    import pyarrow.json

    record = parse_object(lines[0].as_py().encode())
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
    return table if table.num_rows == len(lines) else None


def _parsed_batch(source: Source, lines: pa.LargeStringArray, done: int) -> JsonBatch:
    records, kept = [], []
    for number, line in enumerate(lines.cast(pa.large_binary()).to_pylist(), done + 1):
        record = parse_object(line) if line.strip() else {}
        if record is None:
            raise InputError(
                f"{source}, row {number}: this is not one whole JSON object with distinct keys; "
                "write each row as an object on its own line, or all of them as one array"
            )
        if line.strip() or source.options.to_train:
            records.append(record)
            kept.append(line.decode())
    if not done and len(records) == 1 and any(map(_holds_records, records[0].values())):
        raise InputError(f"{source} is one JSON object with rows inside it; save their array alone, or a row a line")
    keys = list(dict.fromkeys(chain.from_iterable(records)))
    if not keys:
        return JsonBatch(from_rows(["text"], [[None]] * len(kept)), strings(kept), is_typed=True)
    table = from_rows(keys, [[as_text(record.get(key)) for key in keys] for record in records])
    return JsonBatch(table, strings(kept), is_typed=False)


def _holds_records(value: Any) -> bool:
    """Tell whether a value is a table of its own, as in {"data": [{"text": ...}, ...]} or {"text": {"0": ...}}."""
    if isinstance(value, dict):
        return len(value) > 1 and all(map(str.isdecimal, value))
    return isinstance(value, list) and len(value) > 1 and all(isinstance(item, dict) for item in value)


def array_as_lines(source: Source, chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Yield the items of a JSON array as blocks of JSON Lines. A bare string becomes a record with a `text`."""
    scan, rest, done, is_closed = json.JSONDecoder().raw_decode, "", 0, False
    for chunk in chunks:
        text, at, lines = rest + chunk.decode(), 0, []
        while not is_closed and (at := _after_space(text, at)) < len(text):
            start = _after_space(text, at + 1)  # Each item follows a mark: the opening bracket, or a comma.
            if text[at] == "]" or (text[at] == "[" and text.startswith("]", start)):
                is_closed, at = True, text.index("]", at) + 1
                break
            if text[at] != ("," if done else "["):
                raise _bad_array(source, done)
            try:
                item, end = scan(text, start)
            except (ValueError, RecursionError):  # The item may go on in the next chunk.
                break
            line = _LINE_BREAK.sub(" ", text[start:end])
            lines.append(f'{{"text": {line}}}\n' if isinstance(item, str) else f"{line}\n")
            at, done = end, done + 1
        rest = text[at:].lstrip()
        if lines:
            yield "".join(lines).encode()
        if len(rest) > limits.MAX_ROW_BYTES:
            break
    if rest or not is_closed:
        raise _bad_array(source, done)
    if not done:
        raise InputError(f"{source} is empty; give a table with at least one row")


def _after_space(text: str, at: int) -> int:
    return _SPACE.match(text, at).end()  # type: ignore[union-attr]  # The pattern matches anywhere.


def _bad_array(source: Source, done: int) -> InputError:
    return InputError(f"{source}, row {done + 1}: the JSON array is cut off or not valid here; correct it")
