"""Weights, with a row for each feature and a lane for each score: an array or, with many scores, sparse rows."""

from typing import TypeAlias

import numpy as np
from numpy import ndarray

from textlogit.arrays.csr import Csr
from textlogit.arrays.ragged import lengths_of, offsets_of, row_numbers
from textlogit.kernels.products import dense_product, sparse_weights_product
from textlogit.kernels.simd import LANES, padded
from textlogit.kernels.sparse import fill_rows, find_entries

# The kernels read whole vectors. So an array needs up to seven numbers after its last weight, and a sparse row with
# as many entries as the padded lanes is full: it has every lane, in order.
WeightTable: TypeAlias = ndarray | Csr
MOST_DENSE_SCORES = 32  # Up to this many scores, sparse rows would save little.


def product(rows: Csr, weights: WeightTable, lanes: int, out: ndarray | None = None) -> ndarray:
    """Return rows @ weights, added to `out` if that is given. Whatever follows the `lanes` columns has no meaning."""
    if out is None:
        out = np.zeros((len(rows), 1 if lanes == 1 else padded(lanes)), np.float32)
    if isinstance(weights, Csr):
        room = lengths_of(rows.indptr).max(initial=0)
        sparse_weights_product(rows.arrays, weights.arrays, (np.empty(room, np.int64), np.empty(room, np.float32)), out)
    else:
        dense_product(rows.arrays, weights, out)
    return out


def dense_rows(weights: WeightTable, features: ndarray, lanes: int) -> ndarray:
    """Return a copy of these features' weights, as features × lanes."""
    if not isinstance(weights, Csr):
        return weights[features, :lanes]
    taken, out = weights.take(features), np.zeros((len(features), padded(lanes)), np.float32)
    out[row_numbers(taken.indptr), taken.indices] = taken.data
    return out[:, :lanes]


def last_row(weights: WeightTable, lanes: int) -> ndarray:
    """Return the bias, in place. Its row is always full."""
    return (weights.data[weights.indptr[-2] :] if isinstance(weights, Csr) else weights[-1])[:lanes]


def with_full_rows(weights: Csr, lanes: int, is_full: ndarray | None = None) -> Csr:
    """Fill up with zeros the last row and those of `is_full`: by default, those that vectors would read faster."""
    lengths, width = lengths_of(weights.indptr), padded(lanes)
    lengths[lengths > width // LANES if is_full is None else is_full] = lengths[-1] = width
    starts = offsets_of(lengths)
    filled = Csr(starts, np.empty(starts[-1], np.int32), np.zeros(starts[-1], np.float32))
    fill_rows(weights.arrays, width, filled.arrays)
    return filled


def places_of(weights: WeightTable, features: ndarray, lanes: ndarray) -> tuple[ndarray, ndarray]:
    """Return all the numbers in one flat array, in place, and where each feature's lane is in it, or else -1."""
    if not isinstance(weights, Csr):
        return weights.reshape(-1), features.astype(np.int64) * weights.shape[1] + lanes
    places = np.empty(len(features), np.int64)
    find_entries(weights.arrays, weights.indptr[-1] - weights.indptr[-2], features, lanes, places)
    return weights.data, places
