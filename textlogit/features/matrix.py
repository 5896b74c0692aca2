"""The matrix that training and prediction read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from textlogit.arrays.csr import Csr
from textlogit.arrays.weight_tables import WeightTable, dense_rows, product


@dataclass(slots=True)
class Matrix:
    """`direct + words @ spellings` in the first `width` columns, and then the `dense` columns.

    A word's character n-grams depend on the word alone, so they are stored once: `words` is rows × words, and
    `spellings` is words × n-grams. That takes a fifth of the memory, and prediction sums them once for each word.
    """

    direct: Csr
    words: Csr
    spellings: Csr
    dense: ndarray  # float32: sentence vectors, or no columns at all
    width: int
    presence: Csr | None = None  # Of training rows just counted: classes × columns, the rows that have each

    @staticmethod
    def plain(direct: Csr, width: int) -> "Matrix":
        return Matrix(direct, Csr.empty(len(direct)), Csr.empty(0), np.empty((len(direct), 0), np.float32), width)

    @staticmethod
    def side_by_side(matrices: Sequence["Matrix"]) -> "Matrix":
        """Join matrices of the same rows. Only the first may have dense columns."""
        joined = matrices[0]
        for other in matrices[1:]:
            joined = Matrix(
                joined.direct.beside(other.direct.shifted(joined.width)),
                joined.words.beside(other.words.shifted(len(joined.spellings))),
                Csr.stacked([joined.spellings, other.spellings.shifted(joined.width)]),
                joined.dense,
                joined.width + other.width,
            )
        return joined

    def __len__(self) -> int:
        return len(self.direct)

    @property
    def columns(self) -> int:
        return self.width + self.dense.shape[1]

    @property
    def dtype(self) -> np.dtype:
        return self.direct.data.dtype

    @property
    def row_entries(self) -> float:
        """About how many entries a row has, with the bias."""
        per_word = len(self.spellings.data) / max(len(self.spellings), 1)
        return (len(self.direct.data) + len(self.words.data) * per_word) / max(len(self), 1) + self.dense.shape[1] + 1

    def with_dense_times(self, factor: float) -> "Matrix":
        """A factor of 0 leaves the dense columns out."""
        return replace(self, dense=self.dense * np.float32(factor) if factor else self.dense[:, :0].copy())

    def with_sparse_times(self, factors: ndarray) -> "Matrix":
        """Multiply each sparse column by its factor. Direct entries that become 0 are left out."""
        data = self.direct.data * factors[self.direct.indices]
        spellings = replace(self.spellings, data=self.spellings.data * factors[self.spellings.indices])
        return replace(
            self, direct=replace(self.direct, data=data).keep_entries(data != 0), spellings=spellings, presence=None
        )

    def take(self, rows: ndarray) -> "Matrix":
        return Matrix(self.direct.take(rows), self.words.take(rows), self.spellings, self.dense[rows], self.width)

    def scores(self, weights: WeightTable, lanes: int) -> ndarray:
        """Return rows × lanes scores. `weights` has a row per column and then the bias."""
        out = product(self.direct, weights, lanes)
        if len(self.spellings):
            product(self.words, product(self.spellings, weights, lanes), lanes, out)
        if self.dense.shape[1]:
            product(Csr.from_dense(self.dense).shifted(self.width), weights, lanes, out)
        return out[:, :lanes] + dense_rows(weights, np.array([self.columns]), lanes)
