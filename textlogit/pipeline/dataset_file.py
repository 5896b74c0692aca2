"""data/pipeline/dataset.parquet: each usable row's number, text, label, split, group and tokens."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy import ndarray

from textlogit.arrays.arrow import from_numpy, to_numpy
from textlogit.arrays.ragged import spans
from textlogit.arrays.strings import Strings
from textlogit.data.split import PARTS
from textlogit.files import replacing
from textlogit.text.dataset import Dataset
from textlogit.text.tokens import Tokens

_PATH = "data/pipeline/dataset.parquet"
_SCHEMA = pa.schema(
    {
        "row": pa.int64(),
        "text": pa.large_string(),
        "label": pa.large_string(),
        "split": pa.large_string(),
        "group": pa.int64(),
        "tokens": pa.large_list(pa.large_string()),
    }
)
_TOKENS_AT_ONCE = 2**22  # Spelt out, tokens take several times their memory, so they pass a row group at a time.


def write_dataset(dataset: Dataset, rows: ndarray, read: int) -> None:
    """`rows` are the rows' numbers in the table, and `read` counts the skipped rows too."""
    about = {"classes": dataset.classes.tolist(), "read": read, "grouped": dataset.groups is not None}
    schema, tokens = _SCHEMA.with_metadata({"textlogit": json.dumps(about)}), dataset.tokens
    with replacing(_PATH) as partial, pq.ParquetWriter(partial, schema, compression="zstd") as writer:
        for start, stop in spans(tokens.offsets, _TOKENS_AT_ONCE):
            span, ends = slice(start, stop), tokens.offsets[start : stop + 1]
            words = tokens.words.take(tokens.ids[ends[0] : ends[-1]]).to_arrow()
            columns = [
                from_numpy(rows[span]),
                dataset.texts.span(start, stop).to_arrow(),
                Strings.of(dataset.classes).take(dataset.y[span]).to_arrow(),
                Strings.of(PARTS).take(dataset.split[span].astype(np.int32)).to_arrow(),
                pa.nulls(stop - start, pa.int64()) if dataset.groups is None else from_numpy(dataset.groups[span]),
                pa.LargeListArray.from_arrays(from_numpy(ends - ends[0]), words),
            ]
            writer.write_table(pa.Table.from_arrays(columns, schema=schema))


def read_dataset() -> Dataset:
    about = _about()
    with pq.ParquetFile(_PATH) as file:
        table = file.read(["text", "label", "split", "group"])
        pieces = (file.read_row_group(at, ["tokens"])["tokens"] for at in range(file.num_row_groups))
        tokens = Tokens.join([_tokens(chunk) for piece in pieces for chunk in piece.chunks])
    return Dataset(
        Strings.from_arrow(table["text"]),
        tokens,
        _places(table["label"], about["classes"]),
        np.array(about["classes"], object),
        _places(table["split"], PARTS).astype(np.int8),
        to_numpy(table["group"]) if about["grouped"] else None,
    )


def row_numbers() -> ndarray:
    with pq.ParquetFile(_PATH) as file:
        return to_numpy(file.read(["row"])["row"])


def rows_read() -> int:
    return _about()["read"]


def _about() -> dict[str, Any]:
    return json.loads(pq.read_schema(_PATH).metadata[b"textlogit"])


def _tokens(lists: pa.LargeListArray) -> Tokens:
    return Tokens.scan(Strings.from_arrow(lists.values)).regroup(to_numpy(lists.offsets))


def _places(column: pa.ChunkedArray, names: Sequence[str]) -> ndarray:
    cells, place = Tokens.scan(Strings.from_arrow(column)), {name: at for at, name in enumerate(names)}
    return np.array([place[name] for name in cells.words.to_list()], np.int32)[cells.ids]
