"""Writing a table as an .xlsx workbook."""

import datetime
import io
import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any
from unicodedata import east_asian_width

import xlsxwriter
from python_calamine import CellError

from textlogit.errors import InputError
from textlogit.files import scratch_folder
from textlogit.tables.batch import Batch
from textlogit.tables.cells import as_text, python_values
from textlogit.tables.names import SUGGESTED_ROW
from textlogit.tables.sheet import Formatted, SheetBatch
from textlogit.tables.xlsx import NumberFormat

MOST_ROWS, MOST_COLUMNS, LONGEST_CELL = 1_048_576, 16_384, 32_767
_DIGITS = 15  # Excel keeps no more of a number, so a longer identifier is written as text.
_MEASURED_ROWS = 100
_NARROWEST, _WIDEST, _MARGIN = 8, 70, 2  # Of a column, in digits
_TIME_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


class _Exact(float):
    """XlsxWriter formats a number with sixteen digits, and some need seventeen."""

    def __format__(self, _: str) -> str:
        return repr(float(self)).removesuffix(".0")


def write_workbook(file: Any, batches: Iterator[Batch], own: list[str], added: list[str], path: str | Path) -> None:
    """Write the columns named in `own` and then those in `added`. Messages call the file `path`."""

    def refusal(problem: str) -> InputError:
        return InputError(f"cannot write {path}: {problem}; write a .csv or .parquet file instead")

    def rows() -> Iterator[Sequence[Any]]:
        yield own + added
        done = 1
        for batch in batches:
            if (done := done + len(batch)) > MOST_ROWS:
                raise refusal(f"Excel holds at most {MOST_ROWS - 1:,} rows under a header")
            cells_of = batch.cells.__getitem__ if isinstance(batch, SheetBatch) else batch.values
            yield from zip(*map(cells_of, own), *map(python_values, batch.added.values()), strict=True)

    if len(own + added) > MOST_COLUMNS:
        raise refusal(f"Excel holds at most {MOST_COLUMNS:,} columns")
    packed = io.BytesIO()
    with scratch_folder() as scratch:
        book = xlsxwriter.Workbook(packed, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})  # The same table gives the same bytes.
        writer = _CellWriter(book)
        try:
            first = list(islice(rest := rows(), _MEASURED_ROWS))
            # Whoever fills in suggested rows must read each text whole.
            writer.fit_columns(first, wrap=SUGGESTED_ROW in own)
            for i, row in enumerate(chain(first, rest)):
                for j, cell in enumerate(row):
                    if cell is not None and not writer.write(i, j, cell):
                        raise refusal(f"row {i} has a cell of more than Excel's {LONGEST_CELL:,} characters")
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise OSError(str(error)) from error
        finally:
            writer.sheet.row_data_fh.close()
    file.write(packed.getbuffer())


class _CellWriter:
    def __init__(self, book: xlsxwriter.Workbook) -> None:
        self.sheet = book.add_worksheet()
        self.sheet.freeze_panes(1, 0)
        self.style = cache(lambda code: book.add_format({"num_format": code}))
        self.wrapped = book.add_format({"text_wrap": True, "valign": "top"})

    def fit_columns(self, rows: list[Sequence[Any]], wrap: bool) -> None:
        """Make room for these rows. At Excel's own width a text shows a word or two, and a date shows as ####."""
        for j, cells in enumerate(zip(*rows, strict=True)):
            width = min(max(_NARROWEST, *map(_width, cells)) + _MARGIN, _WIDEST)
            self.sheet.set_column(j, j, width, self.wrapped if wrap else None)

    def write(self, i: int, j: int, cell: Any, code: NumberFormat | None = None) -> bool:
        """Write a cell in its own type, or else as text, which is never a formula. Return False if it is too long."""
        if type(cell) is str:
            return self._write_text(i, j, cell)
        if isinstance(cell, Formatted):
            return self.write(i, j, *cell)
        if isinstance(cell, bool):
            self.sheet.write_boolean(i, j, cell)
        elif _is_excel_number(cell):
            self.sheet.write_number(i, j, _Exact(cell), self.style(code) if code else None)
        elif default := _time_format(cell):
            self.sheet.write_datetime(i, j, cell, self.style(code or default))
        elif isinstance(cell, CellError):
            try:
                self.sheet.write_error(i, j, cell.value)
            except ValueError:  # XlsxWriter does not know the newest errors.
                return self._write_text(i, j, cell.value)
        elif cell == cell:  # NaN is an empty cell.
            return self._write_text(i, j, as_text(cell) or "")
        return True

    def _write_text(self, i: int, j: int, text: str) -> bool:
        if 2 * len(text) > LONGEST_CELL and len(text.encode("utf-16-le")) > 2 * LONGEST_CELL:
            return False
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would copy this into the file as markup.
            self.sheet.write_rich_string(i, j, text[0], text[1], text[2:])
        else:
            self.sheet.write_string(i, j, text)
        return True


def _width(cell: Any) -> int:
    """Return about how many digits wide a cell is shown. A Chinese character takes two."""
    value = cell.value if isinstance(cell, Formatted) else cell
    text = _time_format(value) or as_text(value) or ""
    return sum(1 + (east_asian_width(character) in "WF") for character in text[:_WIDEST])


def _is_excel_number(value: Any) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int | Decimal) and len(Decimal(value).as_tuple().digits) <= _DIGITS


def _time_format(value: Any) -> str | None:
    """Return None for what is no date or time, and for those that Excel has not: with a zone, or before 1900."""
    if getattr(value, "tzinfo", None) or getattr(value, "year", 1900) < 1900:
        return None
    return next((code for kind, code in reversed(_TIME_FORMATS.items()) if isinstance(value, kind)), None)
