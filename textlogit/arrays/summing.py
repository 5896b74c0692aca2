"""Adding up the sparse tables of many shards, in time and memory that grow no faster than they do."""

from collections.abc import Iterable
from itertools import chain

import numpy as np

from textlogit.arrays.csr import Csr
from textlogit.kernels.sparse import add_entries

_MOST_DENSE = 2**24  # Numbers


def sum_of(tables: Iterable[Csr], width: int) -> Csr:
    """Return the sum of one or more tables of the same shape, whose entries are all above 0."""
    tables = iter(tables)
    first = next(tables)
    if len(first) * width <= _MOST_DENSE:
        total = np.zeros((len(first), width), np.float32)
        for table in chain([first], tables):
            add_entries(table.arrays, total)
        return Csr.stacked([Csr.of_row(row) for row in total])
    waiting = [first]
    for table in tables:
        waiting.append(table)
        # Merging reads the sum so far, so it waits until as much has come again.
        if sum(len(own.data) for own in waiting) >= 2 * len(waiting[0].data):
            waiting = [_merged(waiting, width)]
    return _merged(waiting, width)


def _merged(tables: list[Csr], width: int) -> Csr:
    rows = len(tables[0])
    return Csr.members(np.tile(np.arange(rows), len(tables)), rows).times(Csr.stacked(tables), width)
