"""What each block of features reads of a row."""

from typing import Literal, NamedTuple

import numpy as np

from textlogit.kernels.hashing import MULTIPLIER
from textlogit.settings.params import Ngrams
from textlogit.text.tokenized import Tokenized
from textlogit.text.tokens import Tokens

# texts: all texts as one, which is what the columns share. column: one text alone. category: one category's value.
# cross: each word together with one category's value, so that the value can change what the word means.
Role = Literal["texts", "column", "category", "cross"]
_ROWS_PER_CROSSED_VALUE = 50  # A value with fewer rows, on average, cannot teach what words mean beside it.


class Reading(NamedTuple):
    role: Role = "texts"
    column: int = 0  # Among the text columns for `column`, and among the categories for `category` and `cross`

    def tokens(self, tokenized: Tokenized) -> Tokens:
        if self.role == "texts":
            return tokenized.joined
        if self.role == "column":
            return tokenized.column(self.column)
        values = tokenized.categories[self.column]
        return values if self.role == "category" else _crossed(tokenized.joined, values)

    def ngrams(self, of_kind: Ngrams) -> Ngrams:
        return of_kind if self.role in ("texts", "column") else Ngrams(of_kind.weighting, ngram_range=(1, 1))


def readings_for(tokenized: Tokenized, of_kind: Ngrams) -> list[Reading]:
    """Return the blocks that suit these training rows."""
    has_words, categories = of_kind.ngram_range is not None, list(enumerate(tokenized.categories))
    columns = range(tokenized.text_columns) if tokenized.text_columns > 1 else []
    crossed = [at for at, values in categories if 1 < len(values.keys) <= len(values) / _ROWS_PER_CROSSED_VALUE]
    return [
        Reading(),
        *(Reading("column", at) for at in columns),
        *(Reading("category", at) for at, _ in categories),
        *(Reading("cross", at) for at in crossed if has_words),
    ]


def _crossed(tokens: Tokens, values: Tokens) -> Tokens:
    """Return the same tokens, but with another key for a word under each value. An empty cell is one more value."""
    value_keys = np.append(values.keys, np.uint64(0))
    value_of_row = np.full(len(values), len(values.keys))
    value_of_row[np.diff(values.offsets) > 0] = values.ids
    pairs = tokens.ids.astype(np.int64) * len(value_keys) + np.repeat(value_of_row, np.diff(tokens.offsets))
    distinct, ids = np.unique(pairs, return_inverse=True)
    words, their_values = np.divmod(distinct, len(value_keys))
    keys = tokens.keys[words] * MULTIPLIER + value_keys[their_values]
    return Tokens(tokens.words.take(words), keys, ids.astype(np.int32), tokens.offsets)
