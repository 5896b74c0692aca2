"""A model's weights."""

from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from textlogit.arrays.csr import Csr
from textlogit.arrays.ragged import lengths_of, offsets_of, row_numbers
from textlogit.arrays.weight_tables import WeightTable, dense_rows, last_row, with_full_rows
from textlogit.features.matrix import Matrix
from textlogit.kernels.simd import LANES, padded


@dataclass(frozen=True, eq=False)
class Weights:
    """A float32 row for each column of the matrix, and then the bias. Each row has a number for each score."""

    table: WeightTable
    lanes: int  # The scores of a row

    @staticmethod
    def dense(values: ndarray) -> "Weights":
        """Copy rows × scores numbers."""
        # The kernels read whole vectors, so up to seven numbers past the bias. Spare rows of zeros make that safe.
        table = np.zeros((len(values) + LANES, values.shape[1]), np.float32)
        table[:-LANES] = values
        return Weights(table, values.shape[1])

    @staticmethod
    def sparse(places: ndarray, values: ndarray, rows: int, lanes: int) -> "Weights":
        """Take the values that are not 0, and their rising places in the flattened rows × scores."""
        features, scores = np.divmod(places, lanes)
        table = Csr(offsets_of(np.bincount(features, minlength=rows)), scores.astype(np.int32), values)
        return Weights(with_full_rows(table, lanes), lanes)

    def __len__(self) -> int:
        return len(self.table) if isinstance(self.table, Csr) else len(self.table) - LANES

    @property
    def is_sparse(self) -> bool:
        return isinstance(self.table, Csr)

    @property
    def numbers(self) -> ndarray:
        """All weights, in place: rows × scores or, if they are sparse, one entry after another."""
        return self.table.data if isinstance(self.table, Csr) else self.table[:-LANES]

    @property
    def bias(self) -> ndarray:
        return last_row(self.table if self.is_sparse else self.numbers, self.lanes)

    def rows(self, features: ndarray) -> ndarray:
        """Return a copy of some rows, as features × scores."""
        return dense_rows(self.table, features, self.lanes)

    def of_vectors(self, dimensions: int) -> ndarray:
        """Return the rows of the sentence vectors, which stand before the bias."""
        return self.rows(np.arange(len(self) - 1 - dimensions, len(self) - 1))

    def take(self, features: ndarray) -> "Weights":
        """The last of them must be the bias."""
        if isinstance(self.table, Csr):
            return Weights(self.table.take(features), self.lanes)
        return Weights.dense(self.table.take(features, axis=0))

    def plus(self, features: ndarray, values: ndarray) -> "Weights":
        """Return the weights with features × scores values added to these rows, which are all different."""
        if not isinstance(self.table, Csr):
            summed = Weights.dense(self.numbers)
            summed.numbers[features] += values
            return summed
        is_full = lengths_of(self.table.indptr) == padded(self.lanes)
        is_full[features] = True
        table = with_full_rows(self.table, self.lanes, is_full)
        table.data[table.indptr[features, None] + np.arange(self.lanes)] += values
        return Weights(table, self.lanes)

    def with_numbers(self, numbers: ndarray) -> "Weights":
        """Return other weights in the places of `numbers`."""
        if isinstance(self.table, Csr):
            return Weights(replace(self.table, data=numbers), self.lanes)
        return Weights.dense(numbers)

    def spread(self, per_row: ndarray) -> ndarray:
        """Return a number for each row in a shape that combines with `numbers`."""
        return self.table.spread(per_row) if isinstance(self.table, Csr) else per_row[:, None]

    def row_squares(self) -> ndarray:
        if isinstance(self.table, Csr):
            return self.table.row_sums(np.square(self.table.data))
        return np.einsum("ij,ij->i", self.numbers, self.numbers)

    def nonzero(self) -> tuple[ndarray, ndarray]:
        """Return the places and values that `sparse` takes."""
        entries = np.flatnonzero(self.numbers.ravel() != 0)
        values = self.numbers.ravel()[entries]
        if isinstance(self.table, Csr):
            return row_numbers(self.table.indptr)[entries] * np.int64(self.lanes) + self.table.indices[entries], values
        return entries, values

    def scores(self, matrix: Matrix) -> ndarray:
        return matrix.scores(self.table, self.lanes)
