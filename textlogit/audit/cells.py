"""The texts that shortcuts are looked for in. `--remove-token` works within a cell, so no phrase may span two."""

import re
from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from textlogit.arrays.ragged import lengths_of
from textlogit.arrays.strings import Strings
from textlogit.settings.params import Preprocess
from textlogit.text.dataset import Dataset
from textlogit.text.tokenizers import tokenize, without_phrases
from textlogit.text.tokens import Tokens


@dataclass(frozen=True)
class Cells:
    """A text for each row and text column, row by row."""

    texts: Strings
    tokens: Tokens
    columns: int

    @staticmethod
    def of(dataset: Dataset, settings: Preprocess) -> "Cells":
        """Return the cells with their words as users write them: not stemmed, and with stop words and marks."""
        plain = replace(settings, stop_words=False, drop_punctuation=False, stem=False)
        texts = dataset.examples.inputs.cells()
        tokens = dataset.tokenized.cells if plain == settings else tokenize(texts, plain)
        return Cells(texts, tokens, dataset.tokenized.text_columns)

    def of_rows(self, rows: ndarray) -> "Cells":
        cells = (rows[:, None] * self.columns + np.arange(self.columns)).ravel()
        return Cells(self.texts.take(cells), self.tokens.take(cells), self.columns)

    def holding(self, phrase: Tokens) -> ndarray:
        """Tell, as rows × columns, which cells removing the phrase would change."""
        tokens, holds = self.tokens, np.zeros(len(self.tokens), bool)
        words = np.flatnonzero(np.isin(tokens.keys, phrase.keys))
        if len(words):  # Words are numbered in order of first use, so the last is likely the rarest.
            holds[np.searchsorted(tokens.offsets, np.flatnonzero(tokens.ids == words[-1]), "right") - 1] = True
        if len(phrase.ids) > 1:
            some = tokens.take(np.flatnonzero(holds))
            holds[holds] = lengths_of(without_phrases(some, phrase).offsets) < lengths_of(some.offsets)
        return holds.reshape(-1, self.columns)

    def spelling(self, words: list[str], cells: ndarray) -> str:
        """Return a run of tokens with the capitals and spaces that it has in the first of these cells to hold it."""
        pattern = re.compile(r"\s*".join(map(re.escape, words)), re.IGNORECASE)
        matches = map(pattern.search, self.texts.take(cells).to_list())
        return next((" ".join(match[0].split()) for match in matches if match), " ".join(words))
