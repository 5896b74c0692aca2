"""Weightings turn n-gram counts into a matrix. To add one, write a class here and enter it in WEIGHTINGS."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from textlogit.arrays.csr import Csr
from textlogit.arrays.ragged import row_numbers
from textlogit.data.outputs import Outputs
from textlogit.errors import InputError
from textlogit.features.counter import family_of
from textlogit.features.matrix import Matrix
from textlogit.features.statistics import (
    ColumnStatistics,
    inverse_document_frequency,
    label_divergence,
    summed_rows,
)
from textlogit.kernels.simd import padded
from textlogit.limits import MAX_DENSE_ENTRIES

Arrays = dict[str, ndarray]


@dataclass(slots=True)
class Counts:
    """What the counter found. Weighting changes these arrays in place."""

    by_pattern: Csr  # Each row's word n-grams and then its skipping pairs, as sparse rows of their own
    patterns: int
    words: Csr  # Rows × words, or the identity where characters are counted by row
    spellings: Csr  # Words (or rows) × character n-grams
    keys: ndarray  # One per column

    @property
    def width(self) -> int:
        return len(self.keys)

    def of_columns(self, is_kept: ndarray) -> "Counts":
        """Drop the other columns, in place."""
        self.by_pattern.keep_columns(is_kept)
        self.spellings.keep_columns(is_kept)
        self.keys = self.keys[is_kept]
        return self

    def matrix(self) -> Matrix:
        direct = self.by_pattern.join_every(self.patterns)
        return Matrix(direct, self.words, self.spellings, np.empty((len(direct), 0), np.float32), self.width)


class Weighting:
    """Plain counts. The other weightings build on it."""

    characters_by_word = False  # Whether character n-grams stay with their word, or are summed for each row
    text_edges = False  # Whether a start mark and an end mark surround each text
    normalized = False  # Whether rows have a fixed length, so that a weight's rounding error stays small in a score
    has_ngram_columns = True  # Whether the matrix has a column for each n-gram

    def columns(self, ngrams: int, arrays: Arrays) -> int:
        """Return how many columns the matrix has."""
        return ngrams

    def shapes(self, ngrams: int, classes: int) -> dict[str, tuple[int, ...]]:
        """Return the shapes of the float32 arrays that `fit` returns and the model file stores."""
        return {}

    def fit(self, counts: Counts, statistics: ColumnStatistics) -> Arrays:
        return {}

    def apply(self, counts: Counts, arrays: Arrays) -> Matrix:
        return counts.matrix()

    def apply_to_training(self, counts: Counts, arrays: Arrays, statistics: ColumnStatistics) -> Matrix:
        return self.apply(counts, arrays)

    def emphasis(self, counts: Counts, statistics: ColumnStatistics) -> ndarray | None:
        """Return a last factor for each column of the weighted counts, if any. A model folds it into its weights."""
        return None

    def by_ngram(self, counts: Counts, arrays: Arrays) -> Matrix:
        """For explanations: return a matrix with a column per n-gram. Times `ngram_weights`, it gives the scores."""
        return self.apply(counts, arrays)

    def ngram_weights(self, ngrams: ndarray, arrays: Arrays, weights_of: Callable[[ndarray], ndarray]) -> ndarray:
        """Return the rows of weights for these n-grams, given a way to those for the columns of `apply`."""
        return weights_of(ngrams)

    def mean_squares(self, keys: ndarray, arrays: Arrays, row_shares: ndarray) -> ndarray:
        """Return about the mean square of each column of `by_ngram`, from the share of rows that have its n-gram."""
        return row_shares


class Binary(Weighting):
    def apply(self, counts: Counts, arrays: Arrays) -> Matrix:
        counts.by_pattern.data[:] = counts.spellings.data[:] = 1
        return counts.matrix()


class ClassCounts(Weighting):
    """A column per class: the sum, over a row's n-grams, of how often each stands in that class's training rows."""

    has_ngram_columns = False

    def columns(self, ngrams: int, arrays: Arrays) -> int:
        return arrays["by_class"].shape[1]

    def shapes(self, ngrams: int, classes: int) -> dict[str, tuple[int, ...]]:
        return {"by_class": (ngrams, classes)}

    def fit(self, counts: Counts, statistics: ColumnStatistics) -> Arrays:
        supervision = statistics.supervision
        if len(supervision.targets) * supervision.classes > MAX_DENSE_ENTRIES:
            raise InputError("there are too many rows × classes for class counts; take `frequency` out of features.use")
        sums = summed_rows(supervision.targets.members(), counts.matrix(), presence=False)
        table = np.zeros((counts.width, supervision.classes), np.float32)
        table[sums.indices, row_numbers(sums.indptr)] = sums.data
        return {"by_class": table}

    def apply(self, counts: Counts, arrays: Arrays) -> Matrix:
        width, classes = arrays["by_class"].shape
        weights = np.zeros((width + 1, padded(classes)), np.float32)
        weights[:width, :classes] = arrays["by_class"]
        return Matrix.plain(Csr.from_dense(counts.matrix().scores(weights, classes)), classes)

    def by_ngram(self, counts: Counts, arrays: Arrays) -> Matrix:
        return counts.matrix()

    def ngram_weights(self, ngrams: ndarray, arrays: Arrays, weights_of: Callable[[ndarray], ndarray]) -> ndarray:
        return arrays["by_class"][ngrams].astype(np.float64) @ weights_of(np.arange(arrays["by_class"].shape[1]))


class ClassShares(ClassCounts):
    """Class counts without their flaws: an n-gram adds the share of its uses that a class has beyond its share of rows.

    So common words do not drown the others, the values suit ordinary learning rates, and a training row is described
    by the other rows alone, as a new text is.
    """

    SMOOTHING = 2.0

    def fit(self, counts: Counts, statistics: ColumnStatistics) -> Arrays:
        table = super().fit(counts, statistics)["by_class"]
        direct = counts.matrix().direct
        uses = (direct.column_sums(counts.width) + counts.spellings.column_sums(counts.width)).astype(np.float32)
        return {"by_class": (table - uses[:, None] * self._shares(statistics)) / (uses[:, None] + self.SMOOTHING)}

    def apply_to_training(self, counts: Counts, arrays: Arrays, statistics: ColumnStatistics) -> Matrix:
        """Take each row's own counts out of the table: out of each n-gram's uses, and out of its classes' counts."""
        targets = statistics.supervision.targets
        own = np.zeros(len(targets))  # What the row's own counts add to a class that it has
        for sparse in filter(len, (counts.matrix().direct, counts.spellings)):
            smoothed_uses = np.bincount(sparse.indices, sparse.data)[sparse.indices] + self.SMOOTHING
            per_other_use = sparse.data / (smoothed_uses - sparse.data)
            own += sparse.row_sums(sparse.data * per_other_use)
            sparse.data[:] = smoothed_uses * per_other_use
        matrix = self.apply(counts, arrays)
        columns, rows = matrix.direct.data.reshape(len(own), -1), targets.rows_of_labels()
        columns += own[:, None].astype(np.float32) * self._shares(statistics)
        columns[rows, targets.labels] -= own[rows]
        return matrix

    @staticmethod
    def _shares(statistics: ColumnStatistics) -> ndarray:
        targets = statistics.supervision.targets
        return (targets.rows_per_class() / len(targets)).astype(np.float32)


