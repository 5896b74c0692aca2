"""Tokenized texts: each distinct word is stored once, and a text is a row of word numbers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy import ndarray

from textlogit import limits
from textlogit.arrays.ragged import join_rows, lengths_of, offsets_of, read_only, spans, take_rows
from textlogit.arrays.strings import Strings
from textlogit.arrays.vocabulary import Vocabulary, numbered
from textlogit.kernels.counting import renumber, replace_ids, row_keys
from textlogit.kernels.hashing import BATCH
from textlogit.kernels.scanning import LETTER, Scratch, scan, word_keys

CODE_POINTS = 0x110000
_AS_THEY_ARE = np.full(CODE_POINTS, LETTER, np.uint8), np.arange(256, dtype=np.uint8)


@dataclass(slots=True)
class Tokens:
    """Words are numbered in order of first use, and each is used."""

    words: Strings
    keys: ndarray  # uint64, one per word
    ids: ndarray  # int32, one per token
    offsets: ndarray  # int64, where each row begins in `ids`

    @staticmethod
    def scan(texts: Strings, rules: tuple[ndarray, ndarray] = _AS_THEY_ARE) -> "Tokens":
        """Cut texts by rules: each code point's role and each byte's lower case. By default a text is one token."""
        size, rows = len(texts.data), len(texts)
        batch = min(size, BATCH + (size if rows < 2 else int(lengths_of(texts.offsets).max()))) + 2
        scratch = Scratch(np.empty(batch, np.uint64), np.empty(batch, np.int64), np.empty(batch, np.int32))
        vocabulary = Vocabulary(room=min(size, 2**15))
        spelling, word_ends = np.empty(size, np.uint8), np.empty(size + 1, np.int64)
        word_ends[0] = 0  # Clearing it all would cost eight bytes for each of the text's.
        ids, offsets = np.empty(size, np.int32), np.zeros(rows + 1, np.int64)
        source, row = (read_only(texts.data), texts.offsets), 0
        while True:
            row, vocabulary.size = scan(
                source, rules, vocabulary.table, scratch, (spelling, word_ends), (ids, offsets), row, vocabulary.size
            )
            if row == rows:
                break
            vocabulary.grow(0)
        words = Strings(spelling[: word_ends[vocabulary.size]], word_ends[: vocabulary.size + 1])
        word_keys(words.data, words.offsets, vocabulary.keys)  # In place of the scan's own quicker hashes
        return Tokens(words, vocabulary.keys, ids[: offsets[-1]], offsets)

    @staticmethod
    def of(rows: Sequence[Sequence[str]]) -> "Tokens":
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        return Tokens.scan(Strings.of(word for row in rows for word in row)).regroup(offsets_of(lengths))

    @staticmethod
    def join(parts: Iterable["Tokens"]) -> "Tokens":
        """Put rows one after another. Words keep their order of first use, however the rows were divided."""
        vocabulary, words, ids, offsets = Vocabulary(), [], [], []
        for part in parts:  # One at a time, so that each part's own words can be freed.
            known = len(vocabulary)
            numbers = vocabulary.add(part.keys)
            words.append(part.words.take(np.flatnonzero(numbers >= known)))
            ids.append(numbers.take(part.ids))
            offsets.append(part.offsets)
        return Tokens(Strings.join(words), vocabulary.keys, *join_rows(ids, offsets))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def regroup(self, offsets: ndarray) -> "Tokens":
        """Join runs of rows, which begin at `offsets`, into single rows."""
        return Tokens(self.words, self.keys, self.ids, self.offsets[offsets])

    def take(self, rows: ndarray) -> "Tokens":
        return self.rewritten(*take_rows(self.ids, self.offsets, rows))

    def shards(self, rows: ndarray) -> list[ndarray]:
        """Cut these row numbers into runs whose matrices are small. The cuts do not depend on the number of threads."""
        offsets = offsets_of(self.offsets[rows + 1] - self.offsets[rows])
        return [rows[start:stop] for start, stop in spans(offsets, limits.SHARD_TOKENS)]

    def rewritten(self, ids: ndarray, offsets: ndarray) -> "Tokens":
        """Return other rows of the same words. `ids` is renumbered in place."""
        used = np.empty(len(self.keys), np.int64)
        used = used[: renumber(ids, np.zeros(len(self.keys), np.int32), used)]
        return Tokens(self.words.take(used), self.keys[used], ids, offsets)

    def replace_words(self, replacements: "Tokens") -> "Tokens":
        """Replace word i, wherever it stands, by the tokens in row i of `replacements`: none, one or several."""
        rows, offsets = ((self.ids, self.offsets), (replacements.ids, replacements.offsets)), self.offsets
        if (lengths_of(replacements.offsets) != 1).any():
            replace_ids(*rows, np.empty(0, np.int32), offsets := np.zeros_like(offsets))
        replace_ids(*rows, ids := np.empty(offsets[-1], np.int32), offsets := offsets.copy())
        return Tokens(replacements.words, replacements.keys, ids, offsets)

    def text_numbers(self) -> ndarray:
        """Return a number per row, from 0 up, that is the same for rows with the same tokens."""
        return numbered(self.text_keys())

    def text_keys(self) -> ndarray:
        """Return a 64-bit key per row that depends on its tokens alone, whatever the other rows are."""
        keys = np.empty(len(self), np.uint64)
        row_keys((self.keys, self.ids, self.offsets), keys)
        return keys

    def to_lists(self) -> list[list[str]]:
        words = np.array(self.words.to_list(), dtype=object)[self.ids].tolist()
        return [words[start:stop] for start, stop in pairwise(self.offsets.tolist())]
