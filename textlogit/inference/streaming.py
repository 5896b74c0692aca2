"""Predicting a table of any size, a batch at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa
from numpy import ndarray

from textlogit.arrays.arrow import from_numpy
from textlogit.arrays.ragged import lengths_of
from textlogit.data.inputs import Columns, Inputs
from textlogit.data.roles import find_text_column, flags, inference_note, matching_column, named_column
from textlogit.errors import InputError
from textlogit.inference.answers import Answers
from textlogit.inference.checked_inputs import checked_inputs
from textlogit.messages import counted, listed, shown
from textlogit.parallel.jobs import run_jobs
from textlogit.parallel.threads import stop_if_cancelled, thread_count, thread_map
from textlogit.progress import Tally
from textlogit.tables.batch import Batch, Origin
from textlogit.tables.cells import from_rows
from textlogit.tables.folders import Partition
from textlogit.tables.names import fold
from textlogit.tables.read import TableReader, with_partition
from textlogit.tables.records import JsonBatch
from textlogit.tables.source import Wanted

_PROBABILITIES_AT_ONCE = 2**22
_MOST_PARSING_THREADS = 4  # Each holds a few blocks, and so many parse faster than one thread reads and writes.


def predicted_batches(
    answers: Answers,
    reader: TableReader,
    given: Columns,
    output_format: str,
    count: Callable[[Tally], None],
    partition: Partition | None = None,
    threads: int | None = None,
) -> Iterator[Batch]:
    """Yield the rows that are kept, with their answers added. `given` names columns to read in place of the model's.

    The model may read the columns of `partition`, and they are not added to the rows. Only the input columns and the
    answers pass to threads or workers.
    """
    answers, own = replace(answers, as_lists=output_format in ("jsonl", "parquet")), answers.model.scorer.columns
    partition, parsers = partition or {}, min(threads or thread_count(), _MOST_PARSING_THREADS)
    likely = (*(given.texts or own.texts or ("text",)), *(given.categories or own.categories))
    wanted = Wanted(likely, tuple(answers.names), parsers, is_guess=True)
    # Records are written as the lines that they are, so other keys need no parsing, unless a folder's may be added.
    if output_format == "jsonl" and not any(file.partition for file in reader.files):
        reader = replace(reader, options=replace(reader.options, wanted=lambda: wanted))
    batches = reader.batches()
    first = next(batches)
    if not len(first):
        first = next(filter(len, batches), first)
    # With no record, there are no keys to find fault with.
    sample = from_rows(likely, []) if isinstance(first, JsonBatch) and not len(first) else first.table
    columns = columns_to_read(with_partition(Batch(sample), partition).table, own, given, reader)
    keys = (name for name in columns.names if name in first.table.column_names)
    wanted = replace(wanted, keys=tuple(dict.fromkeys(keys)), is_guess=False)
    waiting: deque[tuple[Batch, int]] = deque()

    def inputs() -> Iterator[Inputs]:
        for piece, its_inputs in _pieces(chain([first], batches), columns, answers, reader, partition):
            waiting.append((piece, sum(len(text.data) for text in its_inputs.texts)))
            yield its_inputs

    for added, is_kept in _answered(answers, inputs(), reader.is_several_files, threads):
        stop_if_cancelled()
        piece, text_bytes = waiting.popleft()
        count(Tally(rows=len(piece), kept=int(is_kept.sum()), text_bytes=text_bytes))
        if not is_kept.all():
            piece, added = piece.filter(is_kept), [column.filter(from_numpy(is_kept)) for column in added]
        yield replace(piece, added=dict(zip(answers.names, added, strict=True)))


def _answered(
    answers: Answers, inputs: Iterator[Inputs], may_use_cluster: bool, threads: int | None
) -> Iterator[tuple[list[pa.Array], ndarray]]:
    if answers.model.scorer.encoder:  # The encoder spreads its own batches.
        return map(answers.columns, inputs)
    if may_use_cluster:
        return run_jobs(Answers.columns, inputs, (answers,))
    return thread_map(answers.columns, inputs, threads)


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
    batches: Iterable[Batch], columns: Columns, answers: Answers, reader: TableReader, partition: Partition
) -> Iterator[tuple[Batch, Inputs]]:
    """Check the batches, and cut them so that their probabilities stay small however many classes there are."""
    size, added = _PROBABILITIES_AT_ONCE // len(answers.model.classes_), set(map(fold, answers.names))
    read = rows = empty = 0
    for batch in batches:
        if taken := [name for name in batch.table.column_names if fold(name) in added]:
            raise InputError(
                f"{reader} already has a column {shown(taken[0])}; give the new ones another name with "
                "--output-column, so that it is not lost"
            )
        origin = batch.origin or Origin(str(reader), read + 1 + np.arange(len(batch)))
        read += len(batch)
        batch, inputs = checked_inputs(batch, columns, origin, partition, reader.options.skipped)
        rows += len(batch)
        empty += len(batch) - int(np.count_nonzero(sum(lengths_of(text.offsets) for text in inputs.texts)))
        for start in range(0, max(len(batch), 1), size):
            yield batch.slice(start, size), inputs.span(start, min(start + size, len(batch)))
    if empty:
        reader.tell(f"There is no text in {listed(columns.texts)} in {empty:,} of {rows:,} rows, so those are guesses.")