class TfIdf(Weighting):
    """(1 + log count) × idf. A row's word n-grams, its skipping pairs and its characters each get the length 1."""

    normalized = True

    def shapes(self, ngrams: int, classes: int) -> dict[str, tuple[int, ...]]:
        return {"idf": (ngrams,)}

    def fit(self, counts: Counts, statistics: ColumnStatistics) -> Arrays:
        return {"idf": inverse_document_frequency(statistics.rows_with, len(statistics.supervision.targets))}

    def apply(self, counts: Counts, arrays: Arrays) -> Matrix:
        counts.by_pattern.to_tfidf(arrays["idf"])
        lengths = counts.spellings.to_tfidf(arrays["idf"])
        if self.characters_by_word and len(lengths):
            counts.words.to_tfidf(lengths)  # The sum of the words' vectors, over the root of their squared lengths.
        return counts.matrix()

    def mean_squares(self, keys: ndarray, arrays: Arrays, row_shares: ndarray) -> ndarray:
        squares, families = row_shares * arrays["idf"] ** 2, family_of(keys)
        return squares / np.bincount(families, squares).astype(np.float32)[families]  # Each family has the length 1.


class Relevance(TfIdf):
    """TF-IDF with a flatter idf, times a power of how much each column says about the label."""

    characters_by_word = text_edges = True
    IDF_POWER, DIVERGENCE_POWER, DIVERGENCE_FLOOR, SMOOTHING = 0.4, 0.3, 1e-4, 2.0
    FAMILY_WEIGHTS = np.array([1, 0.65, 0.8], np.float32)  # Of word n-grams, skipping pairs and character n-grams

    def fit(self, counts: Counts, statistics: ColumnStatistics) -> Arrays:
        return {"idf": super().fit(counts, statistics)["idf"] ** self.IDF_POWER}

    def emphasis(self, counts: Counts, statistics: ColumnStatistics) -> ndarray | None:
        targets = statistics.supervision.targets
        divergence = label_divergence(statistics.presence, counts.width, self.SMOOTHING)
        factor = (divergence + self.DIVERGENCE_FLOOR) ** self.DIVERGENCE_POWER
        factor *= self.FAMILY_WEIGHTS[family_of(counts.keys)]
        of_words = counts.words.column_sums(len(counts.spellings), power=2)
        squares = counts.by_pattern.column_sums(counts.width, power=2)
        squares += counts.spellings.column_sums(counts.width, power=2, row_weights=of_words)
        mean_square = float((squares * factor * factor).sum()) / len(counts.words)
        return factor * np.float32(row_length(targets.outputs) / np.sqrt(mean_square or 1))


def row_length(outputs: Outputs) -> float:
    """Return the rows' typical length that suits AdaGrad at rate 1. More competing classes need larger steps."""
    return float(0.36 * np.log2(outputs.classes) ** 0.25) if outputs.exclusive else 0.5


WEIGHTINGS = {
    "binary": Binary(),
    "counts": Weighting(),
    "class_counts": ClassCounts(),
    "class_shares": ClassShares(),
    "tfidf": TfIdf(),
    "relevance": Relevance(),
}
