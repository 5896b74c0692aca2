"""data/pipeline/table.parquet: the table as it was read, with every column."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq

from textlogit.corpora.load import is_description
from textlogit.data.reading import Labelled, from_table
from textlogit.files import replacing
from textlogit.settings.params import Data

_PATH = "data/pipeline/table.parquet"


def write_source(table: pa.Table) -> None:
    with replacing(_PATH) as partial:
        pq.write_table(table, partial, compression="zstd")


def read_source(data: Data) -> Labelled:
    """Return the usable rows among the first `data.first_rows`."""
    with pq.ParquetFile(_PATH) as file:
        return labelled(file.read().slice(0, data.first_rows), data)


def labelled(table: pa.Table, data: Data) -> Labelled:
    own_group = "sentence" if is_description(data.source) and "sentence" in table.column_names else None
    group = data.group or own_group
    return from_table(table, data.source, replace(data, group=group))
