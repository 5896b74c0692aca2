"""Excel and OpenDocument workbooks: which sheet holds the table, and where on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from textlogit.arrays.arrow import from_numpy, strings
from textlogit.errors import InputError
from textlogit.messages import listed, shown
from textlogit.tables.batch import Batch
from textlogit.tables.header import SAMPLE_ROWS, Header, filled, find_header, header_names
from textlogit.tables.names import fold
from textlogit.tables.sheet import Formatted, SheetBatch, cell_text, pads_with_zeros
from textlogit.tables.source import Source
from textlogit.tables.xlsx import SheetXml

_SHORT_SHEET = 20  # Rows. Notes and codebooks are seldom longer.


@dataclass(frozen=True)
class _Sheet:
    name: str
    rows: list[list[Any]]
    row_places: Sequence[int]  # Where the sheet has each of `rows`. A sparse sheet's unused rows are left out.
    column_places: Sequence[int]
    xml: SheetXml | None  # Only of an .xlsx file

    def header(self, source: Source) -> Header | None:
        sample = [list(map(cell_text, row)) for row in self.rows[:SAMPLE_ROWS]]
        return find_header(sample, source.options.known_names) if any(map(filled, sample)) else None


def read_workbook(source: Source) -> Batch:
    source.check_ahead()
    try:
        # Given a stream, calamine goes by the content and not by the file's name.
        with source.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheet, header = _chosen_sheet(source, book)
        _add_formats(source, sheet)
    except (CalamineError, ParseError, KeyError) as error:
        raise InputError(f"{source} is cut off, locked or too large ({error}); save the table alone, anew") from None
    except OverflowError:
        raise InputError(f"{source} has a number too large for its date or time format; save it as .xlsx") from None
    return _table_on(sheet, header, source)


def _chosen_sheet(source: Source, book: CalamineWorkbook) -> tuple[_Sheet, Header]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if (given := source.options.sheet) is not None:
        names = [sheet.name for sheet in sheets if fold(sheet.name) == fold(given)]
        if not names:
            found = listed([sheet.name for sheet in sheets])
            raise InputError(f"{source} has no sheet {shown(given)} (found: {found}); correct --sheet or data.sheet")
    starts = {name: _load(source, book, name, None if len(names) == 1 else SAMPLE_ROWS) for name in names}
    headers = {name: header for name, start in starts.items() if (header := start.header(source))}
    if not headers:
        raise InputError(f"{source} is empty{'' if given is None else ' on that sheet'}; give a table with rows")
    name = max(headers, key=lambda name: _merit(starts[name], headers[name], source))
    if len(headers) > 1:
        others = listed([other for other in headers if other != name], 5)
        source.tell(f"Read the sheet {shown(name)}, and not {others}; --sheet or data.sheet overrules.")
    is_whole = len(names) == 1 or len(starts[name].rows) < SAMPLE_ROWS
    return starts[name] if is_whole else _load(source, book, name, None), headers[name]


def _merit(sheet: _Sheet, header: Header, source: Source) -> tuple[int, ...]:
    """Rank the sheets. The first among equals wins."""
    cells, options = set(map(fold, header.cells)), source.options
    return (
        len(cells.intersection(map(fold, options.names))),
        len(cells.intersection(map(fold, options.expected))),
        len(header.cells) > 1 or not options.to_train,
        len(cells & {"text", "label"}),
        len(sheet.rows) > _SHORT_SHEET,
        min(header.usual, 2),
    )


def _load(source: Source, book: CalamineWorkbook, name: str, most: int | None) -> _Sheet:
    xml = SheetXml(source.local_path, name) if any(m.filename == "xl/workbook.xml" for m in source.members) else None
    if xml is None or not xml.is_sparse():
        try:
            return _Sheet(name, *_cells(book, name, most), xml)
        except OverflowError:
            if xml is None:
                raise
    compact = xml.compacted()
    with CalamineWorkbook.from_filelike(compact.file) as copy:
        rows, row_places, column_places = _cells(copy, name, most)
    return _Sheet(name, rows, [compact.rows[i] for i in row_places], [compact.columns[i] for i in column_places], xml)


def _cells(book: CalamineWorkbook, name: str, most: int | None) -> tuple[list[list[Any]], range, range]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    rows, (top, left) = sheet.to_python(nrows=most, preserve_errors=True), sheet.start or (0, 0)
    return rows, range(top, top + len(rows)), range(left, left + sheet.width)


def _add_formats(source: Source, sheet: _Sheet) -> None:
    """Pair each number with its format. Training needs only those that change the digits."""
    to_train = source.options.to_train
    if sheet.xml is None:
        if not to_train:
            source.tell(f"{source} is not .xlsx, so its number formats, and with them leading zeros, are left out.")
        return
    if not to_train and sheet.xml.has_formulas():
        source.tell(f"The formulas of {source} come back as the values that were last saved with them.")
    if formats := sheet.xml.formats(pads_with_zeros if to_train else bool):
        rows = dict(zip(sheet.row_places, sheet.rows, strict=True))
        columns = {place: at for at, place in enumerate(sheet.column_places)}
        for (row, column), code in formats.items():
            if row in rows and column in columns and not isinstance(rows[row][columns[column]], str | CellError):
                rows[row][columns[column]] = Formatted(rows[row][columns[column]], code)


def _table_on(sheet: _Sheet, header: Header, source: Source) -> Batch:
    top = sheet.row_places[header.start - 1] + 1 if header.start else sheet.row_places[0]
    kept = [at for at in range(header.start, len(sheet.rows)) if any(map(_is_filled, sheet.rows[at]))]
    columns = list(zip(*(sheet.rows[at] for at in kept), strict=True)) or [()] * len(header.cells)
    # A title or a margin may widen the sheet beyond the table.
    used = [i for i, cell in enumerate(header.cells) if cell.strip() or any(map(_is_filled, columns[i]))]
    names = header_names(Header([header.cells[i] for i in used], 0, 0, header.notes, header.doubt), source)
    cells: dict[str, Sequence[Any]] = {name: columns[i] for name, i in zip(names, used, strict=True)}
    places = np.array([sheet.row_places[at] - top for at in kept], np.int64)
    if len(names) == 1:  # Here an empty cell is a row with an empty text.
        cells = {names[0]: _spread(cells[names[0]], places)}
    table = pa.Table.from_arrays([strings(map(cell_text, column)) for column in cells.values()], names)
    if not source.options.to_train:
        return SheetBatch(table, {name: [None if c == "" else c for c in column] for name, column in cells.items()})
    return Batch(table if len(names) == 1 else _with_blank_rows(table, places))


def _is_filled(cell: Any) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())


def _spread(cells: Sequence[Any], places: np.ndarray) -> list[Any]:
    column = [""] * (int(places.max(initial=-1)) + 1)
    for place, cell in zip(places.tolist(), cells, strict=True):
        column[place] = cell
    return column


def _with_blank_rows(table: pa.Table, places: np.ndarray) -> pa.Table:
    """Put each row at its place, with rows of nulls between."""
    if not len(places) or places[-1] + 1 == len(places):
        return table
    sources = np.full(places[-1] + 1, len(places))
    sources[places] = np.arange(len(places))
    blank = pa.Table.from_arrays([strings([None])] * table.num_columns, table.column_names)
    return pa.concat_tables([table, blank]).take(from_numpy(sources))
