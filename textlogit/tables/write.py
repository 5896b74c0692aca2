"""Writing a table, batch by batch, in the format that the file's name gives."""

import gzip
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textlogit.arrays.arrow import EMPTY, Column, strings
from textlogit.errors import InputError
from textlogit.parallel.threads import thread_map
from textlogit.tables import formulas
from textlogit.tables.batch import Batch, joined_records, json_members
from textlogit.tables.cells import from_rows, text_column, without_nulls
from textlogit.tables.source import suffix_of
from textlogit.tables.stores import Location, location, writing

TEXT_FORMATS = ("csv", "tsv", "jsonl")
_NAME = re.compile(r"(?:\.(?P<format>csv|tsv|jsonl|parquet|xlsx))?(?:\.(?P<packing>gz|zst))?$")
_SHARD_FORMATS = {
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".tsv", ".tab"], "tsv"),
    **{f".{name}": name for name in ("csv", "parquet", "xlsx")},
}
_PACKINGS = {".gz": "gz", ".zst": "zst", ".zstd": "zst"}
_GZIP_LEVEL, _MOST_PACKING_THREADS = 3, 8
_QUOTE, _NEWLINE, _NEXT_ITEM = strings(['"', "\n", ",\n"])

# Given the first batch and whether types matter, it returns the columns of all batches.
SchemaOf = Callable[[Batch, bool], pa.Schema]


@dataclass(frozen=True)
class Output:
    path: str | Location  # "-" is standard output.
    format: str
    packing: str | None
    escape_formulas: bool
    intact: bool = False  # Whether the input's separator or JSON array stays, and its own cells are not escaped

    @staticmethod
    def like_input(path: Location, escape_formulas: bool = True) -> "Output | None":
        """Return the output that has an input file's name and format, or None if that format is never written."""
        own, packing = _SHARD_FORMATS.get(suffix_of(path.name)), _PACKINGS.get(Path(path.name).suffix.lower())
        if own is None or (packing and own not in TEXT_FORMATS):
            return None
        return Output(path, own, packing, escape_formulas, intact=True)

    @staticmethod
    def at(path: str | Path, given_format: str | None = None, escape_formulas: bool = True) -> "Output":
        """Take the format from the name, unless it is given. Standard output is CSV."""
        named, packing = _NAME.search(str(path).lower()).groups()  # type: ignore[union-attr]  # All is optional.
        if named and given_format and named != given_format:
            raise InputError(f"the name {path} says {named}, and --format says {given_format}; make them agree")
        chosen = given_format or named or ("csv" if str(path) == "-" else None)
        if chosen is None or (packing and chosen not in TEXT_FORMATS):
            raise InputError(
                f"cannot tell the format of {path}; end its name with .csv, .tsv or .jsonl (which .gz or .zst may "
                "follow), .parquet or .xlsx"
            )
        return Output(path, chosen, packing, escape_formulas)


def write_table(path: str | Path, table: pa.Table) -> None:
    write_batches(Output.at(path), [Batch(table)], lambda batch, typed: table.schema)


def write_batches(output: Output, batches: Iterable[Batch], schema_of: SchemaOf) -> None:
    """Write each batch's own columns and then its added ones. The file is replaced only when all are written."""
    if str(output.path) == "-":
        sys.stdout.flush()
        _write(sys.stdout.buffer, output, iter(batches), schema_of)
        sys.stdout.buffer.flush()
        return
    if (path := location(output.path)).is_dir():
        raise InputError(f"cannot write {output.path}: it is a folder; name a file")
    with writing(path) as file:
        if (output.format, output.packing) == ("jsonl", "gz"):
            _write_gzip_members(file, _json(iter(batches), output.intact))
        else:
            with _packed(file, output.packing) as stream:
                _write(stream, output, iter(batches), schema_of)


def _write_gzip_members(file: Any, pieces: Iterator[pa.Buffer]) -> None:
    """Gzip packs more slowly than a model predicts, so pieces are packed side by side. Readers join such members."""
    pack = partial(gzip.compress, compresslevel=_GZIP_LEVEL, mtime=0)
    file.writelines(thread_map(pack, chain([next(pieces, b"")], pieces), _MOST_PACKING_THREADS))


def _packed(file: Any, packing: str | None) -> AbstractContextManager[Any]:
    if packing == "gz":  # With no name or time in the header, the same table gives the same bytes.
        return gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0)
    if not packing:
        return nullcontext(file)
    stream = pa.CompressedOutputStream(file, "zstd")
    stream.write(b"")  # Even a file with no rows needs a frame.
    return stream


