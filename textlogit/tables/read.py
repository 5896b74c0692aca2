"""Reading a table in any supported format, with every cell as text. docs/tables.md has the rules."""

import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pyarrow as pa

from textlogit.common.errors import InputError
from textlogit.common.limits import MAX_ROW_BYTES
from textlogit.tables import delimited, lines
from textlogit.tables.cells import from_rows, text_table
from textlogit.tables.names import column_names, listed
from textlogit.tables.source import BLOCK_BYTES, Source, first_line, is_clutter

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = ("[Content_Types].xml", "content.xml")


def read_table(
    path: str | Path, encoding: str | None = None, names: Iterable[str | None] = (), *, labelled: bool = False
) -> pa.Table:
    """Return a whole table. See `read_batches`.

    A `labelled` table is never plain lines, and its blank lines stay as rows of nulls so that rows keep their numbers.
    """
    source = Source(Path(path), encoding, tuple(filter(None, names)), labelled)
    batches, size = [], 0
    for batch in _guarded(source, whole=True):
        size += batch.get_total_buffer_size()
        source.check_size(size)
        batches.append(batch)
    return pa.concat_tables(batches)


def read_batches(path: str | Path, encoding: str | None = None, names: Iterable[str | None] = ()) -> Iterator[pa.Table]:
    """Yield a table in one or more batches of a few megabytes, which have the same `large_string` columns.

    The path "-" is standard input. `names` are column names that the user gave; they help to find the header.
    """
    return _guarded(Source(Path(path), encoding, tuple(filter(None, names))), whole=False)


def _guarded(source: Source, whole: bool) -> Iterator[pa.Table]:
    try:
        if whole and source.is_file:
            source.check_ahead()
        yield from _batches(source)
    except FileNotFoundError as error:
        raise InputError(f"{error.filename or source} does not exist; check the path") from None
    except PermissionError as error:
        raise InputError(f"cannot read {error.filename or source}: permission denied; make it readable") from None
    except (OSError, EOFError, NotImplementedError, zlib.error, zipfile.BadZipFile, pa.ArrowInvalid) as error:
        reason = " ".join(str(error).split())[:100]
        raise InputError(f"{source} is cut off or damaged ({reason}); save or download it again") from None


def _batches(source: Source) -> Iterator[pa.Table]:
    if str(source.path) != "-" and source.path.is_dir():
        yield from _read_folder(source)
    elif source.magic == b"PAR1":
        yield from _read_parquet(source)
    elif source.magic == _OLD_EXCEL or any(member.filename in _WORKBOOK_PARTS for member in source.members):
        from textlogit.tables.workbook import read_workbook

        yield read_workbook(source)
    elif source.suffix in (".parquet", ".xlsx"):
        raise InputError(f"{source} is empty, cut off or not {source.suffix} inside; unpack it or save it again")
    else:
        yield from _read_text(source)


def _read_text(source: Source) -> Iterator[pa.Table]:
    rest = source.blocks()
    first = next(rest, b"")
    line = first_line(first)
    is_delimited = source.suffix in (".csv", ".tsv", ".tab")
    is_json = source.suffix in (".jsonl", ".ndjson", ".json")
    if not first or (not line and (is_delimited or is_json or source.labelled)):
        raise InputError(f"{source} is empty; give a table with at least one row")
    if b"\0" in line:
        raise InputError(f"{source} is binary, not a table; save it as CSV, Excel, Parquet or JSON Lines")
    if is_json or (line.startswith(b"{") and lines.parse_object(line)):
        return lines.read_json_lines(source, first, rest)
    if not is_delimited and re.search(lines.FASTTEXT_LABEL.encode(), line):
        return lines.read_fasttext(source, chain([first], rest))
    layout = delimited.find_layout(source, first)
    if layout and (is_delimited or source.labelled or delimited.is_evident(layout, source, first)):
        return delimited.read_delimited(source, layout, first, rest)
    return lines.read_plain(chain([first], rest))


def _read_parquet(source: Source) -> Iterator[pa.Table]:
    import pyarrow.parquet as pq

    with source.path.open("rb") as stream, pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False) as file:
        names = column_names(file.schema_arrow.names, source)
        size = sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups))
        rows = max(1, min(2**16, file.metadata.num_rows * BLOCK_BYTES // max(size, 1)))
        if not file.metadata.num_rows:
            yield from_rows(names, [])
        for batch in file.iter_batches(rows):
            yield text_table(pa.Table.from_batches([batch])).rename_columns(names)


def _entries(folder: Path) -> list[Path]:
    return sorted((path for path in folder.iterdir() if not is_clutter(path)), key=lambda path: path.name)


def _read_folder(source: Source) -> Iterator[pa.Table]:
    entries = _entries(source.path)
    if parts := [path for path in entries if path.suffix.lower() == ".parquet"]:
        names: list[str] = []
        for part in parts:
            for table in _guarded(replace(source, path=part), whole=False):
                names = names or table.column_names
                if set(names) != set(table.column_names):
                    raise InputError(f"{part} must have the columns of {parts[0].name}: {listed(names)}")
                yield table.select(names)
    elif files := [file for folder in entries if folder.is_dir() for file in _entries(folder)]:
        yield from _read_documents(source, files)
    else:
        raise InputError(f"{source} holds neither Parquet files nor a subfolder of texts per label; name a table")


def _read_documents(source: Source, files: list[Path]) -> Iterator[pa.Table]:
    rows, size = [], 0
    for file in files:
        if not file.is_file():
            raise InputError(f"{file} is not a file; name the folder whose subfolders hold one file per text")
        document = replace(source, path=file)
        text = bytearray()
        for block in document.blocks():
            text += block
            if len(text) > MAX_ROW_BYTES or b"\0" in block:
                raise InputError(f"{file} is binary or over {MAX_ROW_BYTES >> 20} MB; move it out of the folder")
        rows.append([text.decode().rstrip("\r\n"), _spelt(file.parent.name), _spelt(f"{file.parent.name}/{file.name}")])
        size += len(text)
        if size > BLOCK_BYTES or file is files[-1]:
            yield from_rows(["text", "label", "file"], rows)
            rows, size = [], 0


def _spelt(name: str) -> str:
    """Return a file's name as UTF-8 spells it, whatever the locale."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
