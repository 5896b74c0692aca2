"""What the training rows say about each column. All work on sparse classes × columns tables."""

import numpy as np
from numpy import ndarray

from textlogit.arrays.csr import Csr
from textlogit.arrays.ragged import row_numbers
from textlogit.features.matrix import Matrix


def class_table(counts: Matrix, y: ndarray, classes: int, presence: bool) -> Csr:
    """Return, for each class and column, the sum of the counts or, with `presence`, the rows that have the column.

    A row is counted once for each of its words that holds a character n-gram.
    """
    members = Csr.members(y, classes)
    direct = members.times(counts.direct, counts.width, presence)
    if not len(counts.parts):
        return direct
    spelled = members.times(counts.uses, len(counts.parts), presence).times(counts.parts, counts.width, presence)
    return direct.beside(spelled)


def column_sums(table: Csr, width: int) -> ndarray:
    return np.bincount(table.indices, table.data, width)


def inverse_document_frequency(rows_with: ndarray, rows: int) -> ndarray:
    """The smoothed idf of scikit-learn: 1 + log((1 + rows) / (1 + df))."""
    return 1 + np.log(np.float32(1 + rows) / (1 + np.minimum(rows_with, rows)).astype(np.float32))


def chi_squared(sums: Csr, y: ndarray, width: int) -> ndarray:
    """Σ (observed - expected)² / expected over the classes, as Σ observed² / expected - total, which is sparse."""
    shares, totals = np.bincount(y, minlength=len(sums)) / len(y), column_sums(sums, width)
    squares = np.bincount(sums.indices, sums.data.astype(float) ** 2 / shares[row_numbers(sums.indptr)], width)
    return squares / np.maximum(totals, 1) - totals


def label_divergence(presence: Csr, rows_with: ndarray, smoothing: float) -> ndarray:
    """KL divergence, from the prior, of the labels of the rows that have each column.

    The labels are smoothed by `smoothing` rows' worth of the prior, which is each class's share of all entries.
    This carries the log-count ratio of Wang and Manning (2012) to any number of classes.
    """
    class_sizes = presence.row_sums(presence.data.astype(float))
    prior = (class_sizes / max(class_sizes.sum(), 1)).astype(np.float32)[row_numbers(presence.indptr)]
    unit = 1 / (rows_with.astype(np.float32) + np.float32(smoothing))
    # A class without the column has the share prior × smoothing × unit. Count that for all, then correct the others.
    absent = smoothing * unit * np.log(smoothing * unit)
    share = (presence.data + smoothing * prior) * unit[presence.indices]
    terms = share * np.log(share / prior) - prior * absent[presence.indices]
    return np.maximum(np.bincount(presence.indices, terms, len(rows_with)).astype(np.float32) + absent, 0)
