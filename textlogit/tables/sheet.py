"""The cells of a workbook, as values with their number formats, and as text."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, NamedTuple, Self

import pyarrow as pa
from numpy import ndarray
from python_calamine import CellError

from textlogit.arrays.arrow import Column
from textlogit.tables.batch import Batch
from textlogit.tables.cells import as_text, typed_column
from textlogit.tables.xlsx import NumberFormat

_ZEROS = re.compile(r"0[0 ./\\-]*0")  # As in 00000 or 000\-0000, but see `pads_with_zeros`
_EXACT_WHOLE_NUMBERS = 2**53


class Formatted(NamedTuple):
    value: Any
    number_format: NumberFormat


@dataclass(frozen=True)
class SheetBatch(Batch):
    cells: dict[str, list[Any]]  # By column: None, a plain value, a CellError or a Formatted

    def slice(self, start: int, size: int) -> Self:
        cells = {name: column[start : start + size] for name, column in self.cells.items()}
        return replace(super().slice(start, size), cells=cells)

    def filter(self, is_kept: ndarray) -> Self:
        cells = {name: list(compress(column, is_kept)) for name, column in self.cells.items()}
        return replace(super().filter(is_kept), cells=cells)

    def renamed(self, names: dict[str, str]) -> Self:
        return replace(
            super().renamed(names), cells={names.get(name, name): column for name, column in self.cells.items()}
        )

    def with_column(self, name: str, texts: Column) -> Self:
        return replace(super().with_column(name, texts), cells=self.cells | {name: texts.to_pylist()})

    def typed(self) -> pa.Table:
        names = self.table.column_names
        return pa.Table.from_arrays(
            [typed_column(_dated(self.values(name)), self.table[name]) for name in names], names
        )

    def values(self, name: str) -> Sequence[Any]:
        return list(map(_plain_value, self.cells[name]))


def pads_with_zeros(code: NumberFormat) -> bool:
    """Tell whether a format shows a whole number with leading zeros, as postal codes have."""
    return isinstance(code, str) and bool(_ZEROS.fullmatch(code)) and "." not in code.replace("\\.", "")


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, Formatted):
        return _padded(cell) or cell_text(cell.value)
    return str(cell).upper() if isinstance(cell, bool) else as_text(cell) or ""


def _padded(cell: Formatted) -> str | None:
    value, code = cell
    if not (isinstance(value, float) and value.is_integer() and value >= 0 and pads_with_zeros(code)):
        return None
    places = str(code).replace("\\", "")
    digits = str(int(value)).zfill(places.count("0"))
    extra = len(digits) - places.count("0")
    return digits[:extra] + places.replace("0", "{}").format(*digits[extra:])


def _plain_value(cell: Any) -> Any:
    """Return a cell for a format with no number formats: padded digits as text, and whole numbers as integers."""
    if isinstance(cell, Formatted):
        return _padded(cell) or _plain_value(cell.value)
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < _EXACT_WHOLE_NUMBERS:
        return int(cell)
    return cell.value if isinstance(cell, CellError) else cell


def _dated(values: Sequence[Any]) -> list[Any]:
    """In a column of dates with times, those at midnight are read as bare dates. Give them their time back."""
    if datetime.datetime not in set(map(type, values)):
        return list(values)
    return [datetime.datetime.combine(v, datetime.time()) if type(v) is datetime.date else v for v in values]
