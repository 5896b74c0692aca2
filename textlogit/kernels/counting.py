"""The one n-gram counter. It counts the words of texts and the characters of words alike."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.kernels.compiler import inner, kernel
from textlogit.kernels.hashing import BATCH, enter_all, home, look_up, mix

FAMILY_SHIFT = np.uint64(62)
_COUNT_BITS = np.uint64(32)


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
def _row_keys(units: ndarray, length: int, pattern: ndarray, key_mask: np.uint64, found: ndarray) -> int:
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
            for at in range(length - n + 1 - 2 * edge):
                found[np.uint64(count + at)] = units[np.uint64(spare + edge + at)]
            count += length - n + 1 - 2 * edge
    for at in range(count):
        found[np.uint64(at)] = found[np.uint64(at)] >> np.uint64(2) & key_mask | family << FAMILY_SHIFT
    return count


class Scratch(NamedTuple):
    units: ndarray  # Twice the longest row, with its marks
    found: ndarray  # BATCH keys, and those of the longest row
    columns: ndarray  # As long as `found`, as is the next
    pending: ndarray
    places: ndarray  # Zeros. A power of two, well above the most keys that a row has for one pattern.


@kernel
def count_ngrams(
    rows: tuple[ndarray, ndarray, ndarray],
    patterns: ndarray,
    key_mask: np.uint64,
    table: tuple[ndarray, ndarray],
    scratch: Scratch,
    matrix: tuple[ndarray, ndarray, ndarray],
    row: int,
    size: int,
    grow: bool,
) -> tuple[int, int]:
    """Append one sparse row of counts for each pattern of each row, from `row` on.

    The table holds `size` keys. If `grow`, new ones join it, and the kernel stops when it may lack room;
    otherwise they are ignored. Returns the new `row` and `size`.
    """
    (unit_keys, ids, offsets), indptr, units, found = rows, matrix[0], scratch.units, scratch.found
    while row < len(offsets) - 1 and not (grow and size + len(found) > len(table[1])):
        first, count = row * len(patterns), 0
        while row < len(offsets) - 1 and count < BATCH:
            start, length = offsets[row], offsets[row + 1] - offsets[row]
            for which in range(len(patterns)):
                pattern = patterns[which]
                edge = 1 if pattern[EDGE] != 0 and length > 0 else 0
                units[0] = units[length + edge] = pattern[EDGE]
                for at in range(length):
                    units[np.uint64(at + edge)] = unit_keys[np.uint32(ids[np.uint64(start + at)])]
                count += _row_keys(units, length + 2 * edge, pattern, key_mask, found[count:])
                indptr[row * len(patterns) + which + 1] = count  # For now, where its keys end in the batch
            row += 1
        if grow:
            size = enter_all(table, found[:count], scratch.columns, scratch.pending, size)
        else:
            look_up(table, found[:count], scratch.columns, scratch.pending)
        start = 0
        for out in range(first, row * len(patterns)):
            stop = indptr[out + 1]
            indptr[out + 1] = _tally(scratch.columns[start:stop], scratch.places, matrix, np.uint64(indptr[out]))
            start = stop
    return row, size


@inner
def _tally(columns: ndarray, places: ndarray, matrix: tuple[ndarray, ndarray, ndarray], first: np.uint64) -> np.uint64:
    """Write one row's columns with their counts from the entry `first` on, and return where they end. -1 is no column.

    `places` is a small hash table that finds the repeats. A slot holds a column above its count, and is cleared again.
    What is always written but counted only if it is wanted avoids a branch that the processor could not foresee.
    """
    _, indices, counts = matrix
    known = np.uint64(0)
    for column in columns:
        columns[known] = column
        known += np.uint64(column >= 0)
    end, one = first, np.uint64(1)
    for at in range(known):
        column = np.uint64(columns[at])
        slot = home(places, column)
        while min(places[slot], places[slot] >> _COUNT_BITS ^ column):  # It is neither empty nor this column's.
            slot = home(places, slot + one)
        indices[end] = slot
        end += np.uint64(places[slot] == 0)
        places[slot] = (places[slot] | column << _COUNT_BITS) + one
    for at in range(first, end):
        slot = np.uint32(indices[at])
        indices[at], counts[at], places[slot] = places[slot] >> _COUNT_BITS, np.int32(places[slot]), 0
    return end


@kernel
def row_keys(rows: tuple[ndarray, ndarray, ndarray], out: ndarray) -> None:
    """Write a key for each whole row."""
    unit_keys, ids, offsets = rows
    for row in range(len(out)):
        key = np.uint64(1)
        for at in range(offsets[row], offsets[row + 1]):
            key = mix(key, unit_keys[np.uint32(ids[np.uint64(at)])])
        out[row] = key


@kernel
def count_ids(ids: ndarray, offsets: ndarray, tallies: ndarray, matrix: tuple[ndarray, ndarray, ndarray]) -> None:
    """Fill a sparse row with the counts of each row's ids. `tallies` is a zero for each id. One entry is to spare."""
    indptr, indices, counts = matrix
    end = np.uint64(0)
    for row in range(len(offsets) - 1):
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            indices[end] = own = np.uint32(ids[at])
            end += np.uint64(tallies[own] == 0)
            tallies[own] += 1
        for at in range(np.uint64(indptr[row]), end):
            own = np.uint32(indices[at])
            counts[at], tallies[own] = tallies[own], 0
        indptr[row + 1] = end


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


@kernel
def replace_ids(
    rows: tuple[ndarray, ndarray], replacements: tuple[ndarray, ndarray], out: ndarray, ends: ndarray
) -> None:
    """Replace each id by its row of the replacements. Write where the rows end and, unless it is empty, fill `out`."""
    (ids, offsets), (new_ids, starts) = rows, replacements
    size = 0
    for row in range(len(offsets) - 1):
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            old = np.uint32(ids[at])
            start, length = starts[old], starts[old + np.uint32(1)] - starts[old]
            if length == 1 and len(out):
                out[np.uint64(size)] = new_ids[np.uint64(start)]
            elif len(out):
                for step in range(length):
                    out[size + step] = new_ids[start + step]
            size += length
        ends[row + 1] = size
