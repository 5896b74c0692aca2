"""Parquet and Arrow files, in batches whose size in memory is bounded however well the file packs."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from textlogit.tables import source as sources
from textlogit.tables.batch import Batch
from textlogit.tables.names import column_names
from textlogit.tables.source import Source

_MOST_ROWS = 2**16
_WORST_CASE_BLOCKS = 8  # One read may take this many blocks of memory, if each of its cells is its column's longest.


def read_parquet(source: Source) -> Iterator[Batch]:
    with (
        source.path.open("rb", buffering=0) as stream,
        pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False) as file,
    ):
        reads = _reads(stream, file.metadata)
        pieces = (piece for rows, groups in reads for piece in file.iter_batches(rows, groups))
        yield from _gathered(source, file.schema_arrow, pieces)


def read_arrow(source: Source) -> Iterator[Batch]:
    """Read Arrow's stream format, in which Hugging Face's `save_to_disk` writes, or its file format."""
    with source.path.open("rb") as stream:
        if source.magic == b"ARRO":
            file = pa.ipc.open_file(stream)
            yield from _gathered(source, file.schema, map(file.get_batch, range(file.num_record_batches)))
        else:
            reader = pa.ipc.open_stream(stream)
            yield from _gathered(source, reader.schema, reader)


def _gathered(source: Source, schema: pa.Schema, pieces: Iterable[pa.RecordBatch]) -> Iterator[Batch]:
    """Join small pieces into batches of about a block. There is at least one, though it may have no rows."""
    column_names(schema.names, source)
    waiting, size, is_first = [], 0, True
    for piece in pieces:
        waiting.append(piece)
        size += piece.get_total_buffer_size()
        # A column of categories is small until it is spelt out.
        size += sum(len(column) * _longest_cell(column) for column in piece if pa.types.is_dictionary(column.type))
        if size >= sources.BLOCK_BYTES:
            yield Batch(pa.Table.from_batches(waiting, schema))
            waiting, size, is_first = [], 0, False
    if waiting or is_first:
        yield Batch(pa.Table.from_batches(waiting, schema))


def _reads(stream: Any, metadata: pq.FileMetaData) -> Iterator[tuple[int, list[int]]]:
    """Yield how many rows to decode together, and of which row groups. Small groups share a read."""
    most, small, size = _WORST_CASE_BLOCKS * sources.BLOCK_BYTES, list[int](), 0
    for number in range(metadata.num_row_groups):
        group = metadata.row_group(number)
        # No cell is longer than all of its column's stored bytes.
        worst = sum(c.num_values * c.total_uncompressed_size for c in map(group.column, range(group.num_columns)))
        if small and size + worst > most:
            yield _MOST_ROWS, small
            small, size = [], 0
        if worst > most:
            yield _rows_at_once(stream, metadata, number), [number]
        else:
            small, size = [*small, number], size + worst
    if small:
        yield _MOST_ROWS, small


def _rows_at_once(stream: Any, metadata: pq.FileMetaData, number: int) -> int:
    """Return how many rows of a row group are safe to decode together.

    A text that is repeated is stored once, in a dictionary, so the stored size says nothing of the decoded one.
    Reading the first row with its dictionaries shows how long a cell can be.
    """
    group = metadata.row_group(number)
    chunks = [group.column(at) for at in range(group.num_columns)]
    texts = [c.path_in_schema for c in chunks if c.has_dictionary_page and c.physical_type == "BYTE_ARRAY"]
    first_row = next(pq.ParquetFile(stream, metadata=metadata, read_dictionary=texts).iter_batches(1, [number]))
    cells_in_lists = max(chunk.num_values for chunk in chunks) / group.num_rows
    longest_row = sum(_longest_cell(column) * (cells_in_lists if column.type.num_fields else 1) for column in first_row)
    row_bytes = max(group.total_byte_size / group.num_rows, longest_row / _WORST_CASE_BLOCKS, 1)
    return max(1, min(_MOST_ROWS, int(sources.BLOCK_BYTES / row_bytes)))


def _longest_cell(column: pa.Array) -> int:
    """Return the bytes of a dictionary's longest text. For other columns, return their mean bytes per cell."""
    if pa.types.is_struct(column.type):
        return sum(map(_longest_cell, column.flatten()))
    if hasattr(column, "values"):  # A list or a map
        return _longest_cell(column.values)
    if pa.types.is_dictionary(column.type) and not pa.types.is_primitive(column.type.value_type):
        return pc.max(pc.binary_length(column.dictionary)).as_py() or 0
    return column.nbytes // max(len(column), 1)
