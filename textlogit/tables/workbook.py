"""Excel and OpenDocument workbooks."""

from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from textlogit.common.errors import InputError
from textlogit.tables.cells import as_text, from_rows, with_notes
from textlogit.tables.header import SAMPLE_ROWS, filled, find_header
from textlogit.tables.names import column_names, shown
from textlogit.tables.source import Source


def read_workbook(source: Source) -> pa.Table:
    """Read the first visible sheet whose header has usual column names, or failing that the first with any cell."""
    source.check_ahead()
    try:
        # Given a stream, calamine goes by the content and not by the file's name.
        with source.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheets = {
                sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
            }
    except CalamineError as error:
        raise InputError(f"{source} is cut off, locked or too large ({error}); save the table alone, anew") from None
    samples = {name: _texts(sheet.to_python(nrows=SAMPLE_ROWS)) for name, sheet in sheets.items()}
    headers = {name: find_header(rows, source.names) for name, rows in samples.items() if any(map(filled, rows))}
    if not headers:
        raise InputError(f"{source} is empty; save the table on its first sheet")
    name = max(headers, key=lambda name: (min(headers[name].usual, 2), len(headers[name].cells) > source.labelled))
    header, rows = headers[name], _texts(sheets[name].to_python())

    # A title or a margin may widen the sheet beyond the table.
    data = rows[header.start :]
    used = [i for i, cell in enumerate(header.cells) if cell or any(row[i] for row in data)]
    blank = [None if len(used) > 1 else ""] * len(used)
    cells = [[row[i] for i in used] if any(row) else blank for row in data]
    names = column_names([header.cells[i] for i in used], source)
    table = from_rows(names, [row for row in cells if source.labelled or row[0] is not None])
    chosen = [f"Read the sheet {shown(name)}, one of {len(headers)}."] if len(headers) > 1 else []
    return with_notes(table, chosen + header.notes)


def _texts(rows: list[list[Any]]) -> list[list[str]]:
    return [[_text(value) for value in row] for row in rows]


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):  # A workbook holds every number as a float.
        return repr(value).removesuffix(".0")
    return as_text(value) or ""
