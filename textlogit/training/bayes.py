"""Adding naive Bayes to trained weights, where each row has one label.

Descent stops learning from a row once it is right, so it leaves most rare n-grams with less weight than their counts
earn. Naive Bayes gives each its due, and errs on other rows. Both are linear, so their blend is one set of weights.
"""

import numpy as np
from numpy import ndarray

from textlogit.arrays.csr import Csr, padded
from textlogit.arrays.ragged import row_numbers
from textlogit.features.matrix import Matrix
from textlogit.features.statistics import Supervision, column_sums

_SMOOTHING = 2.0


class NaiveBayes:
    """A column's weight for a class is log(1 + its rows in that class / (2 × the class's share of all entries))."""

    def __init__(self, matrix: Matrix, supervision: Supervision) -> None:
        presence, sums = (supervision.class_table(matrix, presence) for presence in (True, False))
        rows, self.shares = len(matrix), supervision.shares
        sizes, owners = presence.row_sums(presence.data.astype(float)) + 1, row_numbers(presence.indptr)
        ratios = np.log1p(presence.data * (sizes.sum() / _SMOOTHING / sizes).astype(np.float32)[owners])
        columns, totals = sums.indices, sums.data / rows
        mean_row = column_sums(sums, matrix.width).astype(np.float32) / rows
        if supervision.targets.outputs.is_shared:  # The one score is the second class's lead over the first.
            ratios = np.bincount(columns, np.where(owners, ratios, -ratios), matrix.width).astype(np.float32)
            totals, self.shares = np.bincount(columns, totals * owners, matrix.width), self.shares[1:]
            columns, owners = np.arange(matrix.width), np.zeros(matrix.width, np.int32)
        self.columns, self.owners, self.ratios, self.totals = columns, owners, ratios, totals
        self.mean_row = Csr.from_dense(mean_row[None])
        self.mean_scores = np.bincount(owners, ratios * mean_row[columns], len(self.shares))
        self.margin = self._margin(ratios, self.mean_scores)

    def add_to(self, weights: ndarray, runs: int, amount: float, bias: bool) -> None:
        """Raise each run's margin by that share of itself, and let its bias keep its mean scores as they were."""
        outputs, flat = len(self.shares), weights.reshape(-1)
        mean_scores = np.zeros((1, padded(runs * outputs)), np.float32)
        self.mean_row.add_product(weights, mean_scores)
        places = self.columns.astype(np.int64) * weights.shape[1] + self.owners
        for first in range(0, runs * outputs, outputs):
            own, lanes = flat[first:].take(places), slice(first, first + outputs)
            if (margin := self._margin(own, mean_scores[0, lanes])) > 0 and self.margin > 1e-6:
                scale = np.float32(amount * margin / self.margin)
                flat[first:][places] = own + scale * self.ratios
                weights[-1, lanes] -= bias * scale * self.mean_scores

    def _margin(self, values: ndarray, mean_scores: ndarray) -> float:
        """Return the mean lead of a training row's score for its own class over all rows' mean for that class."""
        return float((self.totals * values).sum(dtype=float) - (self.shares * mean_scores).sum())
