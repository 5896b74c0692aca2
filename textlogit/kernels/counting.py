"""The one n-gram counter. It counts the words of texts and the characters of words alike."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.kernels.compiler import inner, kernel
from textlogit.kernels.hashing import find, home, mix
from textlogit.kernels.simd import prefetch

FAMILY_SHIFT = np.uint64(62)


class Pattern(NamedTuple):
    """Which n-grams to count in a row of units, which are words or characters."""

    family: int  # 0 to 3. It becomes the top two bits of the keys, so that a key tells which pattern found it.
    shortest: int = 1  # Runs of `shortest` to `longest` adjacent units. By default there are none.
    longest: int = 0
    farthest: int = 0  # Pairs of units that are 2 to `farthest` places apart
    edge: int = 0  # If not 0, the key of a mark that stands before and after each row


# The kernel takes patterns as the rows of an integer array, so that one compiled form serves any number of them.
FAMILY, SHORTEST, LONGEST, FARTHEST, EDGE = range(len(Pattern._fields))


@inner
def _row_keys(units: ndarray, length: int, pattern: ndarray, found: ndarray) -> int:
    """Write the keys of one row's n-grams to `found`, and return their number.

    The row is at the start of `units`. The second half of `units` holds, for each place, the key of the n-gram that
    starts there, which grows by one unit at a time.
    """
    family, spare = np.uint64(pattern[FAMILY]), len(units) // 2
    count = 0
    for at in range(length):
        units[np.uint64(spare + at)] = mix(family, units[np.uint64(at)])
    for distance in range(2, pattern[FARTHEST] + 1):
        for at in range(length - distance):
            found[np.uint64(count + at)] = mix(units[np.uint64(spare + at)], units[np.uint64(at + distance)])
        count += max(length - distance, 0)
    for n in range(1, min(pattern[LONGEST], length) + 1):
        if n > 1:
            for at in range(length - n + 1):
                units[np.uint64(spare + at)] = mix(units[np.uint64(spare + at)], units[np.uint64(at + n - 1)])
        if n >= pattern[SHORTEST]:
            edge = 1 if n == 1 and pattern[EDGE] != 0 else 0  # Every row has the marks, so alone they are not counted.
            for at in range(edge, length - n + 1 - edge):
                found[np.uint64(count)] = units[np.uint64(spare + at)]
                count += 1
    for at in range(count):
        found[np.uint64(at)] = found[np.uint64(at)] >> np.uint64(2) | family << FAMILY_SHIFT
    return count


@kernel
def count_ngrams(
    rows: tuple[ndarray, ndarray, ndarray],
    patterns: ndarray,
    table: tuple[ndarray, ndarray],
    scratch: tuple[ndarray, ndarray, ndarray],
    matrix: tuple[ndarray, ndarray, ndarray],
    row: int,
    size: int,
    grow: bool,
) -> tuple[int, int]:
    """Append one sparse row of counts for each pattern of each row, from `row` on.

    The table holds `size` keys. If `grow`, new ones join it, and the kernel stops when it may lack room;
    otherwise they are ignored. Returns the new `row` and `size`.
    """
    (unit_keys, ids, offsets), (slots, keys) = rows, table
    (units, found, places), (indptr, indices, counts) = scratch, matrix
    while row < len(offsets) - 1 and not (grow and size + len(found) * len(patterns) > len(keys)):
        for which in range(len(patterns)):
            pattern = patterns[which]
            start, length = offsets[row], offsets[row + 1] - offsets[row]
            edge = 1 if pattern[EDGE] != 0 and length > 0 else 0
            units[0] = units[length + edge] = pattern[EDGE]
            for at in range(length):
                units[np.uint64(at + edge)] = unit_keys[np.uint32(ids[np.uint64(start + at)])]
            number = _row_keys(units, length + 2 * edge, pattern, found)
            # A look-up reads a slot and then a key. Fetching all slots, then all keys, lets the cache misses overlap.
            for at in range(number):
                prefetch(slots, home(slots, found[np.uint64(at)]))
            for at in range(number):
                prefetch(keys, slots[home(slots, found[np.uint64(at)])] - 1)
            first = end = indptr[row * len(patterns) + which]
            for at in range(number):
                key = found[np.uint64(at)]
                slot = find(slots, keys, key)
                if slots[slot] == 0:
                    if not grow:
                        continue
                    keys[size] = key
                    size += 1
                    slots[slot] = size
                column = slots[slot] - 1
                # `places` is a small hash table that finds repeats within the row. It is never cleared: a slot that
                # points before the row's `first` entry is left from an earlier row, and counts as empty.
                slot = home(places, key)
                while places[slot] > first and indices[np.uint64(places[slot] - 1)] != column:
                    slot = home(places, slot + np.uint64(1))
                if places[slot] > first:
                    counts[np.uint64(places[slot] - 1)] += 1
                else:
                    indices[np.uint64(end)], counts[np.uint64(end)] = column, 1
                    end += 1
                    places[slot] = end
            indptr[row * len(patterns) + which + 1] = end
        row += 1
    return row, size


@kernel
def number_rows(rows: tuple[ndarray, ndarray, ndarray], table: tuple[ndarray, ndarray], out: ndarray) -> None:
    """Give equal rows equal numbers, in order of first appearance. The empty table has room for all rows."""
    (unit_keys, ids, offsets), (slots, keys) = rows, table
    row_keys = out.view(np.uint64)
    for row in range(len(out)):
        key = np.uint64(1)
        for at in range(offsets[row], offsets[row + 1]):
            key = mix(key, unit_keys[np.uint32(ids[np.uint64(at)])])
        row_keys[row] = key
    size = 0
    for row in range(len(out)):
        prefetch(slots, home(slots, row_keys[min(row + 16, len(out) - 1)]))
        slot = find(slots, keys, row_keys[row])
        if slots[slot] == 0:
            keys[size] = row_keys[row]
            size += 1
            slots[slot] = size
        out[row] = slots[slot] - 1


@kernel
def count_ids(ids: ndarray, offsets: ndarray, places: ndarray, matrix: tuple[ndarray, ndarray, ndarray]) -> None:
    """Fill a sparse row with the counts of each row's ids. `places`, all -1 at first, has each id's latest entry."""
    indptr, indices, counts = matrix
    size = 0
    for row in range(len(offsets) - 1):
        first = size
        for at in range(offsets[row], offsets[row + 1]):
            own = np.uint32(ids[np.uint64(at)])
            if places[own] < first:
                places[own], indices[size], counts[size] = size, own, 0
                size += 1
            counts[np.uint64(places[own])] += 1
        indptr[row + 1] = size


@kernel
def renumber(ids: ndarray, numbers: ndarray, used: ndarray) -> int:
    """Renumber ids in place, in order of first use. List the old ids in `used`, and return how many there are."""
    size = 0
    for at in range(len(ids)):
        old = np.uint32(ids[at])
        if numbers[old] == 0:
            used[size] = old
            size += 1
            numbers[old] = size
        ids[at] = numbers[old] - 1
    return size
