"""`textlogit predict`: one output row for each input row, a batch at a time."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textlogit.common import limits
from textlogit.common.errors import InputError
from textlogit.common.files import check_output
from textlogit.common.jobs import run_jobs
from textlogit.common.progress import progress
from textlogit.common.threads import thread_map
from textlogit.model.model import Model
from textlogit.model.storage import load
from textlogit.tables.arrow import EMPTY, from_numpy
from textlogit.tables.cells import notes_of
from textlogit.tables.columns import find_text_column, inference_note
from textlogit.tables.names import fold, shown
from textlogit.tables.read import read_batches
from textlogit.tables.source import describe
from textlogit.tables.write import output_format, write_batches
from textlogit.text.ragged import lengths_of
from textlogit.text.strings import Strings

_PROBABILITIES_AT_ONCE = 2**22
_DIGITS = 8  # The weights have no more.


@dataclass(frozen=True)
class _Task:
    model: Model
    text: str
    added: list[str]


def run(arguments: Namespace) -> None:
    output_format(arguments.output)
    if arguments.output != "-":
        check_output(arguments.output, arguments.model, None if arguments.table == "-" else arguments.table)
    model, source = load(arguments.model), describe(arguments.table)
    batches = read_batches(arguments.table, arguments.encoding, [arguments.text])
    first = next(batches)
    if not len(first):
        first = next(filter(len, batches), first)
    added = ["prediction", "confidence"]
    added += [f"probability_{label}" for label in model.classes_] if arguments.probabilities else []
    for name in first.column_names:
        if fold(name) in map(fold, added):
            raise InputError(
                f"{source} already has a column {shown(name)}; rename or remove it, so that it is not lost"
            )
    task = _Task(model, find_text_column(first, arguments.text, source), added)
    inferred = not arguments.text and fold(task.text) != "text"
    for note in notes_of(first) + [inference_note(task.text, "text")] * inferred:
        print(note, file=sys.stderr)
    pieces = _pieces(chain([first], batches), task, source)
    done: Iterable[pa.Table]
    if model.encoder:  # The encoder spreads its own batches.
        done = map(partial(_predict, task), pieces)
    elif Path(arguments.table).is_dir():
        done = run_jobs(_predict, pieces, (task,))
    else:
        done = thread_map(partial(_predict, task), pieces)
    write_batches(arguments.output, _with_progress(done), escape_formulas=not arguments.no_escape)


def _pieces(batches: Iterable[pa.Table], task: _Task, source: str) -> Iterator[pa.Table]:
    """Check the texts' sizes, and cut the batches so that their probabilities stay small however many classes."""
    rows, size = 0, _PROBABILITIES_AT_ONCE // len(task.model.classes_)
    for batch in batches:
        if batch[task.text].nbytes > limits.MAX_TEXT_BYTES:
            sizes = lengths_of(_texts(batch, task).offsets)
            if sizes.max() > limits.MAX_TEXT_BYTES:
                row, most = rows + sizes.argmax() + 1, limits.MAX_TEXT_BYTES >> 20
                raise InputError(f"{source}, row {row}: the text is over {most} MB; shorten it")
        rows += len(batch)
        yield from (batch.slice(start, size) for start in range(0, max(len(batch), 1), size))


def _texts(batch: pa.Table, task: _Task) -> Strings:
    return Strings.from_arrow(pc.coalesce(batch[task.text], EMPTY))


def _predict(task: _Task, batch: pa.Table) -> pa.Table:
    chances = task.model.predict_proba(_texts(batch, task))
    best = chances.argmax(axis=1)
    labels = Strings.of(map(str, task.model.classes_)).take(best).to_arrow()
    numbers = chain([chances[np.arange(len(best)), best]], chances.T if len(task.added) > 2 else [])
    rounded = (from_numpy(values.round(_DIGITS)) for values in numbers)
    return pa.Table.from_arrays([*batch.columns, labels, *rounded], batch.column_names + task.added)


def _with_progress(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    with progress("predicting", None, "row") as advance:
        for batch in batches:
            yield batch
            advance(len(batch))
