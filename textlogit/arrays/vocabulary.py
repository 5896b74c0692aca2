"""A numbering of 64-bit keys, in the order in which they were first seen."""

import numpy as np
from numpy import ndarray

from textlogit.kernels.hashing import fill_slots


class Vocabulary:
    """Kernels add keys to `table` themselves, and report the new `size`.

    A key stands for a word or an n-gram. Among ten million, the chance that any two share one is 1 in 100,000.
    """

    __slots__ = ("size", "table")

    def __init__(self, keys: ndarray | None = None, room: int = 0) -> None:
        self.size = 0 if keys is None else len(keys)
        self._allocate(keys, self.size + room)

    def __len__(self) -> int:
        return self.size

    def __reduce__(self) -> tuple[type, tuple[ndarray]]:
        return Vocabulary, (self.keys,)

    @property
    def keys(self) -> ndarray:
        return self.table[1][: self.size]

    def grow(self, room: int) -> None:
        """Make room for at least that many more keys."""
        self._allocate(self.keys, max(self.size + room, 2 * len(self.table[1])))

    def _allocate(self, keys: ndarray | None, least: int) -> None:
        capacity = 1 << least.bit_length()
        self.table = np.zeros(2 * capacity, np.int32), np.empty(capacity, np.uint64)
        if keys is not None:
            self.table[1][: self.size] = keys
            fill_slots(self.table[0], self.keys)
