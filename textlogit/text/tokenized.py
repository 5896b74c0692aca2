"""The tokens of all of a row's input columns."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from textlogit.arrays.strings import Strings
from textlogit.data.inputs import Inputs
from textlogit.data.labels import label_key
from textlogit.settings.params import Preprocess
from textlogit.text.tokenizers import tokenize
from textlogit.text.tokens import Tokens


@dataclass(slots=True)
class Tokenized:
    cells: Tokens  # A row for each text: the first row's in each column, then the second row's
    text_columns: int = 1
    categories: tuple[Tokens, ...] = ()  # A row's value is its one token. An empty cell has none.

    def __len__(self) -> int:
        return len(self.cells) // self.text_columns

    @property
    def joined(self) -> Tokens:
        """Each row's texts as one."""
        if self.text_columns == 1:
            return self.cells
        return self.cells.regroup(np.arange(0, len(self.cells) + 1, self.text_columns))

    def column(self, number: int) -> Tokens:
        return self.cells.take(np.arange(number, len(self.cells), self.text_columns))

    def take(self, rows: ndarray) -> "Tokenized":
        cells = rows if self.text_columns == 1 else rows[:, None] * self.text_columns + np.arange(self.text_columns)
        categories = tuple(values.take(rows) for values in self.categories)
        return Tokenized(self.cells.take(cells.ravel()), self.text_columns, categories)

    def followed_by(self, other: "Tokenized") -> "Tokenized":
        categories = tuple(map(Tokens.join, zip(self.categories, other.categories, strict=True)))
        return Tokenized(Tokens.join([self.cells, other.cells]), self.text_columns, categories)


def tokenize_inputs(inputs: Inputs, settings: Preprocess) -> Tokenized:
    return Tokenized(
        tokenize(inputs.cells(), settings), len(inputs.texts), tuple(map(category_tokens, inputs.categories))
    )


def category_tokens(values: Strings) -> Tokens:
    """Spellings that would be one label are one value."""
    tokens = Tokens.scan(values)
    return tokens.replace_words(Tokens.scan(Strings.of(map(label_key, tokens.words.to_list()))))
