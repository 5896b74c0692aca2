"""Finding the header among the first rows of a sheet or a delimited file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from textlogit.errors import InputError
from textlogit.messages import listed, shown
from textlogit.tables.cells import NUMBER
from textlogit.tables.names import column_names, fold, is_made_up, is_usual, role_of
from textlogit.tables.source import Source

SAMPLE_ROWS = 500
TITLE_ROWS = 20
_NAME_ENDINGS = ("?", ":", ")")  # As the questions of a form have

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    cells: Row  # Empty strings if the table has no header.
    start: int  # The index of the first data row.
    usual: int  # How many of the cells are usual or given column names.
    notes: list[str]  # What to tell the user.
    doubt: str | None = (
        None  # A cell that may as well be the first text, where nothing else shows that this is a header
    )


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
    below = [rows[i] for i in used if i > first and len(rows[i]) == len(rows[first])]
    is_data = _is_data(rows[first], below, given)
    for i in reversed(usual):
        if usual[i] and (i < first or (i == first and not is_data)):
            return header_at(i)
    if not is_data and not any(map(is_made_up, given)):
        return replace(header_at(first), doubt=_doubtful_name(rows[first], below))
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
    columns = _with_columns(row, below)
    if any(is_usual(cell, given) and (cell not in column or row in below) for cell, column in columns):
        return False
    for cell, column in columns:
        if column and all(re.fullmatch(NUMBER, value) for value in [cell, *column]):
            return True
        if cell in column or _has_their_shape(cell, column):
            return True
    if any(_are_labels(column) for _, column in columns):
        return False  # The first row has none of them.
    return any(len(cell.split()) > 3 and not cell.endswith(_NAME_ENDINGS) for cell in row)


def _with_columns(row: Row, below: Sequence[Row]) -> list[tuple[str, list[str]]]:
    """Pair each cell of a row with the filled cells under it."""
    return [(cell, [other[i] for other in below if other[i].strip()]) for i, cell in enumerate(row)]


def _has_their_shape(cell: str, column: list[str]) -> bool:
    """Tell whether a cell differs from most of those under it only in its digits, as identifiers and dates do."""
    shape = re.sub(r"\d+", "0", cell)
    return "0" in shape and 2 * sum(re.sub(r"\d+", "0", value) == shape for value in column) > len(column)


def _are_labels(column: list[str]) -> bool:
    return bool(column) and 2 * len(set(column)) <= min(len(column), 40)


def _doubtful_name(row: Row, below: Sequence[Row]) -> str | None:
    """Return a cell of several words above a column of prose, unless some other cell is plainly a name."""
    columns = _with_columns(row, below)
    for cell, column in columns:
        is_over_numbers = bool(column) and all(re.fullmatch(NUMBER, value) for value in column)
        if is_over_numbers or _are_labels(column) or cell.endswith(_NAME_ENDINGS) or role_of(cell.removesuffix("s")):
            return None
    return next((cell for cell, column in columns if " " in cell.strip() and any(" " in v for v in column)), None)


def header_names(header: Header, source: Source) -> list[str]:
    """Return the columns' names, and tell the user how they were found."""
    if header.doubt and not source.options.to_train:  # In training, the labels under it tell.
        cell, place = shown(header.doubt), header.cells.index(header.doubt) + 1
        raise InputError(
            f"{source}: is {cell} the name of a column, or the first text? If it is a name, give --text {cell}; "
            f"if the table has no header, give --text column{place}"
        )
    for note in header.notes:
        source.tell(note)
    return column_names(header.cells, source)
