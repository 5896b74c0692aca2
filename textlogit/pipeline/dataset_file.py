"""data/pipeline/dataset.parquet: each usable row's number, text, label, split, group and tokens.

With several labels a row, `label` is a list. Further columns follow where the table calls for them: `weight`,
`given_split`, `input:NAME` for each of several input columns, `lengths` for the tokens in each text, and `other:NAME`.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy import ndarray

from textlogit.arrays.arrow import from_numpy, to_numpy
from textlogit.arrays.ragged import lengths_of, offsets_of, spans
from textlogit.arrays.strings import Strings
from textlogit.data.examples import PARTS, Examples, Origin
from textlogit.data.inputs import Inputs
from textlogit.data.targets import Targets
from textlogit.files import replacing
from textlogit.settings.schema import convert
from textlogit.tables.cells import whole
from textlogit.text.dataset import Dataset
from textlogit.text.tokenized import Tokenized, category_tokens
from textlogit.text.tokens import Tokens

_PATH = "data/pipeline/dataset.parquet"
_TOKENS_AT_ONCE = 2**22  # Spelt out, tokens take several times their memory, so they pass a row group at a time.


def write_dataset(dataset: Dataset) -> None:
    examples = dataset.examples
    about = {"classes": examples.targets.classes.tolist(), "origin": asdict(examples.origin)}
    tables = (_table_of(dataset, *span) for span in spans(dataset.tokens.offsets, _TOKENS_AT_ONCE))
    first = next(tables)
    schema = first.schema.with_metadata({"textlogit": json.dumps(about)})
    with replacing(_PATH) as partial, pq.ParquetWriter(partial, schema, compression="zstd") as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def _table_of(dataset: Dataset, start: int, stop: int) -> pa.Table:
    examples, tokens, rows = dataset.examples, dataset.tokens, slice(start, stop)
    targets, ends = examples.targets.take(np.arange(start, stop)), tokens.offsets[start : stop + 1]
    labels = Strings.of(targets.classes).take(targets.labels).to_arrow()
    columns = {
        "row": from_numpy(examples.rows[rows]),
        "text": dataset.texts.span(start, stop).to_arrow(),
        "label": labels if targets.exclusive else _lists(labels, targets.offsets),
        "split": Strings.of(PARTS).take(dataset.split[rows].astype(np.int32)).to_arrow(),
        "group": pa.nulls(stop - start, pa.int64()) if examples.groups is None else from_numpy(examples.groups[rows]),
        "tokens": _lists(tokens.words.take(tokens.ids[ends[0] : ends[-1]]).to_arrow(), ends - ends[0]),
    }
    if examples.given_split is not None:
        columns["given_split"] = from_numpy(examples.given_split[rows])
    if examples.weights is not None:
        columns["weight"] = from_numpy(examples.weights[rows])
    if not examples.origin.columns.is_one_text:
        inputs, texts = examples.inputs.span(start, stop), dataset.tokenized.text_columns
        named = zip(examples.origin.columns.names, inputs.texts + inputs.categories, strict=True)
        columns |= {f"input:{name}": cells.to_arrow() for name, cells in named}
        lengths = lengths_of(dataset.tokenized.cells.offsets[start * texts : stop * texts + 1])
        columns["lengths"] = _lists(from_numpy(lengths), np.arange(stop - start + 1) * texts)
    if (others := examples.others) is not None:
        columns |= {f"other:{name}": others[name][rows] for name in others.column_names}
    return pa.Table.from_arrays(list(columns.values()), list(columns))


def read_dataset(with_others: bool = False) -> Dataset:
    """The columns with no role are read only on request."""
    with pq.ParquetFile(_PATH) as file:
        about, names = json.loads(file.schema_arrow.metadata[b"textlogit"]), file.schema_arrow.names
        others = [name for name in names if name.startswith("other:")]
        table = file.read([name for name in names if name != "tokens" and (with_others or name not in others)])
        pieces = (file.read_row_group(at, ["tokens"])["tokens"] for at in range(file.num_row_groups))
        tokens = Tokens.join([_tokens(chunk) for piece in pieces for chunk in piece.chunks])
    origin = convert("origin", about["origin"], Origin)
    if origin.columns.is_one_text:
        inputs = Inputs((Strings.from_arrow(table["text"]),))
    else:
        by_role = origin.columns.texts, origin.columns.categories
        inputs = Inputs(*(tuple(Strings.from_arrow(table[f"input:{name}"]) for name in own) for own in by_role))
        tokens.offsets = offsets_of(to_numpy(whole(table["lengths"]).values))
    examples = Examples(
        inputs=inputs,
        targets=_targets(whole(table["label"]), about["classes"]),
        weights=to_numpy(table["weight"]) if "weight" in names else None,
        groups=None if table["group"].null_count else to_numpy(table["group"]),
        given_split=to_numpy(table["given_split"]) if "given_split" in names else None,
        table_rows=to_numpy(table["row"]),
        others=table.select(others).rename_columns([n.removeprefix("other:") for n in others]) if with_others else None,
        origin=origin,
    )
    tokenized = Tokenized(tokens, len(inputs.texts), tuple(map(category_tokens, inputs.categories)))
    return Dataset(examples, tokenized, _places(table["split"], PARTS).astype(np.int8))


def _lists(items: pa.Array, offsets: ndarray) -> pa.LargeListArray:
    return pa.LargeListArray.from_arrays(from_numpy(offsets), items)


def _tokens(lists: pa.LargeListArray) -> Tokens:
    return Tokens.scan(Strings.from_arrow(lists.values)).regroup(to_numpy(lists.offsets))


def _targets(labels: pa.Array, classes: list[str]) -> Targets:
    if pa.types.is_large_list(labels.type):
        return Targets(np.array(classes, object), _places(labels.values, classes), to_numpy(labels.offsets))
    return Targets(np.array(classes, object), _places(labels, classes))


def _places(column: Any, names: Sequence[str]) -> ndarray:
    cells, place = Tokens.scan(Strings.from_arrow(column)), {name: at for at, name in enumerate(names)}
    return np.array([place[name] for name in cells.words.to_list()], np.int32)[cells.ids]
