"""Writing a table, batch by batch, in the format that the file's name gives."""

import gzip
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textlogit.common.errors import InputError
from textlogit.common.files import replacing
from textlogit.tables.arrow import EMPTY, TEXT, strings
from textlogit.tables.cells import NUMBER, from_rows

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CELL = 1_048_576, 16_384, 32_767
SUFFIXES = (".csv", ".tsv", ".jsonl", ".csv.gz", ".tsv.gz", ".jsonl.gz", ".parquet", ".xlsx")
_QUOTE, _APOSTROPHE, _NEWLINE = strings(['"', "'", "\n"])


def output_format(path: str | Path) -> str:
    """Return the entry of SUFFIXES that a path ends with. Standard output, "-", is CSV."""
    for suffix in SUFFIXES:
        if str(path) == "-" or str(path).lower().endswith(suffix):
            return suffix
    raise InputError(f"cannot tell the format of {path}; end its name with one of {', '.join(SUFFIXES)}")


def write_batches(path: str | Path, batches: Iterable[pa.Table], *, escape_formulas: bool = True) -> None:
    """Write one or more batches with the same columns. The file is replaced only when all are written."""
    suffix = output_format(path)
    if str(path) == "-":
        sys.stdout.flush()
        _write_delimited(sys.stdout.buffer, iter(batches), ",", escape_formulas)
        sys.stdout.buffer.flush()
        return
    if Path(path).is_dir():
        raise InputError(f"cannot write {path}: it is a folder; name a file")
    writers: dict[str, Callable[[Any, Iterator[pa.Table]], None]] = {
        ".csv": partial(_write_delimited, separator=",", escape_formulas=escape_formulas),
        ".tsv": partial(_write_delimited, separator="\t", escape_formulas=escape_formulas),
        ".jsonl": _write_json_lines,
        ".parquet": _write_parquet,
        ".xlsx": partial(_write_workbook, path=path),
    }
    with replacing(path) as temporary, temporary.open("wb") as file, ExitStack() as stack:
        # With no name or time in the header, the same table gives the same bytes.
        stream = stack.enter_context(gzip.GzipFile("", "wb", 3, file, mtime=0)) if suffix.endswith(".gz") else file
        writers[suffix.removesuffix(".gz")](stream, iter(batches))


def _write_delimited(file: Any, batches: Iterator[pa.Table], separator: str, escape_formulas: bool) -> None:
    first = next(batches)
    # Semicolons and tabs are quoted in CSV too: a spreadsheet set to split at them would start a new cell there.
    special = r'["\t\r\n]' if separator == "\t" else r'[",;\t\r\n]'
    # A quoted header tells the reader that a cell with tabs and line breaks is not two rows with stray quotes.
    has_tabs = separator == "\t" and any(_any(pc.match_substring(c, "\t")) for c in first.columns if _is_text(c))
    header = from_rows(first.column_names, [first.column_names])
    for table in chain([header, first], batches):
        pattern = "" if table is header and has_tabs else special
        cells = [_delimited_cells(column, pattern, escape_formulas) for column in table.columns]
        cells[-1] = pc.binary_join_element_wise(cells[-1], _NEWLINE, EMPTY)
        for lines in pc.binary_join_element_wise(*cells, strings([separator])[0]).chunks:
            _, offsets, data = lines.buffers()
            start, end = np.frombuffer(offsets, np.int64)[[lines.offset, lines.offset + len(lines)]]
            file.write(data[start:end])


def _is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (TEXT, pa.string())


def _any(mask: pa.ChunkedArray) -> bool:
    return bool(pc.any(mask).as_py())


def _delimited_cells(column: pa.ChunkedArray, special: str, escape_formulas: bool) -> pa.ChunkedArray:
    cells = pc.coalesce(column.cast(TEXT), EMPTY)
    if pa.types.is_floating(column.type):
        return cells
    if escape_formulas and _any(risky := pc.match_substring_regex(cells, r"^[=+\-@\t\r]")):
        formula = pc.and_not(risky, pc.match_substring_regex(cells, f"^{NUMBER}%?$"))
        cells = pc.binary_join_element_wise(pc.if_else(formula, _APOSTROPHE, EMPTY), cells, EMPTY)
    if _any(needs_quotes := pc.match_substring_regex(cells, special)):
        quote = pc.if_else(needs_quotes, _QUOTE, EMPTY)
        cells = pc.binary_join_element_wise(quote, pc.replace_substring(cells, '"', '""'), quote, EMPTY)
    return cells


def _rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    # By way of its text, a 32-bit 0.9 stays 0.9 and does not become 0.8999999761581421.
    columns = (c.cast(TEXT).cast(pa.float64()) if c.type == pa.float32() else c for c in table.columns)
    return zip(*(column.to_pylist() for column in columns), strict=True)


def _write_json_lines(file: Any, batches: Iterator[pa.Table]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    for table in batches:
        names = table.column_names
        text = "".join(encode(dict(zip(names, row, strict=True))) + "\n" for row in _rows(table))
        for mark in "\x85\u2028\u2029":  # Legal in JSON, but some readers end a line there.
            text = text.replace(mark, f"\\u{ord(mark):04x}")
        file.write(text.encode())


def _write_parquet(file: Any, batches: Iterator[pa.Table]) -> None:
    import pyarrow.parquet as pq

    first = next(batches)
    with pq.ParquetWriter(file, first.schema.remove_metadata()) as writer:
        for table in chain([first], batches):
            writer.write_table(table)


def _write_workbook(file: Any, batches: Iterator[pa.Table], path: str | Path) -> None:
    import datetime
    import io
    import tempfile

    import xlsxwriter

    def refusal(problem: str) -> InputError:
        return InputError(f"cannot write {path}: {problem}; write a .csv or .parquet file instead")

    first = next(batches)
    if first.num_columns > EXCEL_COLUMNS:
        raise refusal(f"Excel holds at most {EXCEL_COLUMNS:,} columns")
    packed = io.BytesIO()
    with tempfile.TemporaryDirectory() as scratch:
        book = xlsxwriter.Workbook(packed, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})  # The same table gives the same bytes.
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        done = 0
        try:
            for table in chain([from_rows(first.column_names, [first.column_names]), first], batches):
                if done + len(table) > EXCEL_ROWS:
                    raise refusal(f"Excel holds at most {EXCEL_ROWS - 1:,} rows under a header")
                for i, row in enumerate(_rows(table), done):
                    for j, value in enumerate(row):
                        if isinstance(value, str) and len(value.encode("utf-16-le")) > 2 * EXCEL_CELL:
                            raise refusal(f"row {i} has a cell of more than Excel's {EXCEL_CELL:,} characters")
                        _write_cell(sheet, i, j, value)
                done += len(table)
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise OSError(str(error)) from error
        finally:
            sheet.row_data_fh.close()
    file.write(packed.getbuffer())


def _write_cell(sheet: Any, i: int, j: int, value: Any) -> None:
    if not isinstance(value, str):
        sheet.write(i, j, value)
    elif value.startswith("<r>") and value.endswith("</r>"):  # XlsxWriter would copy this into the file as markup.
        sheet.write_rich_string(i, j, value[0], value[1], value[2:])
    else:
        sheet.write_string(i, j, value)
