"""What calamine does not give of an .xlsx sheet: its number formats, and a compact copy where cells lie far apart."""

import io
import posixpath
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from xml.etree import ElementTree

NumberFormat = str | int  # A code such as 00000, or the number of one of Excel's own
Place = tuple[int, int]  # A row and a column, from 0

_CELL = rb"<(?:\w+:)?c\b"
_REFERENCE = re.compile(rb'(%s[^>]*? r=")([A-Z]+)(\d+)' % _CELL)
_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_STYLE_OF_HUGE_NUMBER = re.compile(
    rb'(%s[^>]*?) s="\d+"(?=[^>]*>(?:<f.*?)?<(?:\w+:)?v>-?(?:\d{8}|[\d.]+[eE]\+?\d))' % _CELL
)
_SMALL_AREA = 2**20  # Cells of a sheet's rectangle that are cheap to hold, however few are filled


@dataclass(frozen=True)
class Compacted:
    """A workbook in which one sheet has lost its unused rows and columns."""

    file: io.BytesIO
    rows: list[int]  # The old place of each row
    columns: list[int]


@dataclass(frozen=True)
class SheetXml:
    path: Path
    name: str

    def is_sparse(self) -> bool:
        """Tell whether the sheet's rectangle is mostly empty, as it is with one stray cell in the last row."""
        with zipfile.ZipFile(self.path) as archive, archive.open(self._member) as sheet:
            stated, size = _DIMENSION.search(sheet.read(2**12)), archive.getinfo(self._member).file_size
        if stated:
            area = (_column_number(stated[1]) + 1) * int(stated[2])
        else:
            rows, columns = self._used()
            area = (max(rows, default=0) + 1) * (max(columns, default=0) + 1)
        return area > max(_SMALL_AREA, size // 8)  # A filled cell takes over twenty bytes.

    def compacted(self) -> Compacted:
        """Also take the formats off numbers that are too large for a date, which calamine would fail to convert."""
        rows, columns = self._used()
        new_rows = {b"%d" % (old + 1): b"%d" % (new + 1) for new, old in enumerate(rows)}
        new_columns = {_column_letters(old): _column_letters(new) for new, old in enumerate(columns)}
        xml = _REFERENCE.sub(lambda cell: cell[1] + new_columns[cell[2]] + new_rows[cell[3]], self._xml)
        xml, file = _STYLE_OF_HUGE_NUMBER.sub(rb"\1", _DIMENSION.sub(b'dimension ref="A1"', xml)), io.BytesIO()
        with zipfile.ZipFile(self.path) as archive, zipfile.ZipFile(file, "w") as copy:
            for member in archive.namelist():
                if member == self._member or not member.startswith(("xl/worksheets/", "xl/media/")):
                    copy.writestr(member, xml if member == self._member else archive.read(member))
        file.seek(0)
        return Compacted(file, rows, columns)

    def formats(self, wanted: Callable[[NumberFormat], bool]) -> dict[Place, NumberFormat]:
        """Return the number format of each cell that has a wanted one."""
        by_style = {b"%d" % style: code for style, code in enumerate(self._style_formats()) if code and wanted(code)}
        if not by_style:
            return {}
        cells = re.findall(rb'%s(?=[^>]* s="(%s)")[^>]*? r="([A-Z]+)(\d+)' % (_CELL, b"|".join(by_style)), self._xml)
        columns = {letters: _column_number(letters) for letters in {cell[1] for cell in cells}}
        return {(int(row) - 1, columns[letters]): by_style[style] for style, letters, row in cells}

    def has_formulas(self) -> bool:
        return b"</f>" in self._xml or b":f>" in self._xml

    def _used(self) -> tuple[list[int], list[int]]:
        cells = _REFERENCE.findall(self._xml)
        rows, columns = {cell[2] for cell in cells}, {cell[1] for cell in cells}
        return sorted(int(row) - 1 for row in rows), sorted(map(_column_number, columns))

    def _style_formats(self) -> list[NumberFormat]:
        styles = self._tree("xl/styles.xml")
        codes = {own.get("numFmtId"): own.get("formatCode", "") for own in styles.iterfind("{*}numFmts/*")}
        numbers = (style.get("numFmtId", "0") for style in styles.iterfind("{*}cellXfs/*"))
        return [codes[number] if number in codes else int(number) for number in numbers]

    @cached_property
    def _xml(self) -> bytes:
        with zipfile.ZipFile(self.path) as archive:
            return archive.read(self._member)

    @cached_property
    def _member(self) -> str:
        [sheet] = (one for one in self._tree("xl/workbook.xml").iterfind("{*}sheets/*") if one.get("name") == self.name)
        [link] = (value for key, value in sheet.items() if key.endswith("}id"))
        [target] = (one.get("Target", "") for one in self._tree("xl/_rels/workbook.xml.rels") if one.get("Id") == link)
        return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")

    def _tree(self, member: str) -> ElementTree.Element:
        with zipfile.ZipFile(self.path) as archive:
            return ElementTree.fromstring(archive.read(member) if member in archive.namelist() else b"<absent/>")


def _column_number(letters: bytes) -> int:
    """Return 0 for A, and 26 for AA."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number - 1


def _column_letters(number: int) -> bytes:
    rest, last = divmod(number, 26)
    return (_column_letters(rest - 1) if rest else b"") + bytes([ord("A") + last])
