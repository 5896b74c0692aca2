"""Rows without a true label that a model may learn from, and what a teacher makes of them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from textlogit.arrays.ragged import lengths_of
from textlogit.arrays.strings import Strings
from textlogit.data.inputs import Inputs
from textlogit.encoder.source import EncoderId
from textlogit.text.tokenized import Tokenized
from textlogit.text.tokens import Tokens

NO_ROW = -1


@dataclass(frozen=True, eq=False)
class Knowledge:
    """A teacher's vectors. All are float32, of length 1, and made without any row's label."""

    encoder: EncoderId
    of_pool: ndarray
    rows: ndarray  # The labelled rows that were encoded, in rising order
    of_rows: ndarray
    named_classes: ndarray  # The classes whose names are words
    of_names: ndarray
    words: Strings  # Tokens: first the encoder's own list, and then others of the table
    listed_words: int  # How many are of that list
    of_words: ndarray


@dataclass(frozen=True, eq=False)
class Pool:
    """The table's unlabelled rows, and after them any made-up ones. None equals another, or a labelled row."""

    inputs: Inputs
    tokenized: Tokenized
    unlabelled: int  # How many are the table's own
    # Rows × 2: labelled rows that each was made from or shares a group with, or NO_ROW. A model that must not see one
    # of those must not see this row either.
    ties: ndarray
    knowledge: Knowledge | None = None

    def __len__(self) -> int:
        return len(self.ties)

    def __bool__(self) -> bool:
        """A pool with no rows is still one: it has a teacher's words and vectors."""
        return True

    def apart_from(self, labelled: Tokens) -> "Pool":
        """Leave out each row whose tokens are none, or those of an earlier row or of a labelled one."""
        tokens = self.tokenized.joined
        keys, firsts = np.unique(tokens.text_keys(), return_index=True)
        kept = np.sort(firsts[~np.isin(keys, labelled.text_keys()) & (lengths_of(tokens.offsets)[firsts] > 0)])
        knowledge = self.knowledge and replace(self.knowledge, of_pool=self.knowledge.of_pool[kept])
        unlabelled = int(np.searchsorted(kept, self.unlabelled))
        return Pool(self.inputs.take(kept), self.tokenized.take(kept), unlabelled, self.ties[kept], knowledge)
