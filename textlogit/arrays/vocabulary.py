"""A numbering of 64-bit keys, in the order in which they were first seen."""

import numpy as np
from numpy import ndarray

from textlogit.kernels.hashing import BATCH, fill_slots, find_keys, number_keys

ALL_KEY_BITS = 62  # An n-gram's key has two more, for its family.


class Vocabulary:
    """Kernels add keys to `table` themselves, and report the new `size`.

    A key stands for a word or an n-gram. An n-gram's key keeps only the lowest `key_bits` of its hash.
    """

    __slots__ = ("key_bits", "size", "table")

    def __init__(self, keys: ndarray | None = None, room: int = 0, key_bits: int = ALL_KEY_BITS) -> None:
        self.size, self.key_bits = 0 if keys is None else len(keys), key_bits
        self._allocate(keys, self.size + room)

    def __len__(self) -> int:
        return self.size

    def __reduce__(self) -> tuple[type, tuple[ndarray, int, int]]:
        return Vocabulary, (self.keys, 0, self.key_bits)

    @property
    def keys(self) -> ndarray:
        return self.table[1][: self.size]

    def take(self, numbers: ndarray) -> "Vocabulary":
        return Vocabulary(self.keys[numbers], key_bits=self.key_bits)

    def add(self, keys: ndarray) -> ndarray:
        """Return the number of each key. Those that are new join the vocabulary."""
        if self.size + len(keys) > len(self.table[1]):
            self.grow(len(keys))
        numbers = np.empty(len(keys), np.int32)
        self.size = number_keys(self.table, keys, numbers, np.empty(BATCH, np.int32), self.size)
        return numbers

    def find(self, keys: ndarray) -> ndarray:
        """Return the number of each key, or -1."""
        numbers = np.empty(len(keys), np.int32)
        find_keys(self.table, keys, numbers, np.empty(BATCH, np.int32))
        return numbers

    def grow(self, room: int) -> None:
        """Make room for at least that many more keys. The table at least doubles."""
        self._allocate(self.keys, max(self.size + room, len(self.table[1])))

    def _allocate(self, keys: ndarray | None, least: int) -> None:
        capacity = 1 << least.bit_length()
        self.table = np.zeros(2 * capacity, np.uint64), np.empty(capacity, np.uint64)
        if keys is not None:
            self.table[1][: self.size] = keys
            fill_slots(self.table[0], self.keys)


def numbered(keys: ndarray) -> ndarray:
    """Give equal keys equal numbers, from 0 up in order of first appearance."""
    return Vocabulary(room=len(keys)).add(keys).astype(np.int64)
