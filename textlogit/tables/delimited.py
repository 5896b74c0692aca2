"""Comma-, semicolon- and tab-separated text.

Arrow parses the bulk, but it accepts any quoting, so a pattern first checks each block and cuts it at a row's end.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from textlogit.common import limits
from textlogit.common.errors import InputError
from textlogit.tables.arrow import TEXT
from textlogit.tables.cells import from_rows, with_notes
from textlogit.tables.header import SAMPLE_ROWS, Header, filled, find_header
from textlogit.tables.names import column_names, fold, is_usual, role_of
from textlogit.tables.source import Source

_INSIDE_QUOTES = rb'"(?:[^"]++|"")*+'


class _BadQuote(Exception):
    """The next row has a quoted cell that never closes, or that goes on after its closing quote."""


@dataclass(frozen=True)
class Layout:
    separator: str
    header: Header
    offset: int  # Bytes before the first data row.
    regular: float  # The share of the first rows that are as wide as the header.
    quoted_header: bool


def find_layout(source: Source, first: bytes) -> Layout | None:
    """Return the separator and header that suit the first block best, or None if it has no cell."""
    lines = first.splitlines(keepends=True)[: 4 * SAMPLE_ROWS]
    separators = "\t,;" if source.suffix in (".tsv", ".tab") else ",\t;"
    layouts = [layout for separator in separators if (layout := _layout(source, lines, separator))]

    def merit(layout: Layout) -> tuple[int, float, bool]:
        split = len(layout.header.cells) > 1 and (layout.regular > 0.9 or any(layout.header.cells))
        # Texts often hold commas by chance, and seldom tabs.
        return layout.header.usual, split * layout.regular, split and layout.separator == "\t"

    return max(layouts, key=merit, default=None)


def _layout(source: Source, lines: list[bytes], separator: str) -> Layout | None:
    rows, ends = [], [0]
    for quoted in (True, False):
        reader = _reader(b"".join(lines), separator, quoted, strict=separator == "\t")
        try:
            for row in islice(reader, SAMPLE_ROWS):
                rows.append(row)
                ends.append(reader.line_num)
            break
        except csv.Error:
            if reader.line_num == 4 * SAMPLE_ROWS:  # The sample ends inside a cell.
                break
            rows, ends = [], [0]
    if not any(map(filled, rows)):
        return None
    header = find_header(rows, source.names)
    width, data = len(header.cells), [row for row in rows[header.start :] if filled(row)]
    if width > 1 and len(data) > 1 and all(row[width:] == [""] for row in data):  # Rows end with a separator.
        header, width = replace(header, cells=[*header.cells, ""]), width + 1
    regular = (1 + sum(len(row) == width for row in data)) / (1 + len(data))
    above = lines[: ends[header.start]]
    quoted_header = bool(above) and above[-1].startswith(b'"')
    return Layout(separator, header, sum(map(len, above)), regular, quoted_header)


def is_evident(layout: Layout, source: Source, first: bytes) -> bool:
    """Tell whether text that may be plain lines is a table beyond doubt."""
    header = layout.header
    if header.usual >= 2 or (layout.separator == "\t" and len(header.cells) > 1 and layout.regular == 1):
        return True
    if any(fold(cell) in map(fold, source.names) for cell in header.cells):
        return True
    if header.start != 1 or len(first) == layout.offset:
        return False
    if len(header.cells) == 1:
        return fold(header.cells[0]) == "text"
    is_prose = any(cell.startswith(" ") for cell in header.cells)
    return not is_prose and any(is_usual(cell, ()) and role_of(cell) == "text" for cell in header.cells)


def read_delimited(source: Source, layout: Layout, first: bytes, rest: Iterator[bytes]) -> Iterator[pa.Table]:
    names = column_names(layout.header.cells, source)
    separator = layout.separator
    done = 0
    try:
        for block, quoted in _with_quoting(source, layout, chain([first[layout.offset :]], rest)):
            table = _parse(block, names, separator, quoted)
            if table is None:
                rows = list(_padded(_reader(block, separator, quoted), len(names), done, source))
                done += len(rows)
                table = from_rows(names, [row for row in rows if source.labelled or row[0] is not None])
            else:
                done += table.num_rows
            yield with_notes(table, layout.header.notes)
    except _BadQuote:
        raise InputError(
            f"{source}, row {done + 1}: a cell opens with a quote but does not end with one; if the file is not "
            'cut off, put the cell in quotes and double those inside it ("")'
        ) from None


def _with_quoting(source: Source, layout: Layout, blocks: Iterator[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Yield blocks of whole rows, and whether quotes enclose cells. In a tab-separated file they may be mere text."""
    if layout.separator != "\t" or layout.quoted_header:
        yield from ((block, True) for block in _whole_rows(blocks, layout.separator))
        return
    for block in blocks:
        if b'"' in block:
            break
        yield block, False
    else:
        return
    width = len(layout.header.cells)
    ahead = [block, *islice(blocks, 1)]
    if source.is_file:
        again = source.blocks()
        quoted = _uses_quotes(chain([next(again)[layout.offset :]], again), width)
    else:
        quoted = _uses_quotes(ahead, width, complete=len(ahead) == 1)
    for block in _whole_rows(chain(ahead, blocks), "\t") if quoted else chain(ahead, blocks):
        if quoted and not source.is_file and not _uses_quotes([block], width):
            raise InputError(f"{source} has both quoted cells and stray quotes; read the table from a file")
        yield block, quoted


