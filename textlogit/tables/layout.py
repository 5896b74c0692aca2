"""Finding the separator, the quote and the header of delimited text, from its first rows."""

import csv
import re
from dataclasses import dataclass, replace
from itertools import islice

from textlogit.errors import InputError
from textlogit.tables.header import SAMPLE_ROWS, Header, filled, find_header
from textlogit.tables.names import fold, is_usual, role_of
from textlogit.tables.quoting import Dialect
from textlogit.tables.source import Source, first_line

_SAMPLE_LINES = 4 * SAMPLE_ROWS
_REGULAR = 0.9  # With this share of rows as wide as the header, the others are at fault and not the separator.


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    header: Header
    offset: int  # Bytes before the first data row.
    regular: float  # The share of the first rows that are as wide as the header.
    quoted_header: bool

    @property
    def width(self) -> int:
        return len(self.header.cells)


def find_layout(source: Source, first: bytes) -> Layout | None:
    """Return the separator, quote and header that suit the first block best, or None if it has no cell."""
    lines, given_quote = first.splitlines(keepends=True)[:_SAMPLE_LINES], source.options.quote
    quote = '"' if given_quote is None else None if given_quote in ("", "none") else _character(given_quote, "quote")
    separators = _separators(source, first)
    if quote in separators:
        raise InputError("the separator and the quote cannot be the same character; correct --separator or --quote")
    best = _best_layout(source, lines, [Dialect(separator, quote) for separator in separators])
    if best and given_quote is None and (best.regular < 1 or best.width == 1):
        other = _best_layout(source, lines, [Dialect(s, "'") for s in separators if _opens_a_cell(lines, s)])
        if other and other.regular == 1 and other.width > 1 and _merit(other) > _merit(best):
            return other
    return best


def _opens_a_cell(lines: list[bytes], separator: str) -> bool:
    """Tell whether ' begins a cell. If not, taking it as the quote would only hide a " that never closes."""
    return any(re.search(b"(?:^|%b ?)'" % re.escape(separator.encode()), line) for line in lines)


def _separators(source: Source, first: bytes) -> list[str]:
    if (given := source.options.separator) is not None:
        return ["\t" if given in ("tab", r"\t") else _character(given, "separator")]
    usual = "\t,;|" if source.suffix in (".tsv", ".tab") else ",\t;|"
    # Any other symbol is tried if it stands between column names, as in `text@label`.
    line = first_line(first)[:1000].decode(errors="ignore")
    symbols = dict.fromkeys(re.findall(r"[^\w .\"'-]", line))
    names = source.options.known_names
    return [*usual, *(s for s in symbols if s not in usual and all(is_usual(c, names) for c in line.split(s)))]


def _character(given: str, role: str) -> str:
    if len(given) != 1 or given in "\r\n":
        other = "tab" if role == "separator" else "none"
        raise InputError(f"the {role} is {given!r}; give --{role} or data.{role} one character, or {other}")
    return given


def _best_layout(source: Source, lines: list[bytes], dialects: list[Dialect]) -> Layout | None:
    return max(filter(None, (_layout(source, lines, dialect) for dialect in dialects)), key=_merit, default=None)


def _merit(layout: Layout) -> tuple[int, float, bool]:
    splits = layout.width > 1 and (layout.regular > _REGULAR or any(layout.header.cells))
    # Texts often hold commas by chance, and seldom tabs.
    return layout.header.usual, splits * layout.regular, splits and layout.dialect.separator == "\t"


def _layout(source: Source, lines: list[bytes], dialect: Dialect) -> Layout | None:
    rows, ends = _sample(lines, dialect)
    if not any(map(filled, rows)):
        return None
    header = find_header(rows, source.options.known_names)
    later_cells = [cell for row in rows[max(header.start - 1, 0) :][:3] for cell in row[1:] if cell]
    if not dialect.padded and header.usual and later_cells and all(cell.startswith(" ") for cell in later_cells):
        return _layout(source, lines, replace(dialect, padded=True))
    width, data = len(header.cells), [row for row in rows[header.start :] if filled(row)]
    if width > 1 and len(data) > 1 and all(row[width:] == [""] for row in data):  # Rows end with a separator.
        header, width = replace(header, cells=[*header.cells, ""]), width + 1
    regular = (1 + sum(len(row) == width for row in data)) / (1 + len(data))
    above = lines[: ends[header.start]]
    quoted_header = bool(above) and above[-1].startswith(b'"')
    return Layout(dialect, header, sum(map(len, above)), regular, quoted_header)


def _sample(lines: list[bytes], dialect: Dialect) -> tuple[list[list[str]], list[int]]:
    """Return the first rows, and for each row the number of lines before it."""
    reader = dialect.reader(b"".join(lines).decode(), strict=dialect.separator == "\t" or dialect.quote == "'")
    rows, ends = [], [0]
    try:
        for row in islice(reader, SAMPLE_ROWS):
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error:
        if reader.line_num < _SAMPLE_LINES and dialect.quote:  # Otherwise the sample just ends inside a cell.
            return _sample(lines, replace(dialect, quote=None))
    else:
        if ends[-1] == _SAMPLE_LINES and len(rows) > 1:  # The sample may end inside the last row, which then misleads.
            return rows[:-1], ends[:-1]
    return rows, ends


def check_fit(layout: Layout, source: Source) -> None:
    """Refuse a file that none of the separators cuts into a table, rather than blame one of its rows."""
    is_cut = layout.width > 1 or not source.options.to_train
    if layout.header.usual or (is_cut and layout.regular > _REGULAR):
        return
    given = source.options.separator
    tried = "no separator (comma, tab, semicolon or |) cuts" if given is None else f"{given!r} does not cut"
    raise InputError(
        f"{source}: {tried} its rows into the same columns; name the separator with --separator and the quote with "
        "--quote (data.separator, data.quote), or save it as CSV with quotes around the texts"
    )


def is_evident(layout: Layout, source: Source, first: bytes) -> bool:
    """Tell whether text that may be plain lines is a table beyond doubt."""
    header, options = layout.header, source.options
    if header.usual >= 2 or (layout.dialect.separator == "\t" and layout.width > 1 and layout.regular == 1):
        return True
    if any(fold(cell) in map(fold, options.names) for cell in header.cells):
        return True
    if header.start != 1 or len(first) == layout.offset:
        return False
    expected = ["text", *map(fold, options.expected)]
    if layout.width == 1:
        return fold(header.cells[0]) in expected
    is_prose = layout.dialect.padded or any(cell.startswith(" ") for cell in header.cells)
    names_a_text = (fold(cell) in expected or (is_usual(cell, ()) and role_of(cell) == "text") for cell in header.cells)
    return not is_prose and any(names_a_text)
