"""Compressed sparse rows. SciPy has them too, but its import and its checks take longer than a small prediction."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from textlogit.arithmetic import ceil_div
from textlogit.arrays.ragged import join_rows, lengths_of, offsets_of, take_rows
from textlogit.kernels.simd import LANES
from textlogit.kernels.sparse import Rows, add_squares, dense_product, keep_columns, sparse_product, weigh

_NO_LENGTHS, _NO_WEIGHTS = np.empty(0, np.float32), np.empty(0)


@dataclass(slots=True)
class Csr:
    """The arrays are those of `scipy.sparse.csr_array((data, indices, indptr))`. A row's columns are unsorted."""

    indptr: ndarray  # int64
    indices: ndarray  # int32
    data: ndarray  # float32

    @staticmethod
    def empty(rows: int) -> "Csr":
        return Csr(np.zeros(rows + 1, np.int64), np.empty(0, np.int32), np.empty(0, np.float32))

    @staticmethod
    def identity(rows: int) -> "Csr":
        return Csr(np.arange(rows + 1), np.arange(rows, dtype=np.int32), np.ones(rows, np.float32))

    @staticmethod
    def from_dense(array: ndarray) -> "Csr":
        rows, width = array.shape
        return Csr(np.arange(rows + 1) * width, np.tile(np.arange(width, dtype=np.int32), rows), array.ravel())

    @staticmethod
    def members(y: ndarray, classes: int) -> "Csr":
        """Return the classes × rows matrix whose product with another sums its rows by class."""
        rows = np.argsort(y.astype(np.min_scalar_type(classes)), kind="stable").astype(np.int32)
        return Csr(offsets_of(np.bincount(y, minlength=classes)), rows, np.ones(len(y), np.float32))

    def __len__(self) -> int:
        return len(self.indptr) - 1

    @property
    def arrays(self) -> Rows:
        return self.indptr, self.indices, self.data

    def take(self, rows: ndarray) -> "Csr":
        indices, indptr = take_rows(self.indices, self.indptr, rows)
        return Csr(indptr, indices, take_rows(self.data.view(np.int32), self.indptr, rows)[0].view(np.float32))

    def join_every(self, count: int) -> "Csr":
        """Join each run of `count` rows, which have no column in common, into one."""
        return self if count == 1 else Csr(self.indptr[::count].copy(), self.indices, self.data)

    def beside(self, other: "Csr") -> "Csr":
        """Join each row with that of another matrix, which has no column in common with this one."""
        return self.above(other).take(np.arange(2 * len(self)).reshape(2, -1).T.ravel()).join_every(2)

    def above(self, other: "Csr") -> "Csr":
        """Return these rows, and then the other's."""
        indices, indptr = join_rows([self.indices, other.indices], [self.indptr, other.indptr])
        return Csr(indptr, indices, np.concatenate([self.data, other.data]))

    def shifted(self, columns: int) -> "Csr":
        """Return the matrix with so many empty columns before its own."""
        return Csr(self.indptr, self.indices + np.int32(columns), self.data)

    def keep_columns(self, keep: ndarray) -> None:
        keep_columns(self.arrays, np.where(keep, np.cumsum(keep, dtype=np.int32) - 1, np.int32(-1)))
        self.indices, self.data = self.indices[: self.indptr[-1]], self.data[: self.indptr[-1]]

    def scale_columns(self, scale: ndarray) -> None:
        weigh(self.arrays, scale, False, _NO_LENGTHS)

    def to_tfidf(self, idf: ndarray) -> ndarray:
        """Turn counts into (1 + log count) × idf with rows of length 1, and return the lengths that they had."""
        lengths = np.empty(len(self), np.float32)
        weigh(self.arrays, idf, True, lengths)
        return lengths

    def column_squares(self, width: int, row_weights: ndarray = _NO_WEIGHTS) -> ndarray:
        """Return each column's sum of squares, each row counted by its weight or else once."""
        sums = np.zeros(width)
        add_squares(self.arrays, row_weights, sums)
        return sums

    def row_sums(self, values: ndarray) -> ndarray:
        """Sum, for each row, an array that has one number per entry."""
        return np.diff(np.concatenate([[0], np.cumsum(values)])[self.indptr])

    def times(self, other: "Csr", width: int, presence: bool = False) -> "Csr":
        """Return self @ other, for positive entries. With `presence`, each entry of `other` counts as 1."""
        most = min(int(lengths_of(other.indptr)[self.indices].sum()), len(self) * width) + 1
        indptr, indices, data = np.zeros(len(self) + 1, np.int64), np.empty(most, np.int32), np.empty(most, np.float32)
        sparse_product(self.arrays, other.arrays, presence, np.zeros(width), (indptr, indices, data))
        return Csr(indptr, indices[: indptr[-1]], data[: indptr[-1]])

    def add_product(self, weights: ndarray, out: ndarray) -> None:
        """Add self @ weights to `out`, whose width is padded. Rows of weights are read that far, past their end."""
        dense_product(self.arrays, weights, weights.shape[1], out)


def padded(width: int) -> int:
    """Round a number of lanes up to whole vectors."""
    return ceil_div(width, LANES) * LANES
