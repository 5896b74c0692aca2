"""JSON Lines."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy import ndarray

from textlogit.arrays.arrow import TEXT, Column, from_numpy, strings
from textlogit.errors import InputError
from textlogit.parallel.threads import thread_map
from textlogit.tables.bad_rows import DAMAGED, bad_row
from textlogit.tables.batch import Batch, Origin, joined_records, json_members
from textlogit.tables.cells import Literal, as_text, from_rows, typed_column
from textlogit.tables.json_fields import arrow_fields, may_have_keys
from textlogit.tables.lines import lines_of
from textlogit.tables.names import column_names, fold
from textlogit.tables.source import Source, Wanted

_NOT_AN_OBJECT = "this is not one whole JSON object with distinct keys"
_ADVICE = "write each row as an object on its own line, or all of them as one array"


@dataclass(frozen=True)
class JsonBatch(Batch):
    lines: pa.LargeStringArray  # Each record as the file has it
    is_typed: bool  # Whether `table` has the values in their own types already

    def slice(self, start: int, size: int) -> Self:
        return replace(super().slice(start, size), lines=self.lines.slice(start, size))

    def filter(self, is_kept: ndarray) -> Self:
        return replace(super().filter(is_kept), lines=self.lines.filter(from_numpy(is_kept)))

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


def parse_object(line: bytes, distinct: Sequence[str] | None = None) -> dict[str, Any] | None:
    """Return the JSON object on a line, with numbers as they were written, or None if the line is not one.

    No key may be repeated or, as with Arrow, none of the `distinct` ones.
    """
    try:
        value = _DECODER.decode(line.decode())
    except (ValueError, RecursionError):
        return None if distinct is None else _with_repeated_keys(line, distinct)
    return value if isinstance(value, dict) else None


def _with_repeated_keys(line: bytes, distinct: Sequence[str]) -> dict[str, Any] | None:
    try:
        pairs = json.loads(line, object_pairs_hook=tuple, parse_int=Literal, parse_float=Literal)
        return _unique([pair for pair in pairs if pair[0] in distinct]) if isinstance(pairs, tuple) else None
    except (ValueError, RecursionError):
        return None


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


@dataclass(frozen=True)
class _Block:
    data: bytes
    lines: pa.LargeStringArray
    done: int  # Lines before it


_Faults = list[tuple[int, str]]  # The numbers of bad lines, and what is wrong with each


def read_json_lines(source: Source, blocks: Iterable[bytes]) -> Iterator[JsonBatch]:
    """Yield a batch for each block. Its columns are the keys that its own records have, or else the wanted ones."""
    for batch, faults in _parsed_blocks(source, _numbered(blocks)):
        for number, fault in faults:
            bad_row(source.options.skipped, source, number, fault, _ADVICE)
        column_names(batch.table.column_names, source)
        yield batch


def _numbered(blocks: Iterable[bytes]) -> Iterator[_Block]:
    done = 0
    for block in blocks:
        yield _Block(block, lines := lines_of(block), done)
        done += len(lines)


def _parsed_blocks(source: Source, blocks: Iterator[_Block]) -> Iterator[tuple[JsonBatch, _Faults]]:
    if not source.options.wanted:
        yield from map(partial(_parsed, source, None), blocks)
        return
    while (wanted := source.options.wanted()).is_guess:
        if not (block := next(blocks, None)):
            return
        is_right = set(wanted.keys) <= set(parse_object(block.lines[0].as_py().encode()) or ())
        yield _parsed(source, wanted if is_right else None, block)
    yield from thread_map(partial(_parsed, source, wanted), blocks, wanted.threads)


def _parsed(source: Source, wanted: Wanted | None, block: _Block) -> tuple[JsonBatch, _Faults]:
    if source.has_damage(block.data) or (table := _arrow_table(block, wanted)) is None:
        return _parsed_by_python(source, wanted, block)
    origin = Origin(str(source), block.done + 1 + np.arange(len(table)))
    return JsonBatch(table, block.lines, is_typed=True, origin=origin), []


def _arrow_table(block: _Block, wanted: Wanted | None) -> pa.Table | None:
    """Parse a block with Arrow, if all its rows have the first one's strings and integers. Arrow alters other types."""
    record = parse_object(block.lines[0].as_py().encode())
    if not record or (wanted and may_have_keys(block.lines, wanted.reserved)):
        return None
    keys = wanted.keys if wanted else record
    try:
        schema = pa.schema({key: pa.int64() if isinstance(record.get(key), Literal) else TEXT for key in keys})
    except UnicodeError:
        return None
    return arrow_fields(block.data, block.lines, schema, only=bool(wanted))


def _parsed_by_python(source: Source, wanted: Wanted | None, block: _Block) -> tuple[JsonBatch, _Faults]:
    records, kept, numbers, faults = [], [], [], _Faults()
    distinct = wanted.keys if wanted else None
    for number, line in enumerate(block.lines.cast(pa.large_binary()).to_pylist(), block.done + 1):
        record = parse_object(line, distinct) if line.strip() else {}
        if source.has_damage(line):
            faults.append((number, DAMAGED))
        elif record is None:
            faults.append((number, _NOT_AN_OBJECT))
        elif line.strip() or source.options.to_train:
            records.append(record)
            kept.append(line.decode())
            numbers.append(number)
    is_one_object = not block.done and len(records) == 1 and not faults
    has_text = is_one_object and any(
        isinstance(records[0].get(key), str) for key in ("text", *source.options.known_names)
    )
    if is_one_object and not has_text and any(map(_holds_records, records[0].values())):
        raise InputError(f"{source} is one JSON object with rows inside it; save their array alone, or a row a line")
    keys, origin = list(dict.fromkeys(chain.from_iterable(records))), Origin(str(source), np.array(numbers, int))
    if wanted:
        reserved = set(map(fold, wanted.reserved))
        keys = [key for key in keys if key in wanted.keys or fold(key) in reserved]
    if not keys:
        return JsonBatch(from_rows(["text"], [[None]] * len(kept)), strings(kept), is_typed=True, origin=origin), faults
    table = from_rows(keys, [[as_text(record.get(key)) for key in keys] for record in records])
    return JsonBatch(table, strings(kept), is_typed=False, origin=origin), faults


def _holds_records(value: Any) -> bool:
    """Tell whether a value is a table of its own, as in {"data": [{"text": ...}, ...]} or {"text": {"0": ...}}."""
    if isinstance(value, dict):
        return len(value) > 1 and all(map(str.isdecimal, value))
    return isinstance(value, list) and len(value) > 1 and all(isinstance(item, dict) for item in value)
