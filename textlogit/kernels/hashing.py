"""64-bit keys for words and n-grams, and the open-addressing table that numbers them.

Model files store these keys, so `mix` and the ways that it is called are part of the file format.
"""

import numpy as np
from numpy import ndarray

from textlogit.kernels.compiler import inner, kernel
from textlogit.kernels.simd import prefetch

MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@inner
def mix(key: np.uint64, value: np.uint64) -> np.uint64:
    """Return the key of a sequence, from the key of all its values but the last, and that last value."""
    key = (key * MULTIPLIER + value) * np.uint64(0xD6E8FEB86659FD93)
    key = (key ^ (key >> np.uint64(32))) * MULTIPLIER
    return key ^ (key >> np.uint64(29))


@inner
def home(slots: ndarray, key: np.uint64) -> np.uint64:
    """Return the slot where the search for a key starts: the key modulo the table's length, a power of two."""
    return key & np.uint64(len(slots) - 1)


@inner
def find(slots: ndarray, keys: ndarray, key: np.uint64) -> np.uint64:
    """Return the slot that holds the key's number plus one, or else the empty slot (0) where it belongs."""
    slot = home(slots, key)
    while slots[slot] != 0 and keys[np.uint64(slots[slot] - 1)] != key:
        slot = home(slots, slot + np.uint64(1))
    return slot


@inner
def look_up(table: tuple[ndarray, ndarray], wanted: ndarray, numbers: ndarray, pending: ndarray) -> None:
    """Write each wanted key's number, or -1. `pending` is scratch space.

    No branch depends on a key, since the processor could not foresee it, and so all reads from memory overlap.
    The keys whose slot holds another key try their next slot in a further round.
    """
    slots, keys = table
    for at in range(len(wanted)):
        numbers[at] = slots[home(slots, wanted[at])] - 1
    left = step = np.uint64(0)
    for at in range(len(wanted)):
        pending[left] = at
        left += _is_another(keys, numbers[at], wanted[at])
    while left:
        count, left, step = left, np.uint64(0), step + np.uint64(1)
        for turn in range(count):
            place = np.uint32(pending[turn])
            numbers[place] = slots[home(slots, wanted[place] + step)] - 1
            pending[left] = place
            left += _is_another(keys, numbers[place], wanted[place])


@inner
def _is_another(keys: ndarray, number: int, key: np.uint64) -> np.uint64:
    return np.uint64((number >= 0) & (keys[np.uint32(max(number, 0))] != key))


@inner
def enter(table: tuple[ndarray, ndarray], wanted: ndarray, numbers: ndarray, size: int) -> int:
    """Write each wanted key's number. New keys join the table, which has `size` keys. Return its new size."""
    slots, keys = table
    for at in range(len(wanted)):
        prefetch(slots, home(slots, wanted[min(at + 16, len(wanted) - 1)]))
        prefetch(keys, slots[home(slots, wanted[min(at + 8, len(wanted) - 1)])] - 1)
        slot = find(slots, keys, wanted[at])
        if slots[slot] == 0:
            keys[size] = wanted[at]
            size += 1
            slots[slot] = size
        numbers[at] = slots[slot] - 1
    return size


@kernel
def number_keys(table: tuple[ndarray, ndarray], wanted: ndarray, numbers: ndarray, size: int) -> int:
    return enter(table, wanted, numbers, size)


@kernel
def fill_slots(slots: ndarray, keys: ndarray) -> None:
    """Enter distinct keys into an empty table, whose length is a power of two above the number of keys."""
    for number in range(len(keys)):
        prefetch(slots, home(slots, keys[min(number + 16, len(keys) - 1)]))
        slot = home(slots, keys[number])
        while slots[slot] != 0:
            slot = home(slots, slot + np.uint64(1))
        slots[slot] = number + 1
