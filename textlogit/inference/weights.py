"""A model's weights, as the kernels read them and as the file stores them."""

import numpy as np
from numpy import ndarray

from textlogit.features.matrix import Matrix
from textlogit.kernels.simd import LANES


class Weights:
    """A float32 row for each column of the matrix, and then the bias. Each row has a number for each score."""

    def __init__(self, values: ndarray) -> None:
        # The kernels read whole vectors, so up to seven numbers past the bias. Spare rows of zeros make that safe.
        self._padded = np.zeros((len(values) + LANES, values.shape[1]), np.float32)
        self.values[:] = values

    @property
    def values(self) -> ndarray:
        return self._padded[:-LANES]

    @property
    def of_columns(self) -> ndarray:
        return self.values[:-1]

    @property
    def bias(self) -> ndarray:
        return self.values[-1]

    def scores(self, matrix: Matrix) -> ndarray:
        return matrix.scores(self._padded, self._padded.shape[1])

    def round_to_bfloat16(self) -> None:
        """Keep only the upper two bytes of each weight, so that the file is half as large.

        A weight moves by at most 0.4%, far less than another order of the training rows would move it.
        """
        bits = self._padded.view(np.uint32)
        bits += 0x8000
        bits &= 0xFFFF0000

    def packed(self) -> ndarray:
        """Return the upper two bytes of each weight if that loses nothing, and otherwise all four."""
        halves = self.values.view("<u2")
        return self.values if halves[:, ::2].any() else halves[:, 1::2].copy()

    @staticmethod
    def unpacked(stored: ndarray) -> ndarray:
        return np.left_shift(stored, 16, dtype=np.uint32).view(np.float32) if stored.dtype == np.uint16 else stored
