"""Cutting ragged rows into shards, one for each thread that is free."""

from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar

import numpy as np
from numpy import ndarray

from textlogit.parallel.threads import spare_threads, thread_map

R = TypeVar("R")
SMALLEST_SHARD = 2**17  # In steps of a kernel. Starting a thread takes about as long.


def map_shards(function: Callable[[int, int], R], offsets: ndarray, steps_per_value: int = 1) -> list[R]:
    """Call `function(start, stop)` on runs of rows with about equally many values, and return the results in order.

    The cuts depend on the number of threads, so what the caller makes of the results must not depend on the cuts.
    """
    rows, most = len(offsets) - 1, int(offsets[-1] - offsets[0]) * steps_per_value // SMALLEST_SHARD
    if most < 2 or (shards := min(most, spare_threads())) < 2:
        return [function(0, rows)]
    cuts = np.searchsorted(offsets, np.linspace(offsets[0], offsets[-1], shards + 1)[1:-1]).tolist()
    return list(thread_map(lambda span: function(*span), pairwise(sorted({0, *cuts, rows})), shards))
