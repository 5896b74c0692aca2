"""Nearest neighbours among vectors of length 1."""

import numpy as np
from numpy import ndarray

from textlogit.parallel.blas import map_blocks


def unit(vectors: ndarray) -> ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


def nearest(vectors: ndarray, candidates: ndarray, count: int) -> ndarray:
    """Return the places of each vector's `count` nearest candidates, in rising order of place."""
    count = min(count, len(candidates))

    def of_block(rows: slice) -> ndarray:
        return np.sort(np.argpartition(vectors[rows] @ candidates.T, -count, axis=1)[:, -count:], axis=1)

    return np.vstack(list(map_blocks(of_block, len(vectors))))


def smoothed(vectors: ndarray, candidates: ndarray, count: int) -> ndarray:
    """Move each vector half way to the mean of its neighbours."""
    means = np.zeros_like(vectors)
    for places in nearest(vectors, candidates, count).T:
        means += candidates[places] / count
    return unit(vectors + means)
