"""Predicting a table of any size, a batch at a time."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa

from textlogit import limits
from textlogit.arrays.arrow import from_numpy
from textlogit.arrays.ragged import lengths_of
from textlogit.arrays.strings import Strings
from textlogit.data.roles import find_text_column, flags, inference_note, matching_column
from textlogit.errors import InputError
from textlogit.inference.model import Model
from textlogit.parallel.jobs import run_jobs
from textlogit.parallel.threads import thread_map
from textlogit.tables.batch import Batch
from textlogit.tables.cells import checked_texts, without_nulls
from textlogit.tables.names import fold, shown
from textlogit.tables.read import TableReader

_PROBABILITIES_AT_ONCE = 2**22
_DIGITS = 8  # The weights have no more.


@dataclass(frozen=True)
class TablePredictor:
    model: Model
    text: str | None = None  # The column to read, in place of the model's own
    output_column: str | None = None  # The prediction's name, which then also begins those of the other new columns
    probabilities: bool = False

    @property
    def added_names(self) -> list[str]:
        others = ["confidence", *(f"probability_{label}" for label in self.model.classes_ if self.probabilities)]
        if self.output_column in (None, "prediction"):
            return ["prediction", *others]
        return [str(self.output_column), *(f"{self.output_column}_{name}" for name in others)]

    def batches(self, reader: TableReader) -> Iterator[Batch]:
        """Yield the table's rows with their predictions added. Only texts and answers pass to threads or workers."""
        batches = reader.batches()
        first = next(batches)
        if not len(first):
            first = next(filter(len, batches), first)
        waiting: deque[Batch] = deque()

        def texts() -> Iterator[Strings]:
            for piece, strings in self._pieces(chain([first], batches), self._text_column(first, reader), reader):
                waiting.append(piece)
                yield strings

        answers: Iterable[list[pa.Array]]
        if self.model.encoder:  # The encoder spreads its own batches.
            answers = map(self._answers, texts())
        elif reader.is_several_files:
            answers = run_jobs(TablePredictor._answers, texts(), (self,))
        else:
            answers = thread_map(partial(TablePredictor._answers, self), texts())
        for columns in answers:
            yield replace(waiting.popleft(), added=dict(zip(self.added_names, columns, strict=True)))

    def _text_column(self, first: Batch, reader: TableReader) -> str:
        own = self.model.text_column
        if self.text is None and own is not None and (name := matching_column(first.table, "text", own, reader)):
            return name
        name = find_text_column(first.table, self.text, reader)
        if self.text is None and own is not None:
            reader.tell(
                f"The model was trained on the column {shown(own)}, which {reader} lacks. "
                f"Took {shown(name)} as the text; {flags('text')} overrules."
            )
        elif self.text is None and fold(name) != "text":
            reader.tell(inference_note(name, "text"))
        return name

    def _pieces(self, batches: Iterable[Batch], column: str, reader: TableReader) -> Iterator[tuple[Batch, Strings]]:
        """Check the batches, and cut them so that their probabilities stay small however many classes there are."""
        size, added = _PROBABILITIES_AT_ONCE // len(self.model.classes_), set(map(fold, self.added_names))
        rows = empty = 0
        for batch in batches:
            if taken := [name for name in batch.table.column_names if fold(name) in added]:
                raise InputError(
                    f"{reader} already has a column {shown(taken[0])}; give the new ones another name with "
                    "--output-column, so that it is not lost"
                )
            texts = Strings.from_arrow(without_nulls(checked_texts(batch.column(column), column, reader, rows)))
            sizes = lengths_of(texts.offsets)
            if sizes.max(initial=0) > limits.MAX_TEXT_BYTES:
                row, most = rows + sizes.argmax() + 1, limits.MAX_TEXT_BYTES >> 20
                raise InputError(f"{reader}, row {row}: the text is over {most} MB; shorten it")
            rows, empty = rows + len(batch), empty + len(sizes) - int(np.count_nonzero(sizes))
            for start in range(0, max(len(batch), 1), size):
                yield batch.slice(start, size), texts.span(start, min(start + size, len(batch)))
        if empty:
            reader.tell(f"The column {shown(column)} is empty in {empty:,} of {rows:,} rows, which get a mere guess.")

    def _answers(self, texts: Strings) -> list[pa.Array]:
        chances = self.model.predict_proba(texts)
        best = chances.argmax(axis=1)
        labels = Strings.of(map(str, self.model.classes_)).take(best).to_arrow()
        numbers = chain([chances[np.arange(len(best)), best]], chances.T if self.probabilities else [])
        return [labels, *(from_numpy(values.round(_DIGITS)) for values in numbers)]
