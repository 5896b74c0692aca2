"""A few rows of every class: enough to see which words and symbols fill much of one class and little else."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from textlogit.features.csr import Csr
from textlogit.text.ragged import row_numbers, take_rows
from textlogit.text.strings import Strings
from textlogit.text.tokens import Tokens

LEAST_ROWS = 8
_TOKENS, _FEWEST_ROWS, _MOST_ROWS = 2**17, 60, 1_000  # In all, and then for each class
_COVERAGE, _PRECISION, _STRAYS = 0.3, 0.95, 1  # Lenient, since all rows have the last word.
_LONGEST = 12  # Tokens in one written word, such as a Chinese one
_SPELLINGS = 8


@dataclass(frozen=True)
class Candidate:
    """A run of tokens that marks one class."""

    label: int
    length: int
    starts: ndarray  # Its places among the sample's tokens, in the open rows of that class


class Sample:
    """Rows that a known shortcut already covers are sampled apart, and only count against other classes."""

    def __init__(self, texts: Strings, tokens: Tokens, y: ndarray, classes: int, covered: ndarray, seed: int) -> None:
        strata = y + classes * covered
        sizes = np.bincount(strata, minlength=2 * classes)
        wanted = np.clip(_TOKENS * len(y) / max(len(tokens.ids), 1) / classes, _FEWEST_ROWS, _MOST_ROWS)
        rows = np.flatnonzero(np.random.default_rng([seed, 3]).random(len(y)) < (wanted / np.maximum(sizes, 1))[strata])
        self.texts, self.tokens, self.strata, self.classes = texts.take(rows), tokens.take(rows), strata[rows], classes
        self.row_of = row_numbers(self.tokens.offsets)
        self.sizes = np.bincount(self.strata, minlength=2 * classes)
        self.weights = sizes / np.maximum(self.sizes, 1)

    def candidates(self) -> Iterator[Candidate]:
        """Grow runs a token at a time, from those that are frequent in some class."""
        ids, ends = self.tokens.ids, self.tokens.offsets[1:][self.row_of]
        starts, runs, width = np.arange(len(ids)), ids, len(self.tokens.keys)
        # Two runs of ASCII letters were written with something between them, or they would be one.
        spaced = np.isin(self.tokens.words.data[self.tokens.words.offsets[:-1]], list(b"abcdefghijklmnopqrstuvwxyz"))
        for length in range(1, _LONGEST + 1):
            if not len(starts):
                return
            frequent, labels = self._judge(starts, runs, width)
            marking = np.flatnonzero(labels[runs] == self.strata[self.row_of[starts]])
            marking = marking[np.argsort(runs[marking], kind="stable")]
            for places in np.split(marking, np.flatnonzero(np.diff(runs[marking])) + 1) if len(marking) else ():
                yield Candidate(int(labels[runs[places[0]]]), length, starts[places])
            kept = frequent[runs]
            starts, runs = starts[kept], runs[kept]
            at = np.flatnonzero((starts[1:] == starts[:-1] + 1) & (starts[:-1] + length < ends[starts[:-1]]))
            at = at[~(spaced[ids[starts[at] + length - 1]] & spaced[ids[starts[at] + length]])]
            distinct, longer = np.unique(runs[at].astype(np.int64) * width + runs[at + 1], return_inverse=True)
            starts, runs, width = starts[at], longer.astype(np.int32), len(distinct)

    def _judge(self, starts: ndarray, runs: ndarray, width: int) -> tuple[ndarray, ndarray]:
        """Return whether each run is frequent in some class, and the class that it marks or else -1."""
        uses = Csr(np.searchsorted(starts, self.tokens.offsets), runs, np.ones(len(runs), np.float32))
        table = Csr.members(self.strata, len(self.sizes)).times(uses.times(Csr.identity(width), width), width, True)
        stratum, run, rows = row_numbers(table.indptr), table.indices, table.data
        often = (stratum < self.classes) & (rows >= np.maximum(_COVERAGE * self.sizes[stratum], LEAST_ROWS))
        frequent, labels = np.zeros(width, bool), np.full(width, -1)
        frequent[run[often]] = True
        weighted = rows * self.weights[stratum]
        ranked = np.flatnonzero(often)[np.argsort(weighted[often], kind="stable")]
        labels[run[ranked]] = stratum[ranked]
        foreign = stratum % self.classes != labels[run]
        impure = np.bincount(run, weighted * foreign, width) > (1 - _PRECISION) * np.bincount(run, weighted, width)
        labels[impure & (np.bincount(run, rows * foreign, width) > _STRAYS)] = -1
        return frequent, labels

    def spelling(self, candidate: Candidate) -> str | None:
        """Return a run as the texts write it, or None if they put spaces inside it."""
        first = candidate.starts[0]
        words = self.tokens.words.take(self.tokens.ids[first : first + candidate.length]).to_list()
        pattern = re.compile(re.escape("".join(words)), re.IGNORECASE)
        texts = self.texts.take(self.row_of[candidate.starts[:: -(-len(candidate.starts) // _SPELLINGS)]]).to_list()
        matches = (pattern.search(text) or pattern.search(unicodedata.normalize("NFKC", text)) for text in texts)
        seen = Counter(match[0] for match in matches if match)
        if 2 * seen.total() > len(texts):
            return seen.most_common(1)[0][0]
        return words[0] if candidate.length == 1 else None

    def tokens_of(self, label: int) -> ndarray:
        return take_rows(self.tokens.ids, self.tokens.offsets, np.flatnonzero(self.strata == label))[0]
