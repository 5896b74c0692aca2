"""Proposing shortcuts from a few rows of every class: phrases that are in much of one class and in little else.

A phrase is one or more adjacent tokens. A place is a token's position among all of the sample's tokens.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.arithmetic import evenly_spaced
from textlogit.arrays.csr import Csr
from textlogit.arrays.ragged import row_numbers, take_rows
from textlogit.arrays.strings import Strings
from textlogit.text.tokens import Tokens

LEAST_ROWS = 8  # That a shortcut must stand in
_SAMPLE_TOKENS = 2**17  # About how many to take, if the next two limits allow
_FEWEST_ROWS_PER_CLASS, _MOST_ROWS_PER_CLASS = 60, 1_000
# These are looser than the thresholds in shortcuts.py, which checks each candidate on all rows. A sample is noisy,
# and a true shortcut that is dropped here would be lost.
_COVERAGE, _PRECISION = 0.3, 0.95
_FORGIVEN_ROWS = 1  # So many sampled rows of other classes never rule a phrase out.
_LONGEST_PHRASE = 12  # Tokens in one written word, such as a Chinese one
_TEXTS_FOR_SPELLING = 8
_NO_CLASS = -1


@dataclass(frozen=True)
class Candidate:
    """A phrase that marks one class."""

    label: int
    length: int  # In tokens
    starts: ndarray  # The places where it begins, in the rows of that class that no known shortcut covers


class _Phrases(NamedTuple):
    """Occurrences of phrases of one length, in the order of their places."""

    length: int
    starts: ndarray  # The place where each occurrence begins
    numbers: ndarray  # Which phrase it is, from 0 to below `distinct`
    distinct: int


class _RowCounts(NamedTuple):
    """How many sampled rows of a stratum hold a phrase, for each such pair that occurs."""

    strata: ndarray
    phrases: ndarray
    rows: ndarray


class Sample:
    """About equally many rows of each stratum.

    A row's stratum is its class or, if a known shortcut covers the row, its class plus the number of classes. Covered
    rows cannot make a phrase a candidate for their own class, but they count against it as one for another class.
    """

    def __init__(self, texts: Strings, tokens: Tokens, y: ndarray, classes: int, covered: ndarray, seed: int) -> None:
        strata = y + classes * covered
        table_sizes = np.bincount(strata, minlength=2 * classes)
        affordable = _SAMPLE_TOKENS * len(y) / max(len(tokens.ids), 1) / classes
        chances = np.clip(affordable, _FEWEST_ROWS_PER_CLASS, _MOST_ROWS_PER_CLASS) / np.maximum(table_sizes, 1)
        rows = np.flatnonzero(np.random.default_rng([seed, 3]).random(len(y)) < chances[strata])
        self.texts, self.tokens = texts.take(rows), tokens.take(rows)
        self.strata, self.classes = strata[rows], classes
        self.row_of = row_numbers(self.tokens.offsets)  # For each place
        self.sizes = np.bincount(self.strata, minlength=2 * classes)  # Sampled rows of each stratum
        self.weights = table_sizes / np.maximum(self.sizes, 1)  # How many of the table's rows each of them stands for

    def candidates(self) -> Iterator[Candidate]:
        """Judge single tokens, then ever longer phrases. Only a phrase that is frequent in some class can grow."""
        ids, words = self.tokens.ids, self.tokens.words
        row_ends = self.tokens.offsets[1:][self.row_of]
        is_ascii_word = np.isin(words.data[words.offsets[:-1]], list(b"abcdefghijklmnopqrstuvwxyz"))[ids]
        phrases = _Phrases(length=1, starts=np.arange(len(ids)), numbers=ids, distinct=len(self.tokens.keys))
        while len(phrases.starts) and phrases.length <= _LONGEST_PHRASE:
            counts = self._count_rows(phrases)
            labels = self._class_where_frequent(counts, phrases.distinct)
            is_frequent = labels != _NO_CLASS
            labels[self._is_common_elsewhere(counts, labels)] = _NO_CLASS
            yield from self._marking(phrases, labels)
            phrases = _lengthen(phrases, is_frequent, row_ends, is_ascii_word)

    def _count_rows(self, phrases: _Phrases) -> _RowCounts:
        width, offsets = phrases.distinct, np.searchsorted(phrases.starts, self.tokens.offsets)
        occurrences = Csr(offsets, phrases.numbers, np.ones(len(phrases.numbers), np.float32))
        by_row = occurrences.times(Csr.identity(width), width)  # The product merges a row's repeats into one entry.
        by_stratum = Csr.members(self.strata, len(self.sizes)).times(by_row, width, presence=True)
        return _RowCounts(strata=row_numbers(by_stratum.indptr), phrases=by_stratum.indices, rows=by_stratum.data)

    def _class_where_frequent(self, counts: _RowCounts, distinct: int) -> ndarray:
        """Return for each phrase the class in whose uncovered rows it is frequent; of several, where it has most."""
        enough = np.maximum(_COVERAGE * self.sizes[counts.strata], LEAST_ROWS)
        frequent = np.flatnonzero((counts.strata < self.classes) & (counts.rows >= enough))
        table_rows = counts.rows[frequent] * self.weights[counts.strata[frequent]]
        rising = frequent[np.argsort(table_rows, kind="stable")]
        labels = np.full(distinct, _NO_CLASS)
        labels[counts.phrases[rising]] = counts.strata[rising]  # The last one written, the largest, stays.
        return labels

    def _is_common_elsewhere(self, counts: _RowCounts, labels: ndarray) -> ndarray:
        """Tell for each phrase whether too many of its rows belong to classes other than its label."""

        def per_phrase(values: ndarray) -> ndarray:
            return np.bincount(counts.phrases, values, len(labels))

        elsewhere = counts.strata % self.classes != labels[counts.phrases]
        table_rows = counts.rows * self.weights[counts.strata]
        imprecise = per_phrase(table_rows * elsewhere) > (1 - _PRECISION) * per_phrase(table_rows)
        return imprecise & (per_phrase(counts.rows * elsewhere) > _FORGIVEN_ROWS)

    def _marking(self, phrases: _Phrases, labels: ndarray) -> Iterator[Candidate]:
        """Yield each phrase that has a label, with its occurrences in that class's uncovered rows."""
        own = np.flatnonzero(labels[phrases.numbers] == self.strata[self.row_of[phrases.starts]])
        if not len(own):
            return
        own = own[np.argsort(phrases.numbers[own], kind="stable")]
        for of_one_phrase in np.split(own, np.flatnonzero(np.diff(phrases.numbers[own])) + 1):
            label = int(labels[phrases.numbers[of_one_phrase[0]]])
            yield Candidate(label, phrases.length, phrases.starts[of_one_phrase])

    def as_written(self, candidate: Candidate) -> str | None:
        """Return a phrase as the texts write it, or None if they mostly put spaces inside it."""
        first = candidate.starts[0]
        words = self.tokens.words.take(self.tokens.ids[first : first + candidate.length]).to_list()
        pattern = re.compile(re.escape("".join(words)), re.IGNORECASE)
        texts = self.texts.take(self.row_of[evenly_spaced(candidate.starts, at_most=_TEXTS_FOR_SPELLING)]).to_list()
        matches = (pattern.search(text) or pattern.search(unicodedata.normalize("NFKC", text)) for text in texts)
        seen = Counter(match[0] for match in matches if match)
        if 2 * seen.total() > len(texts):
            return seen.most_common(1)[0][0]
        return words[0] if candidate.length == 1 else None

    def tokens_of(self, label: int) -> ndarray:
        """Return all tokens of one class's uncovered rows."""
        return take_rows(self.tokens.ids, self.tokens.offsets, np.flatnonzero(self.strata == label))[0]


def _lengthen(phrases: _Phrases, is_frequent: ndarray, row_ends: ndarray, is_ascii_word: ndarray) -> _Phrases:
    """Return the phrases that are one token longer: those made of two frequent ones that start a token apart.

    `is_frequent` is per phrase. `row_ends` and `is_ascii_word` are per place.
    """
    kept = is_frequent[phrases.numbers]
    starts, numbers = phrases.starts[kept], phrases.numbers[kept]
    next_is_kept = starts[1:] == starts[:-1] + 1
    fits_in_row = starts[:-1] + phrases.length < row_ends[starts[:-1]]
    growing = np.flatnonzero(next_is_kept & fits_in_row)
    # Two ASCII words in a row had a space between them, or they would be one token. So they are no one written word.
    added = starts[growing] + phrases.length
    growing = growing[~(is_ascii_word[added - 1] & is_ascii_word[added])]
    pairs = numbers[growing].astype(np.int64) * phrases.distinct + numbers[growing + 1]
    distinct, longer = np.unique(pairs, return_inverse=True)
    return _Phrases(phrases.length + 1, starts[growing], longer.astype(np.int32), len(distinct))