def _uses_quotes(blocks: Iterable[bytes], width: int, complete: bool = True) -> bool:
    quoted_cell = re.compile(rb'"(?<![^\t\r\n]")(?:[^"]++|"")*+"')
    spans_lines, lines_are_rows = False, width > 1
    try:
        for block in _whole_rows(blocks, "\t", complete):
            if lines_are_rows and re.search(rb"[\r\n]", b"".join(quoted_cell.findall(block))):
                spans_lines = True
                lines_are_rows = all(line.count(b"\t") == width - 1 for line in block.splitlines() if line.strip())
    except _BadQuote:
        return False
    # A stray opening quote and a later closing one pass for one cell, which would swallow the rows between them.
    return not (spans_lines and lines_are_rows)


def _whole_rows(blocks: Iterable[bytes], separator: str, complete: bool = True) -> Iterator[bytes]:
    """Regroup blocks of lines into blocks of strictly quoted rows. Unless `complete`, the last may be unfinished."""
    inner = rb"[^%s\r\n]" % separator.encode()
    part = rb'[^"\r\n]++|(?<!%s)%s"(?!%s)|(?<=%s)"' % (inner, _INSIDE_QUOTES, inner, inner)
    rows = re.compile(rb"(?:(?:%s)*+[\r\n])*+" % part)
    unfinished = re.compile(rb"(?:%s)*+%s" % (part, _INSIDE_QUOTES))
    rest = b""
    for block in blocks:
        block = rest + block
        match = rows.match(block) if b'"' in block else None
        end = match.end() if match else len(block)
        yield block[:end]
        rest = block[end:]
        if rest and (len(rest) > limits.MAX_ROW_BYTES or not unfinished.fullmatch(rest)):
            raise _BadQuote
    if rest and complete:
        raise _BadQuote


def _parse(block: bytes, names: list[str], separator: str, quoted: bool) -> pa.Table | None:
    """Parse a block with Arrow. Return None if it has empty or ragged rows, which Arrow cannot tell apart or number."""
    try:
        table = pyarrow.csv.read_csv(
            # Arrow drops a byte-order mark from the start of its input, even if that is part of a cell.
            pa.BufferReader(b"\xef\xbb\xbf" + block),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 4),
            pyarrow.csv.ParseOptions(
                delimiter=separator, quote_char=quoted and '"', newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    for batch in table.to_batches() if len(names) > 1 else []:
        offsets = sum(np.frombuffer(column.buffers()[1], np.int64, len(batch) + 1) for column in batch.columns)
        if not np.diff(offsets).all():
            return None
    return table


def _reader(block: bytes, separator: str, quoted: bool, strict: bool = False) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.MAX_ROW_BYTES))
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    return csv.reader(io.StringIO(block.decode(), newline=""), delimiter=separator, quoting=quoting, strict=strict)


def _padded(rows: Iterable[list[str]], width: int, done: int, source: Source) -> Iterator[list[str] | list[None]]:
    """Yield rows of the header's width. A blank line is an empty cell in one column, and nulls in more."""
    for number, row in enumerate(rows, done + 1):
        if len(row) == width:
            yield row
        elif not filled(row):
            yield [""] if width == 1 else [None] * width
        else:
            raise InputError(
                f"{source}, row {number}: the number of cells is {len(row)}, not {width}; complete the row, "
                "or put quotes around a text that holds a separator or a line break"
            )
