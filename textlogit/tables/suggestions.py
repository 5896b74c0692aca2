"""Recognizing a file of `textlogit suggest`, to read it together with the table that it came from."""

from contextlib import suppress
from dataclasses import replace

import pyarrow as pa

from textlogit.errors import InputError
from textlogit.messages import ignore
from textlogit.tables import formulas
from textlogit.tables.batch import Batch
from textlogit.tables.formats import read_file
from textlogit.tables.names import SUGGESTED_ROW
from textlogit.tables.source import Source


def has_suggestions(table: pa.Table) -> bool:
    return SUGGESTED_ROW in table.column_names


def with_own_options(source: Source) -> Source:
    """The sheet, separator, quote and encoding that the user gave describe the table, and not such a file beside it."""
    options = source.options
    if not source.is_file or not (options.sheet or options.separator or options.quote or options.encoding):
        return source
    for encoding in dict.fromkeys(["utf-8", options.encoding]):  # A spreadsheet may have saved it in the table's.
        own = replace(source, options=replace(options, sheet=None, separator=None, quote=None, encoding=encoding))
        with suppress(InputError):
            if has_suggestions(next(read_file(replace(own, tell=ignore))).table):
                return own
    return source


def as_in_their_table(batch: Batch) -> Batch:
    """Take off the apostrophes that CSV and TSV got against formulas, so that a text equals its original again."""
    if batch.separator is None or not has_suggestions(batch.table):
        return batch
    columns = list(map(formulas.unescaped, batch.table.columns))
    return replace(batch, table=pa.Table.from_arrays(columns, batch.table.column_names))
