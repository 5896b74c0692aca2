"""Reading a table to score a saved model on. Its labels are matched to the model's by name, and may be absent."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from numpy import ndarray

from textlogit.arrays.ragged import offsets_of
from textlogit.data.examples import TEST, Examples, Origin
from textlogit.data.inputs import Columns
from textlogit.data.label_columns import labelled_rows, listed_labels, yes_or_no_columns
from textlogit.data.labels import label_key, label_separator, labels_in
from textlogit.data.reading import number_groups
from textlogit.data.roles import flags, inference_note, matching_column, named_column, only_column
from textlogit.data.source import reading_options, whole_table
from textlogit.data.suggested import suggested_among
from textlogit.data.table_inputs import inputs_of
from textlogit.data.targets import Targets
from textlogit.errors import InputError
from textlogit.inference.model import Model
from textlogit.inference.streaming import columns_to_read
from textlogit.messages import Tell, counted, listed, shown
from textlogit.settings.params import Data, as_tuple
from textlogit.tables.cells import checked_texts, distinct_cells, has_content, text_column
from textlogit.tables.names import SUGGEST_COLUMNS
from textlogit.tables.read import TableReader
from textlogit.text.dataset import Dataset, Encoded

_SAMPLE_ROWS = 1_000


@dataclass(frozen=True)
class NewTable:
    """The rows to score. All models that are compared get the same ones."""

    table: pa.Table
    rows: ndarray  # Their numbers in the file
    labels: Targets | None  # With the table's own spellings
    reader: TableReader
    data: Data


def read_new_table(model: Model, data: Data, tell: Tell) -> NewTable:
    options = replace(reading_options(data), expected=model.scorer.columns.names)
    reader = TableReader(as_tuple(data.source), options, tell)
    table = whole_table(reader)
    columns = columns_to_read(table, model.scorer.columns, _given(data), reader)
    is_used = np.logical_or.reduce([has_content(checked_texts(table[name], name, reader)) for name in columns.texts])
    if data.split is not None:
        codes, parts = distinct_cells(text_column(table[named_column(table, "split", data.split, reader)]))
        is_used &= np.array([label_key(part) == "test" for part in parts.to_pylist()], bool)[codes]
    if not len(places := np.flatnonzero(is_used)):
        raise InputError(
            f"{reader} has no {'test ' * bool(data.split)}row with a text; fill in {listed(columns.texts)}"
        )
    labels = None
    if names := _label_columns(table, model, columns, reader, data):
        cells = pa.Table.from_arrays([checked_texts(table[name], name, reader).take(places) for name in names], names)
        labels, is_labelled = _labels(cells, places + 1, model, str(reader), data, tell)
        if labels is not None and not is_labelled.all():
            tell(f"Skipped {counted(int((~is_labelled).sum()), 'row')} with no label.")
            places = places[is_labelled]
    return NewTable(table.take(places), places + 1, labels, reader, data)


def dataset_for(model: Model, name: str, new: NewTable) -> Dataset:
    """Return the rows as the model reads them, all as test rows. Without labels, each row has none."""
    table, reader = new.table, new.reader
    columns = columns_to_read(table, model.scorer.columns, _given(new.data), reader)
    texts, categories = (
        [checked_texts(table[own], own, reader) for own in names] for names in (columns.texts, columns.categories)
    )
    inputs, group = inputs_of(texts, categories, reader, new.rows), new.data.group
    no_labels = Targets(model.classes_, np.empty(0, np.int32), offsets_of(np.zeros(len(table), np.int64)))
    targets = no_labels if new.labels is None else _matched(new.labels, model, name, reader)
    examples = Examples(
        inputs,
        targets,
        groups=number_groups(text_column(table[named_column(table, "group", group, reader)])) if group else None,
        table_rows=new.rows,
        origin=Origin(
            str(reader),
            columns,
            group,
            test_only_classes=len(targets.classes) - len(model.classes_),
            suggested_rows=suggested_among(table, new.rows),
        ),
    )
    encoder, vectors = model.scorer.encoder, model.scorer.vectors(inputs)
    encoded = Encoded(encoder, vectors) if encoder and vectors is not None else None
    return Dataset(examples, model.scorer.tokenize(inputs), np.full(len(table), TEST, np.int8), encoded)


def _given(data: Data) -> Columns:
    return Columns(as_tuple(data.text), as_tuple(data.category))


def _label_columns(table: pa.Table, model: Model, inputs: Columns, reader: TableReader, data: Data) -> list[str]:
    """Return the given columns, or `label`, or a yes/no column for each class, or the one that holds the classes."""
    if data.label:
        return [str(named_column(table, "label", name, reader)) for name in as_tuple(data.label)]
    if name := named_column(table, "label", None, reader):
        return [name]
    by_class = [matching_column(table, "label", str(label), reader) for label in model.classes_]
    if all(by_class) and not model.head.outputs.exclusive:
        return list(map(str, by_class))
    known = {label_key(str(label)) for label in model.classes_}
    separator = label_separator(data.label_separator or model.label_separator)
    candidates = []
    for name in table.column_names:
        if name not in (*inputs.names, *SUGGEST_COLUMNS) and name.lower() != "prediction":
            cells = filter(None, text_column(table[name][:_SAMPLE_ROWS]).to_pylist())
            keys = [label_key(label) for cell in cells for label in labels_in(cell, separator)]
            candidates += [name] if 2 * sum(key in known for key in keys) > len(keys) else []
    if not candidates:
        reader.tell(f"Found no column with the model's labels, so there is no score; {flags('label')} names one.")
        return []
    reader.tell(inference_note(name := only_column(candidates, table, "label", reader), "label"))
    return [name]


def _labels(
    cells: pa.Table, rows: ndarray, model: Model, source: str, data: Data, tell: Tell
) -> tuple[Targets | None, ndarray]:
    """Return the labels of the labelled rows, or None if no row has any, and which rows those are."""
    exclusive = model.head.outputs.exclusive
    if cells.num_columns > 1:
        targets, is_empty = yes_or_no_columns(cells, rows, source)
    else:
        separator = data.label_separator or ("none" if exclusive and _looks_joined(model) else model.label_separator)
        where = f"{source}: the column {shown(cells.column_names[0])}"
        targets = listed_labels(cells.column(0), len(cells), where, replace(data, label_separator=separator), tell)
        is_empty = targets.labels_per_row() == 0
    if not len(targets.labels):
        tell("No row has a label, so there is no score.")
        return None, is_empty
    if not exclusive:
        is_labelled = labelled_rows(is_empty, source, data)
        return targets.take(np.flatnonzero(is_labelled)), is_labelled
    if (counts := targets.labels_per_row()).max() > 1:
        raise InputError(f"{source}, row {rows[counts.argmax()]}: it has several labels, and the model gives one a row")
    return Targets(targets.classes, targets.labels), counts > 0


def _looks_joined(model: Model) -> bool:
    """Tell whether a model's own labels might be taken for several, so that cells must be kept whole."""
    return any(re.search(r"[,;|\[{(]|__label__", str(label)) for label in model.classes_)


def _matched(labels: Targets, model: Model, model_name: str, reader: TableReader) -> Targets:
    """Renumber the labels as the model's classes. Those that it lacks follow them."""
    if labels.exclusive != model.head.outputs.exclusive:
        raise InputError("one of the models gives one label a row and the other several, so they cannot be compared")
    names = list(map(str, model.classes_))
    places = {label_key(name): at for at, name in enumerate(names)} | {name: at for at, name in enumerate(names)}
    numbers = [places.get(label, places.get(label_key(label), -1)) for label in labels.classes]
    unknown = [label for label, number in zip(labels.classes, numbers, strict=True) if number < 0]
    if len(unknown) == len(numbers):
        raise InputError(
            f"{reader} has the labels {listed(unknown, 5)}, but {model_name} has {listed(names, 5)}; check --label"
        )
    if unknown:
        reader.tell(
            f"{model_name} lacks {counted(len(unknown), 'label')}: {listed(unknown, 5)}. Each use counts as an error."
        )
    renumbered = np.array(numbers, np.int32)
    renumbered[renumbered < 0] = len(names) + np.arange(len(unknown))
    return replace(
        labels, classes=np.array([*model.classes_.tolist(), *unknown], object), labels=renumbered[labels.labels]
    )
