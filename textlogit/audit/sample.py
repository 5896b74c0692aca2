"""Proposing shortcuts from a few rows of every class: phrases that are in much of one class and in little else.

A phrase is one or more adjacent tokens. A place is a token's position among all of the sample's tokens.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.arithmetic import evenly_spaced
from textlogit.arrays.csr import Csr
from textlogit.arrays.ragged import row_numbers, take_rows
from textlogit.audit.cells import Cells
from textlogit.audit.giveaway import LEAST_ROWS
from textlogit.data.targets import Targets
from textlogit.normalizing import normalized

_SAMPLE_TOKENS = 2**17  # About how many to take, if the next two limits allow
_FEWEST_ROWS_PER_CLASS, _MOST_ROWS_PER_CLASS = 60, 1_000
# These are looser than the thresholds in giveaway.py, by which all rows judge each candidate. A sample is noisy,
# and a true shortcut that is dropped here would be lost.
_COVERAGE, _PRECISION = 0.3, 0.95
_FORGIVEN_ROWS = 1  # So many sampled rows of other classes never rule a phrase out.
_LONGEST_PHRASE = 12  # Tokens. A longer wording is found by a part of it, and named as that part's context.
TEXTS_FOR_SPELLING = 8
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


class Sample:
    """About equally many rows of each stratum.

    A row's stratum is its class or, if a known shortcut covers the row, its class plus the number of classes. Covered
    rows cannot make a phrase a candidate for their own class, but they count against it as one for another class.
    A row with several labels can be drawn once for each.
    """

    def __init__(self, cells: Cells, targets: Targets, covered: ndarray, seed: int) -> None:
        """`covered` has an entry for each of `targets.labels`."""
        classes = len(targets.classes)
        strata = targets.labels + classes * covered
        table_sizes = np.bincount(strata, minlength=2 * classes)
        affordable = _SAMPLE_TOKENS * len(targets) / max(len(cells.tokens.ids), 1) / classes
        chances = np.clip(affordable, _FEWEST_ROWS_PER_CLASS, _MOST_ROWS_PER_CLASS) / np.maximum(table_sizes, 1)
        drawn = np.flatnonzero(np.random.default_rng([seed, 3]).random(len(strata)) < chances[strata])
        rows = targets.rows_of_labels()[drawn]
        self.cells, self.targets = cells.of_rows(rows), targets.take(rows)
        self.tokens, self.strata, self.classes = self.cells.tokens, strata[drawn], classes
        self.row_offsets = self.tokens.offsets[:: cells.columns].copy()
        self.cell_of, self.row_of = row_numbers(self.tokens.offsets), row_numbers(self.row_offsets)  # For each place
        self.sizes = np.bincount(self.strata, minlength=2 * classes)  # Sampled rows of each stratum
        self.weights = table_sizes / np.maximum(self.sizes, 1)  # How many of the table's rows each of them stands for

    def candidates(self) -> Iterator[Candidate]:
        """Judge single tokens, then ever longer phrases. Only a phrase that is frequent in some class can grow."""
        ids, cell_ends = self.tokens.ids, self.tokens.offsets[1:][self.cell_of]
        phrases = _Phrases(length=1, starts=np.arange(len(ids)), numbers=ids, distinct=len(self.tokens.keys))
        while len(phrases.starts) and phrases.length <= _LONGEST_PHRASE:
            by_row = self._by_row(phrases)
            labels = self._class_where_frequent(by_row, phrases.distinct)
            is_frequent = labels != _NO_CLASS
            labels[self._is_common_elsewhere(by_row, labels)] = _NO_CLASS
            yield from self._marking(phrases, labels)
            phrases = _lengthen(phrases, is_frequent, cell_ends)

    def _by_row(self, phrases: _Phrases) -> Csr:
        """Return rows × phrases. The product merges a row's repeats into one entry."""
        offsets = np.searchsorted(phrases.starts, self.row_offsets)
        occurrences = Csr(offsets, phrases.numbers, np.ones(len(phrases.numbers), np.float32))
        return occurrences.times(Csr.identity(phrases.distinct), phrases.distinct)

    def _class_where_frequent(self, by_row: Csr, distinct: int) -> ndarray:
        """Return for each phrase the class in whose uncovered rows it is frequent; of several, where it has most."""
        counts = Csr.members(self.strata, len(self.sizes)).times(by_row, distinct, presence=True)
        strata, phrases, rows = row_numbers(counts.indptr), counts.indices, counts.data
        enough = np.maximum(_COVERAGE * self.sizes, LEAST_ROWS)[strata]
        frequent = np.flatnonzero((strata < self.classes) & (rows >= enough))
        rising = frequent[np.argsort(rows[frequent] * self.weights[strata[frequent]], kind="stable")]
        labels = np.full(distinct, _NO_CLASS)
        labels[phrases[rising]] = strata[rising]  # The last one written, the largest, stays.
        return labels

    def _is_common_elsewhere(self, by_row: Csr, labels: ndarray) -> ndarray:
        """Tell for each phrase whether too many of its rows lack its label."""
        judged = np.flatnonzero((labels != _NO_CLASS)[by_row.indices])
        rows, phrases = row_numbers(by_row.indptr)[judged], by_row.indices[judged]

        def per_phrase(values: ndarray) -> ndarray:
            return np.bincount(phrases, values, len(labels))

        elsewhere = ~Targets(self.targets.classes, labels[phrases]).found_in(self.targets.take(rows))
        # A row had a chance to be drawn for each of its labels, so each draw stands for a share of it.
        table_rows = (self.weights[self.strata] / self.targets.labels_per_row())[rows]
        imprecise = per_phrase(table_rows * elsewhere) > (1 - _PRECISION) * per_phrase(table_rows)
        return imprecise & (per_phrase(elsewhere) > _FORGIVEN_ROWS)

    def _marking(self, phrases: _Phrases, labels: ndarray) -> Iterator[Candidate]:
        """Yield each phrase that has a label, with its occurrences in that class's uncovered rows."""
        own = np.flatnonzero(labels[phrases.numbers] == self.strata[self.row_of[phrases.starts]])
        if not len(own):
            return
        own = own[np.argsort(phrases.numbers[own], kind="stable")]
        for of_one_phrase in np.split(own, np.flatnonzero(np.diff(phrases.numbers[own])) + 1):
            label = int(labels[phrases.numbers[of_one_phrase[0]]])
            yield Candidate(label, phrases.length, phrases.starts[of_one_phrase])

    def words_of(self, candidate: Candidate) -> list[str]:
        first = candidate.starts[0]
        return self.tokens.words.take(self.tokens.ids[first : first + candidate.length]).to_list()

    def as_one_word(self, candidate: Candidate) -> str | None:
        """Return a phrase as the texts write it, or None if they mostly put spaces inside it."""
        words = self.words_of(candidate)
        if any(pair.isascii() and pair.isalpha() for pair in map("".join, pairwise(words))):
            return None  # Without a space between them, the two would be one token.
        pattern = re.compile(re.escape("".join(words)), re.IGNORECASE)
        cells = self.cell_of[evenly_spaced(candidate.starts, at_most=TEXTS_FOR_SPELLING)]
        texts = self.cells.texts.take(cells).to_list()
        matches = (pattern.search(text) or pattern.search(normalized(text)) for text in texts)
        seen = Counter(match[0] for match in matches if match)
        if 2 * seen.total() > len(texts):
            return seen.most_common(1)[0][0]
        return words[0] if candidate.length == 1 else None

    def tokens_of(self, label: int) -> ndarray:
        """Return all tokens of one class's uncovered rows."""
        return take_rows(self.tokens.ids, self.row_offsets, np.flatnonzero(self.strata == label))[0]


def _lengthen(phrases: _Phrases, is_frequent: ndarray, cell_ends: ndarray) -> _Phrases:
    """Return the phrases that are one token longer: those made of two frequent ones that start a token apart.

    `is_frequent` is per phrase. `cell_ends` is per place.
    """
    kept = is_frequent[phrases.numbers]
    starts, numbers = phrases.starts[kept], phrases.numbers[kept]
    next_is_kept = starts[1:] == starts[:-1] + 1
    fits_in_cell = starts[:-1] + phrases.length < cell_ends[starts[:-1]]
    growing = np.flatnonzero(next_is_kept & fits_in_cell)
    pairs = numbers[growing].astype(np.int64) * phrases.distinct + numbers[growing + 1]
    distinct, longer = np.unique(pairs, return_inverse=True)
    return _Phrases(phrases.length + 1, starts[growing], longer.astype(np.int32), len(distinct))
