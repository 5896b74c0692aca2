"""Cutting delimited text into blocks of whole rows, and checking its quotes.

Python's `csv` module is the judge of what is valid. Arrow is many times faster but accepts any quoting, so it gets
only the blocks in which every quote plainly opens or closes a cell.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from textlogit import limits


class BadQuoteError(Exception):
    """The next row has a quoted cell that never closes, or that goes on after its closing quote."""


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None  # None where quotes are mere text
    padded: bool = False  # Whether a space follows each separator

    def reader(self, text: str, strict: bool = True) -> Any:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.MAX_ROW_BYTES))
        return csv.reader(
            io.StringIO(text, newline=""),
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=self.padded,
            strict=strict,
        )

    @property
    def suits_arrow(self) -> bool:
        return (self.separator + (self.quote or "")).isascii() and not self.padded


@dataclass(frozen=True)
class WholeRows:
    data: bytes
    spans_lines: bool  # Whether a quoted cell holds a line break
    parsed: list[list[str]] | None = None  # The rows, if the block is not one for Arrow
    is_bad: bool = False  # Then it has no rows, and stands for a line that was dropped.


def whole_rows(
    blocks: Iterable[bytes], dialect: Dialect, complete: bool = True, drop_bad: bool = False
) -> Iterator[WholeRows]:
    """Regroup blocks of lines into blocks of validly quoted rows. Unless `complete`, the last row may be unfinished.

    With `drop_bad`, a badly quoted row is taken to be its first line, and reading goes on from the next.
    """
    rest = b""
    for block in chain(blocks, [None] if complete else []):
        rest += block or b""
        while rest or block is not None:
            is_valid = True
            if not (rows := dialect.suits_arrow and _plain_rows(rest, dialect)):
                rows, is_valid = _parsed_rows(rest, dialect)
            if rows.data or block is not None:
                yield rows
            rest = rest[len(rows.data) :]
            if not rest or (is_valid and block is not None and len(rest) <= limits.MAX_ROW_BYTES):
                break
            if not drop_bad:
                raise BadQuoteError
            yield WholeRows(b"", spans_lines=False, is_bad=True)
            rest = re.sub(rb"[^\r\n]*(?:\r\n?|\n)?", b"", rest, count=1)


def _plain_rows(block: bytes, dialect: Dialect) -> WholeRows | None:
    """Return the block up to the end of its last row, if its quotes take turns to open and to close."""
    if not dialect.quote or dialect.quote.encode() not in block:
        return WholeRows(block, spans_lines=False)
    data = np.frombuffer(block, np.uint8)
    quotes = np.flatnonzero(data == ord(dialect.quote))
    is_boundary = np.zeros(256, bool)
    is_boundary[list(f"\r\n{dialect.separator}{dialect.quote}".encode())] = True  # "" closes and opens again.
    # A block ends with a line end, which so also stands before its first byte, at -1.
    if not (is_boundary[data[quotes[::2] - 1]].all() and is_boundary[data[quotes[1::2] + 1]].all()):
        return None
    line_ends = np.flatnonzero((data == ord("\n")) | (data == ord("\r")))
    row_ends = line_ends[np.searchsorted(quotes, line_ends) % 2 == 0]
    return WholeRows(block[: row_ends[-1] + 1 if len(row_ends) else 0], spans_lines=len(row_ends) < len(line_ends))


def _parsed_rows(block: bytes, dialect: Dialect) -> tuple[WholeRows, bool]:
    """Return the rows before the first that is unfinished or invalid, and False if that one is invalid."""
    reader, rows, lines, is_valid = dialect.reader(block.decode()), [], 0, True
    try:
        for row in reader:
            rows.append(row)
            lines = reader.line_num
    except csv.Error as error:
        is_valid = "end of data" in str(error)  # Then the cell may close in the next block.
        block = b"".join(block.splitlines(keepends=True)[:lines])
    return WholeRows(block, lines > len(rows), rows), is_valid


def quotes_enclose_cells(blocks: Iterable[bytes], dialect: Dialect, width: int, complete: bool = True) -> bool:
    """Tell whether a tab-separated file uses quoting. Many do not, and their quotes are part of the texts."""
    spans_lines, lines_are_rows = False, width > 1
    try:
        for rows in whole_rows(blocks, dialect, complete):
            if lines_are_rows and rows.spans_lines:
                spans_lines = True
                lines_are_rows = all(line.count(b"\t") == width - 1 for line in rows.data.splitlines() if line.strip())
    except BadQuoteError:
        return False
    # A stray opening quote and a later closing one pass for one cell, which would swallow the rows between them.
    return not (spans_lines and lines_are_rows)
