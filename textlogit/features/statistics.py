"""What the training rows say about each column. All work on sparse classes × columns tables."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy import ndarray

from textlogit.arrays.csr import Csr
from textlogit.arrays.ragged import row_numbers
from textlogit.data.targets import Targets
from textlogit.features.matrix import Matrix


@dataclass(frozen=True, eq=False)
class Supervision:
    """The training rows' labels, and how much each row counts."""

    targets: Targets
    weights: ndarray | None = None  # With a mean of about 1

    @property
    def classes(self) -> int:
        return len(self.targets.classes)

    @cached_property
    def members(self) -> Csr:
        """Classes × rows, with the rows' weights. With several labels, the rows that have none are one more class."""
        return self.targets.with_class_for_none().members(self.weights)

    @cached_property
    def shares(self) -> ndarray:
        """For each class of `members`, the share of rows that have it."""
        return self.members.row_sums(self.members.data.astype(float)) / len(self.targets)

    def take(self, rows: ndarray) -> "Supervision":
        return Supervision(self.targets.take(rows), None if self.weights is None else self.weights[rows])

    def class_table(self, counts: Matrix, presence: bool) -> Csr:
        """Return, for each class and column, the sum of the counts or, with `presence`, the rows with the column."""
        return summed_rows(self.members, counts, presence)


@dataclass(frozen=True)
class ColumnStatistics:
    supervision: Supervision
    presence: Csr  # Classes × columns: the training rows that have the column, by their weights
    rows_with: ndarray  # How many training rows have each column, whatever their labels and weights

    @staticmethod
    def of(counts: Matrix, supervision: Supervision) -> "ColumnStatistics":
        presence = supervision.class_table(counts, presence=True)
        if supervision.weights is None and supervision.targets.exclusive:  # Then the table has each row once.
            return ColumnStatistics(supervision, presence, presence.column_sums(counts.width))
        return ColumnStatistics(supervision, presence, rows_with_columns(counts))


def rows_with_columns(counts: Matrix) -> ndarray:
    """Count a row once for a column, or for a character n-gram once for each of its words that holds it."""
    rows_with_word = counts.words.column_sums(len(counts.spellings), power=0)
    return counts.direct.column_sums(counts.width, power=0) + counts.spellings.column_sums(
        counts.width, power=0, row_weights=rows_with_word
    )


def summed_rows(members: Csr, counts: Matrix, presence: bool) -> Csr:
    """Return members @ counts. With `presence`, a row counts once for a column, or for a character n-gram once
    for each of its words that holds it."""
    direct = members.times(counts.direct, counts.width, presence)
    if not len(counts.spellings):
        return direct
    words = members.times(counts.words, len(counts.spellings), presence)
    return direct.beside(words.times(counts.spellings, counts.width, presence))


def inverse_document_frequency(rows_with: ndarray, rows: int) -> ndarray:
    """The smoothed idf of scikit-learn: 1 + log((1 + rows) / (1 + df))."""
    return 1 + np.log(np.float32(1 + rows) / (1 + np.minimum(rows_with, rows)).astype(np.float32))


def chi_squared(sums: Csr, supervision: Supervision, width: int) -> ndarray:
    """Σ (observed - expected)² / expected over the classes, as Σ observed² / expected - total, which is sparse."""
    shares, totals = supervision.shares / supervision.shares.sum(), sums.column_sums(width)
    squares = np.bincount(sums.indices, sums.data.astype(float) ** 2 / shares[row_numbers(sums.indptr)], width)
    return squares / np.maximum(totals, 1) - totals


def label_divergence(presence: Csr, width: int, smoothing: float) -> ndarray:
    """KL divergence, from the prior, of the labels of the rows that have each column.

    The labels are smoothed by `smoothing` rows' worth of the prior, which is each class's share of all entries.
    This carries the log-count ratio of Wang and Manning (2012) to any number of classes.
    """
    class_sizes = presence.row_sums(presence.data)
    prior = presence.spread((class_sizes / max(class_sizes.sum(), 1)).astype(np.float32))
    unit = 1 / (presence.column_sums(width).astype(np.float32) + np.float32(smoothing))
    # A class without the column has the share prior × smoothing × unit. Count that for all, then correct the others.
    absent, columns = smoothing * unit * np.log(smoothing * unit), presence.indices.astype(np.intp)
    share = (presence.data + smoothing * prior) * unit.take(columns)
    terms = share * np.log(share / prior) - prior * absent.take(columns)
    return np.maximum(replace(presence, data=terms).column_sums(width).astype(np.float32) + absent, 0)
