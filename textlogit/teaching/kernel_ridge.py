"""From sentence vectors to class scores: ridge regression with a Gaussian kernel.

Beyond a bound, only some of the rows are centres of the kernel, as in Williams and Seeger (2001). All rows are fitted.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.parallel.blas import map_blocks, one_blas_thread

_SHARPNESS = 1.5  # The kernel is exp(sharpness × (cosine - 1)).
_MOST_CENTRES = 2_000
_JITTER = 1e-4  # Equal centres would make the equations singular.


class Sums(NamedTuple):
    """What some rows add to the normal equations."""

    gram: ndarray
    moments: ndarray

    def plus(self, other: "Sums", sign: int = 1) -> "Sums":
        return Sums(self.gram + sign * other.gram, self.moments + sign * other.moments)


@dataclass(frozen=True, eq=False)
class KernelRidge:
    centres: ndarray

    @staticmethod
    def around(vectors: ndarray) -> "KernelRidge":
        return KernelRidge(vectors[np.linspace(0, len(vectors) - 1, min(len(vectors), _MOST_CENTRES)).astype(int)])

    def sums(self, vectors: ndarray, targets: ndarray, weights: ndarray) -> Sums:
        """`targets` is rows × scores."""

        def of_block(rows: slice) -> Sums:
            roots = np.sqrt(weights[rows, None].astype(np.float64))
            features = self._kernel(vectors[rows]) * roots
            return Sums(features.T @ features, features.T @ (targets[rows] * roots))

        blocks = map_blocks(of_block, len(vectors))
        total = next(blocks)
        for block in blocks:
            total = total.plus(block)
        return total

    def solve(self, sums: Sums, ridge: float) -> ndarray:
        """Return centres × scores factors."""
        from scipy.linalg import solve

        with one_blas_thread():
            penalty = ridge * self._kernel(self.centres) + _JITTER * np.eye(len(self.centres))
            return solve(sums.gram + penalty, sums.moments, assume_a="pos", check_finite=False).astype(np.float32)

    def scores(self, vectors: ndarray, factors: ndarray) -> ndarray:
        return np.vstack(list(map_blocks(lambda rows: self._kernel(vectors[rows]) @ factors, len(vectors))))

    def _kernel(self, vectors: ndarray) -> ndarray:
        return np.exp(np.float32(_SHARPNESS) * (vectors @ self.centres.T - 1))
