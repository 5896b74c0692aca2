"""Weightings turn n-gram counts into a matrix. To add one, write a class here and enter it in WEIGHTINGS."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from textlogit.arrays.csr import Csr, padded
from textlogit.arrays.ragged import row_numbers
from textlogit.errors import InputError
from textlogit.features.counter import block_of
from textlogit.features.matrix import Matrix
from textlogit.features.statistics import class_table, inverse_document_frequency, label_divergence
from textlogit.limits import MAX_DENSE_ENTRIES

Arrays = dict[str, ndarray]


@dataclass(slots=True)
class Counts:
    """What the counter found. Weighting changes these arrays in place."""

    blocks: Csr  # Each row's word n-grams and then its skipping pairs, as sparse rows of their own
    per_row: int
    uses: Csr  # Rows × words, or the identity where characters are counted by row
    parts: Csr  # Words (or rows) × character n-grams
    keys: ndarray  # One per column

    @property
    def width(self) -> int:
        return len(self.keys)

    def matrix(self) -> Matrix:
        direct = self.blocks.join_every(self.per_row)
        return Matrix(direct, self.uses, self.parts, np.empty((len(direct), 0), np.float32), self.width)


@dataclass(frozen=True)
class Labels:
    y: ndarray
    classes: int
    presence: Csr  # Classes × columns: how many training rows have the column
    rows_with: ndarray  # The same, summed over the classes

    @property
    def shares(self) -> ndarray:
        return (np.bincount(self.y, minlength=self.classes) / len(self.y)).astype(np.float32)


class Weighting:
    """Plain counts. The other weightings build on it."""

    characters_by_word = False  # Whether character n-grams stay with their word, or are summed for each row
    text_edges = False  # Whether a start mark and an end mark surround each text
    normalized = False  # Whether rows have a fixed length, so that a weight's rounding error stays small in a score

    def columns(self, width: int, classes: int) -> int:
        """Return how many columns the matrix has, for a vocabulary of `width` n-grams."""
        return width

    def shapes(self, width: int, classes: int) -> dict[str, tuple[int, ...]]:
        """Return the shapes of the float32 arrays that `fit` returns and the model file stores."""
        return {}

    def fit(self, counts: Counts, labels: Labels) -> Arrays:
        return {}

    def apply(self, counts: Counts, arrays: Arrays) -> Matrix:
        return counts.matrix()

    def apply_to_training(self, counts: Counts, arrays: Arrays, labels: Labels) -> Matrix:
        return self.apply(counts, arrays)

    def emphasis(self, counts: Counts, labels: Labels) -> ndarray | None:
        """Return a last factor for each column of the weighted counts, if any. A model folds it into its weights."""
        return None


class Binary(Weighting):
    def apply(self, counts: Counts, arrays: Arrays) -> Matrix:
        counts.blocks.data[:] = counts.parts.data[:] = 1
        return counts.matrix()


class ClassCounts(Weighting):
    """A column per class: the sum, over a row's n-grams, of how often each stands in that class's training rows."""

    def columns(self, width: int, classes: int) -> int:
        return classes

    def shapes(self, width: int, classes: int) -> dict[str, tuple[int, ...]]:
        return {"by_class": (width, classes)}

    def fit(self, counts: Counts, labels: Labels) -> Arrays:
        if len(labels.y) * labels.classes > MAX_DENSE_ENTRIES:
            raise InputError("there are too many rows × classes for class counts; take `frequency` out of features.use")
        sums = class_table(counts.matrix(), labels.y, labels.classes, presence=False)
        table = np.zeros((counts.width, labels.classes), np.float32)
        table[sums.indices, row_numbers(sums.indptr)] = sums.data
        return {"by_class": table}

    def apply(self, counts: Counts, arrays: Arrays) -> Matrix:
        width, classes = arrays["by_class"].shape
        weights = np.zeros((width + 1, padded(classes)), np.float32)
        weights[:width, :classes] = arrays["by_class"]
        return Matrix.plain(Csr.from_dense(counts.matrix().scores(weights, classes)), classes)


class ClassShares(ClassCounts):
    """Class counts without their flaws: an n-gram adds the share of its uses that a class has beyond its share of rows.

    So common words do not drown the others, the values suit ordinary learning rates, and a training row is described
    by the other rows alone, as a new text is.
    """

    SMOOTHING = 2.0

    def fit(self, counts: Counts, labels: Labels) -> Arrays:
        table = super().fit(counts, labels)["by_class"]
        uses = table.sum(axis=1, keepdims=True)
        return {"by_class": (table - uses * labels.shares) / (uses + self.SMOOTHING)}

    def apply_to_training(self, counts: Counts, arrays: Arrays, labels: Labels) -> Matrix:
        own = np.zeros(len(labels.y))
        for block in filter(len, (counts.matrix().direct, counts.parts)):
            smoothed = np.bincount(block.indices, block.data)[block.indices] + self.SMOOTHING
            weight = block.data / (smoothed - block.data)
            own += block.row_sums(block.data * weight)
            block.data[:] = smoothed * weight
        matrix = self.apply(counts, arrays)
        columns = matrix.direct.data.reshape(len(own), -1)
        columns += own[:, None].astype(np.float32) * labels.shares
        columns[np.arange(len(own)), labels.y] -= own
        return matrix


class TfIdf(Weighting):
    """(1 + log count) × idf, with each block of a row scaled to length 1."""

    normalized = True

    def shapes(self, width: int, classes: int) -> dict[str, tuple[int, ...]]:
        return {"idf": (width,)}

    def fit(self, counts: Counts, labels: Labels) -> Arrays:
        return {"idf": inverse_document_frequency(labels.rows_with, len(labels.y))}

    def apply(self, counts: Counts, arrays: Arrays) -> Matrix:
        counts.blocks.to_tfidf(arrays["idf"])
        lengths = counts.parts.to_tfidf(arrays["idf"])
        if self.characters_by_word and len(lengths):
            counts.uses.to_tfidf(lengths)  # The sum of the words' vectors, over the root of their squared lengths.
        return counts.matrix()


class Relevance(TfIdf):
    """TF-IDF with a flatter idf, times a power of how much each column says about the label."""

    characters_by_word = text_edges = True
    IDF_POWER, DIVERGENCE_POWER, DIVERGENCE_FLOOR, SMOOTHING = 0.4, 0.3, 1e-4, 2.0
    SKIP_WEIGHT, CHARACTER_WEIGHT = 0.65, 0.8

    def fit(self, counts: Counts, labels: Labels) -> Arrays:
        return {"idf": super().fit(counts, labels)["idf"] ** self.IDF_POWER}

    def emphasis(self, counts: Counts, labels: Labels) -> ndarray | None:
        divergence = label_divergence(labels.presence, labels.rows_with, self.SMOOTHING)
        factor = (divergence + self.DIVERGENCE_FLOOR) ** self.DIVERGENCE_POWER
        factor *= np.array([1, self.SKIP_WEIGHT, self.CHARACTER_WEIGHT, 1], np.float32)[block_of(counts.keys)]
        squares = counts.blocks.column_squares(counts.width)
        squares += counts.parts.column_squares(counts.width, counts.uses.column_squares(len(counts.parts)))
        mean = float((squares * factor * factor).sum()) / len(labels.y)
        return factor * np.float32(row_length(labels.classes) / np.sqrt(mean or 1))


def row_length(classes: int) -> float:
    """Return the rows' typical length that suits AdaGrad at rate 1. More classes need larger steps."""
    return float(0.36 * np.log2(classes) ** 0.25)


WEIGHTINGS = {
    "binary": Binary(),
    "counts": Weighting(),
    "class_counts": ClassCounts(),
    "class_shares": ClassShares(),
    "tfidf": TfIdf(),
    "relevance": Relevance(),
}
