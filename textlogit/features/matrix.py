"""The matrix that training and prediction read."""

from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from textlogit.arrays.csr import Csr, padded


@dataclass(slots=True)
class Matrix:
    """`direct + uses @ parts` in the first `width` columns, and then the `dense` columns.

    A word's character n-grams depend on the word alone, so they are stored once: `uses` is rows × words and
    `parts` is words × n-grams. That takes a fifth of the memory, and prediction folds `parts` into a score per word.
    """

    direct: Csr
    uses: Csr
    parts: Csr
    dense: ndarray  # float32: sentence vectors, or no columns at all
    width: int

    @staticmethod
    def plain(direct: Csr, width: int) -> "Matrix":
        return Matrix(direct, Csr.empty(len(direct)), Csr.empty(0), np.empty((len(direct), 0), np.float32), width)

    def __len__(self) -> int:
        return len(self.direct)

    @property
    def columns(self) -> int:
        return self.width + self.dense.shape[1]

    @property
    def row_entries(self) -> float:
        """About how many entries a row has, with the bias."""
        per_word = len(self.parts.data) / max(len(self.parts), 1)
        return (len(self.direct.data) + len(self.uses.data) * per_word) / len(self) + self.dense.shape[1] + 1

    def with_dense_times(self, factor: float) -> "Matrix":
        """A factor of 0 leaves the dense columns out."""
        return replace(self, dense=self.dense * np.float32(factor) if factor else self.dense[:, :0].copy())

    def take(self, rows: ndarray) -> "Matrix":
        return replace(self, direct=self.direct.take(rows), uses=self.uses.take(rows), dense=self.dense[rows])

    def scores(self, weights: ndarray, lanes: int) -> ndarray:
        """Return rows × lanes scores. `weights` has a row per column and then the bias; whole vectors are read."""
        out = np.zeros((len(self), padded(lanes)), np.float32)
        self.direct.add_product(weights, out)
        if len(self.parts):
            folded = np.zeros((len(self.parts), padded(lanes)), np.float32)
            self.parts.add_product(weights, folded)
            self.uses.add_product(folded, out)
        if self.dense.shape[1]:
            Csr.from_dense(self.dense).add_product(weights[self.width :], out)
        return out[:, :lanes] + weights[self.columns, :lanes]
