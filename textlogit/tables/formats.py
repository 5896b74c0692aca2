"""Telling one file's format, and handing it to that format's reader."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain

import pyarrow as pa

from textlogit.errors import InputError
from textlogit.tables import lines, records
from textlogit.tables.batch import Batch
from textlogit.tables.delimited import read_delimited
from textlogit.tables.folders import read_documents
from textlogit.tables.json_array import array_as_lines
from textlogit.tables.layout import find_layout, is_evident
from textlogit.tables.source import EmptyFileError, Source, first_line

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_ARROW = (b"ARRO", b"\xff\xff\xff\xff")
_WORKBOOK_MEMBERS = ("[Content_Types].xml", "content.xml")
_JSON = (".jsonl", ".ndjson", ".json")


@contextmanager
def explained(name: object) -> Iterator[None]:
    """Turn what goes wrong in reading a file into a refusal."""
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(f"{error.filename or name} does not exist; check the path") from None
    except PermissionError as error:
        raise InputError(f"cannot read {error.filename or name}: permission denied; make it readable") from None
    except (OSError, EOFError, NotImplementedError, zlib.error, zipfile.BadZipFile, pa.ArrowInvalid) as error:
        reason = " ".join(str(error).split())[:100]
        raise InputError(f"{name} is cut off or damaged ({reason}); save or download it again") from None


def read_file(source: Source) -> Iterator[Batch]:
    """Yield at least one batch."""
    with explained(source):
        if str(source.path) != "-" and source.path.is_dir():
            yield from read_documents(source)
        elif source.magic == b"PAR1" or (source.magic in _ARROW and source.suffix in (".arrow", ".feather")):
            from textlogit.tables.parquet import read_arrow, read_parquet

            yield from (read_parquet if source.magic == b"PAR1" else read_arrow)(source)
        elif source.magic == _OLD_EXCEL or any(member.filename in _WORKBOOK_MEMBERS for member in source.members):
            from textlogit.tables.workbook import read_workbook

            yield read_workbook(source)
        elif source.suffix in (".parquet", ".arrow", ".xlsx") and source.path.exists():
            raise InputError(f"{source} is empty, cut off or not {source.suffix} inside; unpack it or save it again")
        else:
            yield from _read_text(source)


def _has_more_lines(start: bytes) -> bool:
    """Tell whether an opening bracket begins only a bad line of JSON Lines: no array has `]` and then `{`."""
    return bool(re.match(rb"\s*\[[^\n]*\]\s*\n\s*\{", start))


def _read_text(source: Source) -> Iterator[Batch]:
    if source.options.sheet is not None:
        raise InputError(f"{source} is not a workbook, so it has no sheets; leave out --sheet or data.sheet")
    chunks = source.chunks()
    start = next(chunks, b"")
    chunks = chain([start], chunks)
    if re.match(rb"\s*\[" if source.suffix in _JSON else rb'\s*\[\s*\{\s*"', start) and not _has_more_lines(start):
        batches = records.read_json_lines(source, array_as_lines(source, chunks))
        return (replace(batch, in_array=True) for batch in batches)
    rest = source.blocks(chunks)
    first = next(rest, b"")
    line, to_train = first_line(first), source.options.to_train
    is_delimited = source.suffix in (".csv", ".tsv", ".tab") or source.options.separator is not None
    if not first or (not line and (is_delimited or source.suffix in _JSON or to_train)):
        raise EmptyFileError(f"{source} is empty; give a table with at least one row")
    if b"\0" in line and not (source.suffix in _JSON and source.options.skipped):
        raise InputError(f"{source} is binary, not a table; save it as CSV, Excel, Parquet or JSON Lines")
    if source.suffix in _JSON or (line.startswith(b"{") and records.parse_object(line)):
        return records.read_json_lines(source, chain([first], rest))
    if not is_delimited and re.search(lines.FASTTEXT_LABEL.encode(), line):
        return lines.read_fasttext(source, chain([first], rest))
    layout = find_layout(source, first)
    if layout and (is_delimited or to_train or is_evident(layout, source, first)):
        return read_delimited(source, layout, first, rest)
    return lines.read_plain(source, chain([first], rest))
