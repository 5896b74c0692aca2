"""What a model reads of each row: its texts and its categories."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from textlogit.arrays.strings import Strings


@dataclass(frozen=True)
class Columns:
    """The names of a model's input columns."""

    texts: tuple[str, ...] = ()  # Empty for one text that has no name
    categories: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return self.texts + self.categories

    @property
    def is_one_text(self) -> bool:
        return len(self.texts) <= 1 and not self.categories


@dataclass(frozen=True, slots=True)
class Inputs:
    texts: tuple[Strings, ...]  # One for each text column
    categories: tuple[Strings, ...] = ()

    @staticmethod
    def join(parts: Sequence["Inputs"]) -> "Inputs":
        """Put rows of the same columns one after another."""
        texts = zip(*(part.texts for part in parts), strict=True)
        categories = zip(*(part.categories for part in parts), strict=True)
        return Inputs(tuple(map(Strings.join, texts)), tuple(map(Strings.join, categories)))

    def __len__(self) -> int:
        return len(self.texts[0])

    def span(self, start: int, stop: int) -> "Inputs":
        texts, categories = (tuple(column.span(start, stop) for column in own) for own in (self.texts, self.categories))
        return Inputs(texts, categories)

    def take(self, rows: ndarray) -> "Inputs":
        texts, categories = (tuple(column.take(rows) for column in own) for own in (self.texts, self.categories))
        return Inputs(texts, categories)

    def cells(self) -> Strings:
        """Return the texts row by row: the first row's in each column, then the second row's."""
        return self.texts[0] if len(self.texts) == 1 else _interleaved(self.texts)

    def joined(self) -> Strings:
        """Return each row's texts as one, with a space between them."""
        if len(self.texts) == 1:
            return self.texts[0]
        spaces = Strings(np.full(len(self), ord(" "), np.uint8), np.arange(len(self) + 1))
        columns = [column for text in self.texts for column in (spaces, text)][1:]
        cells = _interleaved(tuple(columns))
        return Strings(cells.data, cells.offsets[:: len(columns)].copy())


def _interleaved(columns: tuple[Strings, ...]) -> Strings:
    by_column = np.arange(len(columns) * len(columns[0])).reshape(len(columns), -1)
    return Strings.join(columns).take(by_column.T.ravel())
