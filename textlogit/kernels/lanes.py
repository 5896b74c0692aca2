"""What the descent loop hands to an optimizer.

Several runs train side by side. A lane is one score of one run: run r has `outputs` lanes, from r × outputs on.
Unused lanes, which stay 0, fill the last vector.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.kernels.compiler import inner
from textlogit.kernels.products import add_product
from textlogit.kernels.simd import any_nonzero, load, splat, store

_CACHE_LINE = 64  # Bytes


class Sizes(NamedTuple):
    features: int  # The matrix's columns, and then the bias
    runs: int
    outputs: int  # Scores of one run
    width: int  # Lanes: runs × outputs, rounded up to whole vectors
    batch_size: int


class Lanes(NamedTuple):
    """The runs' settings and the current row's numbers. Each array has one number per lane."""

    rates: ndarray  # The learning rate, divided by the batch size
    penalties: ndarray  # The learning rate times L2
    has_l2: bool  # Whether any penalty is above 0
    scores: ndarray
    gradient: ndarray  # Of the row's loss in each score, without the row's weight. A step may overwrite it.


class Row(NamedTuple):
    """The training row that is being learnt. A column may come more than once, and the last entry is the bias's."""

    columns: ndarray
    values: ndarray
    spare: ndarray  # Room for a value for each entry
    places: ndarray  # And for a whole number
    weight: np.floating
    seen: int  # How many rows were learnt before this one, over all epochs


@inner
def lanes_of(run: int, sizes: Sizes) -> slice:
    return slice(run * sizes.outputs, (run + 1) * sizes.outputs)


@inner
def multiply(table: ndarray, row: Row, scores: ndarray) -> None:
    """Write the product of the row and the weights as they are stored."""
    scores[:] = 0
    add_product(row.columns, row.values, 0, len(row.columns), table, scores)


@inner
def to_move(lanes: Lanes, lane: int, row: Row) -> bool:
    """Turn one vector of the gradient into its move, rate × row weight × gradient. Tell whether any lane moves."""
    move = load(lanes.gradient, lane) * load(lanes.rates, lane) * splat(row.weight)
    store(lanes.gradient, lane, move)
    return any_nonzero(move)


def aligned_zeros(shape: tuple[int, ...], dtype: np.dtype) -> ndarray:
    """Return zeros that start on a cache line, so that a feature's vectors straddle as few lines as they can."""
    size = math.prod(shape)
    flat = np.zeros(size + _CACHE_LINE, dtype)
    start = -flat.ctypes.data % _CACHE_LINE // flat.itemsize
    return flat[start : start + size].reshape(shape)
