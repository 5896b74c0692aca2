"""CSV, TSV and their like, once their layout is known."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from textlogit.arrays.arrow import TEXT
from textlogit.errors import InputError
from textlogit.tables.bad_rows import DAMAGE, DAMAGED, bad_row
from textlogit.tables.batch import Batch, Origin
from textlogit.tables.cells import from_rows
from textlogit.tables.header import filled, header_names
from textlogit.tables.layout import Layout, check_fit
from textlogit.tables.quoting import BadQuoteError, Dialect, WholeRows, quotes_enclose_cells, whole_rows
from textlogit.tables.source import Source

_BAD_QUOTE = "a cell opens with a quote but does not end with one"


def read_delimited(source: Source, layout: Layout, first: bytes, rest: Iterator[bytes]) -> Iterator[Batch]:
    check_fit(layout, source)
    names, done = header_names(layout.header, source), 0
    if layout.dialect.quote == "'" and not source.options.quote:
        source.tell("Took ' as the quote around cells; --quote or data.quote overrules.")
    try:
        for block, dialect in _with_quoting(source, layout, chain([first[layout.offset :]], rest)):
            if block.is_bad:
                bad_row(source.options.skipped, source, done := done + 1, _BAD_QUOTE)
                continue
            is_plain = block.parsed is None and not source.has_damage(block.data)
            if (table := _arrow_table(block.data, names, dialect) if is_plain else None) is None:
                parsed = list(dialect.reader(block.data.decode())) if block.parsed is None else block.parsed
                rows = dict(_checked(parsed, len(names), done, source))
                table, numbers = from_rows(names, list(rows.values())), np.array(list(rows), int)
                done += len(parsed)
            else:
                numbers = done + 1 + np.arange(table.num_rows)
                done += table.num_rows
            yield Batch(table, origin=Origin(str(source), numbers), separator=dialect.separator)
    except BadQuoteError:
        raise InputError(
            f"{source}, row {done + 1}: {_BAD_QUOTE}; if the file is not cut "
            'off, put the cell in quotes and double those inside it (""), or give --quote none if quotes are mere text'
        ) from None


def _with_quoting(source: Source, layout: Layout, blocks: Iterator[bytes]) -> Iterator[tuple[WholeRows, Dialect]]:
    """Yield blocks of whole rows, each with its dialect. In a tab-separated file, quotes may turn out to be text."""
    dialect, unquoted = layout.dialect, replace(layout.dialect, quote=None)
    if dialect.separator != "\t" or layout.quoted_header or source.options.quote is not None or dialect.quote == "'":
        yield from (
            (rows, dialect) for rows in whole_rows(blocks, dialect, drop_bad=source.options.skipped is not None)
        )
        return
    for block in blocks:
        if b'"' in block:
            break
        yield from ((rows, unquoted) for rows in whole_rows([block], unquoted))
    else:
        return
    ahead = [block, *islice(blocks, 1)]
    if source.is_file:
        again = source.blocks()
        is_quoted = quotes_enclose_cells(chain([next(again)[layout.offset :]], again), dialect, layout.width)
    else:
        is_quoted = quotes_enclose_cells(ahead, dialect, layout.width, complete=len(ahead) == 1)
    dialect = dialect if is_quoted else unquoted
    for rows in whole_rows(chain(ahead, blocks), dialect):
        if (
            is_quoted
            and not source.is_file
            and not quotes_enclose_cells(filter(None, [rows.data]), dialect, layout.width)
        ):
            raise InputError(f"{source} has both quoted cells and stray quotes; read it from a file, or give --quote")
        yield rows, dialect


def _arrow_table(block: bytes, names: list[str], dialect: Dialect) -> pa.Table | None:
    """Parse a block with Arrow. Return None if it has empty or ragged rows, which Arrow cannot tell apart or number."""
    try:
        table = pyarrow.csv.read_csv(
            # Arrow drops a byte-order mark from the start of its input, even if that is part of a cell.
            pa.BufferReader(b"\xef\xbb\xbf" + block),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 4),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char=dialect.quote or False,
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    for batch in table.to_batches() if len(names) > 1 else []:
        offsets = sum(np.frombuffer(column.buffers()[1], np.int64, len(batch) + 1) for column in batch.columns)
        if not np.diff(offsets).all():
            return None
    return table


def _checked(
    rows: Iterable[list[str]], width: int, done: int, source: Source
) -> Iterator[tuple[int, list[str] | list[None]]]:
    """Yield numbered rows of the header's width.

    A row with nothing in it is an empty cell in one column. In more it is nulls to train on, and otherwise no row.
    """
    skipped = source.options.skipped
    for number, row in enumerate(rows, done + 1):
        if skipped and any(DAMAGE in cell for cell in row):
            bad_row(skipped, source, number, DAMAGED)
        elif len(row) == width and any(row):
            yield number, row
        elif filled(row):
            advice = "complete the row, or put quotes around a text that holds a separator or a line break"
            bad_row(skipped, source, number, f"the number of cells is {len(row)}, not {width}", advice)
        elif width == 1:
            yield number, [""]
        elif source.options.to_train:
            yield number, [None] * width
