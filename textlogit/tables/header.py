"""Finding the header among the first rows of a sheet or a delimited file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from textlogit.tables.cells import NUMBER
from textlogit.tables.names import fold, is_usual, listed, role_of

SAMPLE_ROWS = 500
TITLE_ROWS = 20

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    cells: Row  # Empty strings if the table has no header.
    start: int  # The index of the first data row.
    usual: int  # How many of the cells are usual or given column names.
    notes: list[str]  # What to tell the user.


def filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def find_header(rows: Sequence[Row], given: Sequence[str]) -> Header:
    """Return the header of a table that begins with these rows, at least one of which has a filled cell."""
    used = [i for i, row in enumerate(rows) if filled(row)]
    usual = {i: sum(is_usual(cell, given) for cell in rows[i]) for i in used[:TITLE_ROWS]}
    # Ties go to the later rows, which are less likely to be a title.
    width = Counter(len(rows[i]) for i in reversed(used)).most_common(1)[0][0]
    first = next((i for i in usual if not _is_title(rows, i, width)), used[0])

    def title(end: int) -> list[str]:
        lines = [" ".join(rows[i]).strip() for i in used if i < end]
        return [f"Took {listed(lines, 3)} as a title above the table."] if lines else []

    def header_at(i: int) -> Header:
        return Header(rows[i], i + 1, usual[i], title(i))

    for i, count in usual.items():
        if count >= 2 and (i <= first or _overrules(rows, i, first, width, given)):
            return header_at(i)
    if width == 1 and not usual[first]:  # Only a name tells a single column's header from its title.
        first = next((i for i in used[1:3] if usual[i] and not filled(rows[i - 1])), first)
    is_data = _is_data(rows[first], [rows[i] for i in used if i > first], given)
    for i in reversed(usual):
        if usual[i] and (i < first or (i == first and not is_data)):
            return header_at(i)
    if not is_data:
        return header_at(first)
    width = len(rows[first])
    start = 0 if width == 1 else next(i for i in used if len(rows[i]) == width)
    return Header([""] * width, start, 0, [*title(start), "Found no header: the columns are column1, column2, ..."])


def _overrules(rows: Sequence[Row], i: int, first: int, width: int, given: Sequence[str]) -> bool:
    """Tell whether row i, with its usual names, is the header, although an earlier row spans the table.

    Cells of data can be such words too, as "feedback" and "question" are among kinds of ticket.
    """
    fixed = {"text", "label", *map(fold, given)}
    own, earlier = (len(fixed.intersection(map(fold, rows[at]))) for at in (i, first))
    has_names = any(is_usual(cell, given) for cell in rows[first])
    if own >= 2 or earlier:
        return own > earlier
    if any(re.fullmatch(NUMBER, cell) for cell in rows[i]) or (has_names and _is_title(rows, i, width)):
        return False
    set_apart = i == first + 1 or filled(rows[i - 1]) < min(2, width)
    return set_apart or (not has_names and all(is_usual(cell, given) for cell in rows[i] if cell.strip()))


def _is_title(rows: Sequence[Row], i: int, width: int) -> bool:
    row = rows[i]
    if width == 1:
        return False
    if filled(row) == 1:
        return len(row) != 2 or bool(row[0].strip())  # pandas writes an index and one column as ",name".
    return len(row) != width and i + 1 < len(rows) and not filled(rows[i + 1])


def _is_data(row: Row, below: Sequence[Row], given: Sequence[str]) -> bool:
    """Tell whether a table's first row is like those below it."""
    if list(row) == [str(i) for i in range(len(row))]:  # What pandas calls columns with no names.
        return False
    if len(row) == 1:
        words = row[0].split()
        is_name = (row[0].isascii() and row[0].isidentifier()) or (len(words) <= 2 and role_of(row[0]))
        return not (is_name or is_usual(row[0], given))
    below = [other for other in below if len(other) == len(row)]
    columns = [(cell, [other[i] for other in below if other[i].strip()]) for i, cell in enumerate(row)]
    if any(is_usual(cell, given) and (cell not in column or row in below) for cell, column in columns):
        return False
    for cell, column in columns:
        if column and all(re.fullmatch(NUMBER, value) for value in [cell, *column]):
            return True
        if cell in column:
            return True
    if any(column and 2 * len(set(column)) <= min(len(column), 40) for _, column in columns):
        return False  # A few labels repeat below, and the first row has none of them.
    return any(len(cell.split()) > 3 and not cell.endswith(("?", ":", ")")) for cell in row)