def _write(file: Any, output: Output, batches: Iterator[Batch], schema_of: SchemaOf) -> None:
    if output.format == "jsonl":
        for piece in _json(batches, output.intact):
            file.write(piece)
        return
    if (first := next(batches, None)) is None:
        return
    schema = schema_of(first, output.format == "parquet")
    batches = _within(schema, chain([first], batches))
    names = [*schema.names, *first.added]
    if output.format == "parquet":
        _write_parquet(file, batches, schema, first)
    elif output.format == "xlsx":
        from textlogit.tables.excel import write_workbook

        write_workbook(file, batches, schema.names, list(first.added), str(output.path))
    else:
        rows = ([*map(batch.column, schema.names), *batch.added.values()] for batch in batches)
        separator = (output.intact and first.separator) or ("\t" if output.format == "tsv" else ",")
        escaped = [output.escape_formulas and (name in first.added or not output.intact) for name in names]
        _write_delimited(file, names, rows, separator, escaped)


def _within(schema: pa.Schema, batches: Iterator[Batch]) -> Iterator[Batch]:
    for batch in batches:
        if late := set(batch.table.column_names) - set(schema.names):
            raise InputError(f"the key {min(late)!r} is not in the first rows; read from a file, or write JSON Lines")
        yield batch


def _write_delimited(
    file: Any, names: list[str], batches: Iterator[list[Column]], separator: str, escaped: list[bool]
) -> None:
    first, header = next(batches), from_rows(names, [names]).columns
    # Semicolons and tabs are quoted in CSV too: a spreadsheet set to split at them would start a new cell there.
    special = r'["\t\r\n]' if separator == "\t" else rf'[",;\t\r\n\x{{{ord(separator):x}}}]'
    # A quoted header tells the reader that a cell with tabs and line breaks is not two rows with stray quotes.
    has_tabs = separator == "\t" and any(_any(pc.match_substring(text_column(column), "\t")) for column in first)
    for columns in chain([header, first], batches):
        pattern = "" if columns is header and has_tabs else special
        cells = [_delimited_cells(column, pattern, escape) for column, escape in zip(columns, escaped, strict=True)]
        for piece in _ended(pc.binary_join_element_wise(*cells, strings([separator])[0])):
            file.write(piece)


def _ended(lines: Column) -> Iterator[pa.Buffer]:
    return _bytes_of(pc.binary_join_element_wise(lines, _NEWLINE, EMPTY))


def _bytes_of(texts: Column) -> Iterator[pa.Buffer]:
    for chunk in getattr(texts, "chunks", [texts]):
        if len(chunk):
            _, offsets, data = chunk.buffers()
            start, end = np.frombuffer(offsets, np.int64)[[chunk.offset, chunk.offset + len(chunk)]]
            yield data[start:end]


def _any(mask: Column) -> bool:
    return bool(pc.any(mask).as_py())


def _delimited_cells(column: Column, special: str, escape_formulas: bool) -> Column:
    cells = without_nulls(text_column(column))
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return cells
    if escape_formulas:
        cells = formulas.escaped(cells)
    if _any(needs_quotes := pc.match_substring_regex(cells, special)):
        quote = pc.if_else(needs_quotes, _QUOTE, EMPTY)
        cells = pc.binary_join_element_wise(quote, pc.replace_substring(cells, '"', '""'), quote, EMPTY)
    return cells


def _json(batches: Iterator[Batch], intact: bool) -> Iterator[pa.Buffer]:
    if (first := next(batches, None)) is None:
        return
    records = _json_records(chain([first], batches), intact)
    if intact and first.in_array:
        yield from _json_array(records)
    else:
        yield from chain.from_iterable(map(_ended, records))


def _json_array(records: Iterator[Column]) -> Iterator[pa.Buffer]:
    """Each comma goes before its item, since only the end shows which item is the last."""
    yield pa.py_buffer(b"[")
    pieces = chain.from_iterable(_bytes_of(pc.binary_join_element_wise(_NEXT_ITEM, own, EMPTY)) for own in records)
    for number, piece in enumerate(pieces):
        yield piece if number else piece[1:]
    yield pa.py_buffer(b"\n]\n")


def _json_records(batches: Iterator[Batch], intact: bool) -> Iterator[Column]:
    for batch in filter(len, batches):
        lines = batch.records()
        if batch.added:
            lines = joined_records(lines, json_members(batch.added))
        if not intact and _any(pc.match_substring_regex(lines, "[\x85\u2028\u2029]")):
            for mark in "\x85\u2028\u2029":  # Legal in JSON, but some readers end a line there.
                lines = pc.replace_substring(lines, mark, f"\\u{ord(mark):04x}")
        yield lines


def _write_parquet(file: Any, batches: Iterator[Batch], schema: pa.Schema, first: Batch) -> None:
    import pyarrow.parquet as pq

    written = pa.schema([*schema, *((name, cells.type) for name, cells in first.added.items())], schema.metadata)
    with pq.ParquetWriter(file, written) as writer:
        for batch in filter(len, batches):
            try:
                columns = batch.typed_as(schema)
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError) as error:
                raise InputError(f"a column changes its type midway ({error}); write JSON Lines or CSV") from None
            writer.write_table(pa.Table.from_arrays([*columns, *batch.added.values()], schema=written))
