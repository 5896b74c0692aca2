"""64-bit keys for words and n-grams, and the open-addressing table that numbers them.

Model files store these keys, so `mix` and the ways that it is called are part of the file format.
"""

import numpy as np
from numpy import ndarray

from textlogit.kernels.compiler import inner, kernel
from textlogit.kernels.simd import prefetch

BATCH = 1024  # Keys that are looked up together
_AHEAD = 64  # Keys whose slots are being fetched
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
def _content(slots: ndarray, key: np.uint64, number: int) -> np.uint64:
    """Return a slot's content: the key's fingerprint, twice (its number + 1), and a 0 that becomes 1 if a key passes.

    The fingerprint has the 40 bits or so that the number leaves. It spares a search a second read from memory, and
    is mistaken for another key's about once in 10¹² times.
    """
    return key * MULTIPLIER & ~_number_mask(slots) | np.uint64(2 * (number + 1))


@inner
def _number_mask(slots: ndarray) -> np.uint64:
    return np.uint64(2 * len(slots) - 1)


@inner
def _probe(slots: ndarray, key: np.uint64, step: np.uint64) -> tuple[int, np.uint64]:
    """Return the number in a key's `step`-th slot if it is the key's, or else -1, and 1 if the search must go on."""
    content = slots[home(slots, key + step)]
    is_other = np.int64(content ^ key * MULTIPLIER > _number_mask(slots))
    return int((np.int64(content & _number_mask(slots)) >> 1) - 1 | -is_other), content & np.uint64(is_other)


@inner
def enter(table: tuple[ndarray, ndarray], key: np.uint64, size: int) -> int:
    """Return a key's number. A new one joins the table's `size` keys, and so gets the number `size`."""
    (slots, keys), step = table, np.uint64(0)
    while slots[home(slots, key + step)] != 0:
        number = _probe(slots, key, step)[0]
        if number >= 0:
            return number
        slots[home(slots, key + step)] |= np.uint64(1)
        step += np.uint64(1)
    keys[size], slots[home(slots, key + step)] = key, _content(slots, key, size)
    return size


@inner
def look_up(table: tuple[ndarray, ndarray], wanted: ndarray, numbers: ndarray, pending: ndarray) -> None:
    """Write each wanted key's number, or -1. `pending` is scratch space.

    No branch depends on a key, since the processor could not foresee it, and so all reads from memory overlap.
    The keys that may stand further on try their next slot in another round.
    """
    slots, left, step = table[0], np.uint64(0), np.uint64(0)
    for at in range(len(wanted)):
        prefetch(slots, home(slots, wanted[min(at + _AHEAD, len(wanted) - 1)]))
        pending[left] = at
        numbers[at], goes_on = _probe(slots, wanted[at], step)
        left += goes_on
    while left:
        count, left, step = left, np.uint64(0), step + np.uint64(1)
        for turn in range(count):
            pending[left] = place = np.uint32(pending[turn])
            numbers[place], goes_on = _probe(slots, wanted[place], step)
            left += goes_on


@inner
def enter_all(table: tuple[ndarray, ndarray], wanted: ndarray, numbers: ndarray, pending: ndarray, size: int) -> int:
    """Write each wanted key's number. New keys join the table, which has `size` keys. Return its new size."""
    look_up(table, wanted, numbers, pending)
    for place in pending[: list_unknown(numbers[: len(wanted)], pending)]:
        numbers[np.uint32(place)] = number = enter(table, wanted[np.uint32(place)], size)
        size += number == size
    return size


@inner
def list_unknown(numbers: ndarray, places: ndarray) -> int:
    """List where the numbers are -1, and return how many those are."""
    count = 0
    for at in range(len(numbers)):
        places[np.uint64(count)] = at
        count += numbers[at] < 0
    return count


@kernel
def number_keys(table: tuple[ndarray, ndarray], wanted: ndarray, numbers: ndarray, pending: ndarray, size: int) -> int:
    for start in range(0, len(wanted), len(pending)):
        size = enter_all(table, wanted[start : start + len(pending)], numbers[start:], pending, size)
    return size


@kernel
def find_keys(table: tuple[ndarray, ndarray], wanted: ndarray, numbers: ndarray, pending: ndarray) -> None:
    for start in range(0, len(wanted), len(pending)):
        look_up(table, wanted[start : start + len(pending)], numbers[start:], pending)


@kernel
def fill_slots(slots: ndarray, keys: ndarray) -> None:
    """Enter distinct keys into an empty table, whose length is a power of two above the number of keys."""
    for number in range(len(keys)):
        prefetch(slots, home(slots, keys[min(number + _AHEAD, len(keys) - 1)]))
        slot = home(slots, keys[number])
        while slots[slot] != 0:
            slots[slot] |= np.uint64(1)
            slot = home(slots, slot + np.uint64(1))
        slots[slot] = _content(slots, keys[number], number)
