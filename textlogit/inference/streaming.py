"""Predicting a table of any size, a batch at a time."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa

from textlogit.arrays.ragged import lengths_of
from textlogit.data.class_names import with_class_names
from textlogit.data.inputs import Columns, Inputs
from textlogit.data.roles import find_text_column, flags, inference_note, matching_column, named_column
from textlogit.data.table_inputs import inputs_of
from textlogit.errors import InputError
from textlogit.inference.answers import Answers
from textlogit.messages import counted, listed, shown
from textlogit.parallel.jobs import run_jobs
from textlogit.parallel.threads import thread_map
from textlogit.tables.batch import Batch
from textlogit.tables.cells import checked_texts
from textlogit.tables.names import fold
from textlogit.tables.read import TableReader

_PROBABILITIES_AT_ONCE = 2**22


def predicted_batches(answers: Answers, reader: TableReader, given: Columns) -> Iterator[Batch]:
    """Yield the table's rows with their answers added. `given` names columns to read in place of the model's own.

    Only the input columns and the answers pass to threads or workers.
    """
    batches = reader.batches()
    first = next(batches)
    if not len(first):
        first = next(filter(len, batches), first)
    columns = columns_to_read(first.table, answers.model.scorer.columns, given, reader)
    waiting: deque[Batch] = deque()

    def inputs() -> Iterator[Inputs]:
        for piece, own in _pieces(chain([first], batches), columns, answers, reader):
            waiting.append(piece)
            yield own

    added: Iterable[list[pa.Array]]
    if answers.model.scorer.encoder:  # The encoder spreads its own batches.
        added = map(answers.columns, inputs())
    elif reader.is_several_files:
        added = run_jobs(Answers.columns, inputs(), (answers,))
    else:
        added = thread_map(partial(Answers.columns, answers), inputs())
    for own in added:
        yield replace(waiting.popleft(), added=dict(zip(answers.names, own, strict=True)))


def columns_to_read(table: pa.Table, own: Columns, given: Columns, reader: TableReader) -> Columns:
    texts = own.texts or ("text",)
    for role, names, trained in (("text", given.texts, texts), ("category", given.categories, own.categories)):
        if names and len(names) != len(trained):
            raise InputError(
                f"the model reads {counted(len(trained), role + ' column')} ({listed(trained) or 'none'}), and "
                f"--{role} names {len(names)}; name one for each, in that order, or leave the flag out"
            )
    if len(texts) == 1 and not given.texts:
        given = replace(given, texts=(_one_text_column(table, own, reader),))
    wanted = [*(given.texts or texts), *(given.categories or own.categories)]
    for role, names in (("text", given.texts), ("category", given.categories)):
        for name in names:
            named_column(table, role, name, reader)
    found = [matching_column(table, "column", name, reader) for name in wanted]
    if missing := [name for name, match in zip(wanted, found, strict=True) if match is None]:
        raise InputError(
            f"{reader} lacks the model's {'column' if len(missing) == 1 else 'columns'} {listed(missing)} (found: "
            f"{listed(table.column_names)}); add what it lacks, even if empty, name other columns with --text and "
            "--category, or train a model with only the columns that it has"
        )
    names = tuple(map(str, found))
    return Columns(names[: len(texts)], names[len(texts) :])


def _one_text_column(table: pa.Table, own: Columns, reader: TableReader) -> str:
    """Return the model's column, or else infer one and say so."""
    if own.texts and (name := matching_column(table, "text", own.texts[0], reader)):
        return name
    categories = [matching_column(table, "category", name, reader) for name in own.categories]
    name = find_text_column(table, None, reader, categories)
    if own.texts:
        reader.tell(
            f"The model was trained on the column {shown(own.texts[0])}, which {reader} lacks. "
            f"Took {shown(name)} as the text; {flags('text')} overrules."
        )
    elif fold(name) != "text":
        reader.tell(inference_note(name, "text"))
    return name


def _pieces(
    batches: Iterable[Batch], columns: Columns, answers: Answers, reader: TableReader
) -> Iterator[tuple[Batch, Inputs]]:
    """Check the batches, and cut them so that their probabilities stay small however many classes there are."""
    size, added = _PROBABILITIES_AT_ONCE // len(answers.model.classes_), set(map(fold, answers.names))
    rows = empty = 0
    for batch in batches:
        if taken := [name for name in batch.table.column_names if fold(name) in added]:
            raise InputError(
                f"{reader} already has a column {shown(taken[0])}; give the new ones another name with "
                "--output-column, so that it is not lost"
            )
        # A category that Hugging Face stores as numbers was learnt by its names.
        named = Batch(with_class_names(batch.table)) if columns.categories else batch
        cells = [checked_texts(named.column(name), name, reader, rows) for name in columns.names]
        texts = len(columns.texts)
        inputs = inputs_of(cells[:texts], cells[texts:], reader, range(rows + 1, rows + len(batch) + 1))
        rows += len(batch)
        empty += len(batch) - int(np.count_nonzero(sum(lengths_of(text.offsets) for text in inputs.texts)))
        for start in range(0, max(len(batch), 1), size):
            yield batch.slice(start, size), inputs.span(start, min(start + size, len(batch)))
    if empty:
        reader.tell(f"There is no text in {listed(columns.texts)} in {empty:,} of {rows:,} rows, so those are guesses.")
