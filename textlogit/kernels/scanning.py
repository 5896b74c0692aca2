"""Cutting UTF-8 into tokens, with no Python strings."""

import numpy as np
from numpy import ndarray

from textlogit.kernels.compiler import inner, kernel
from textlogit.kernels.hashing import MULTIPLIER, find, mix

# A character's role in tokenizing. A run of LETTERs is one token. A SINGLE, such as a symbol, is a token by itself.
# A MARK, such as a combining accent, stays with the token before it. So does a JOINER, which also pulls the next
# SINGLE into that token, as in a family emoji. UNKNOWN means that the role has not been looked up yet.
UNKNOWN, SPACE, LETTER, SINGLE, MARK, JOINER = range(6)


@inner
def decode(data: ndarray, at: int, end: int) -> tuple[int, int]:
    """Return the code point that starts at a byte, and where the next one starts."""
    point = int(np.int64(data[np.uint64(at)]))
    if point < 0x80:
        return point, at + 1
    length = 2 if point < 0xE0 else 3 if point < 0xF0 else 4
    point &= 0xFF >> (length + 1)
    stop = min(at + length, end)
    for byte in range(at + 1, stop):
        point = point << 6 | data[byte] & 0x3F
    return min(point, 0x10FFFF), stop


@kernel
def unknown_characters(data: ndarray, roles: ndarray, found: ndarray) -> int:
    """List in `found` the code points whose role is UNKNOWN. Return their number, or -1 if all is ASCII."""
    bits = np.uint8(0)
    for byte in data:
        bits = np.uint8(bits | byte)
    if bits < 0x80:
        return -1
    count = at = 0
    while at < len(data) and count < len(found):
        point, at = decode(data, at, len(data))
        if roles[np.uint64(point)] == UNKNOWN:
            found[count] = point
            count += 1
    return count


@kernel
def code_points(data: ndarray, offsets: ndarray, most: int, points: ndarray, ends: ndarray) -> None:
    """Write each string's first `most` code points to `points`, and to `ends` where in `points` each string ends."""
    count = 0
    for row in range(len(offsets) - 1):
        at = offsets[row]
        while at < offsets[row + 1] and count - ends[row] < most:
            points[count], at = decode(data, at, offsets[row + 1])
            count += 1
        ends[row + 1] = count


@inner
def _token(data: ndarray, start: int, end: int, roles: ndarray, fold: ndarray) -> tuple[int, np.uint64]:
    """Return where the token that begins at `start` ends, and its key."""
    point, _ = decode(data, start, end)
    first = last = roles[np.uint64(point)]
    key = np.uint64(1)
    at = start
    while at < end:
        byte = data[np.uint64(at)]
        if byte < 0x80:
            if at > start and (roles[byte] != LETTER or first != LETTER):
                break
            key = (key ^ np.uint64(fold[byte])) * MULTIPLIER
            at += 1
            continue
        point, stop = decode(data, at, end)
        role = roles[np.uint64(point)]
        # Only marks and joiners continue any token. A letter continues a word, and a SINGLE follows only a joiner.
        if at > start and role < MARK and not (role == first and (role == LETTER or last == JOINER)):
            break
        key = mix(key, np.uint64(point))
        at, last = stop, role
    return at, mix(key, np.uint64(at - start))


@kernel
def scan(
    texts: tuple[ndarray, ndarray],
    rules: tuple[ndarray, ndarray],
    table: tuple[ndarray, ndarray],
    words: tuple[ndarray, ndarray],
    tokens: tuple[ndarray, ndarray],
    row: int,
    size: int,
) -> tuple[int, int]:
    """Tokenize the texts from `row` on, and append each token to `tokens` as its word's number.

    `table` finds a word's number from its key, `words` holds the spellings, and `size` is how many words they have.
    `rules` are each code point's role and each byte's lower-case form. The scan stops before a row whose new words
    might not fit in the table, and returns the new `row` and `size`, so that the caller can enlarge it and go on.
    """
    (data, offsets), (roles, fold), (slots, keys) = texts, rules, table
    (spelling, word_ends), (ids, row_ends) = words, tokens
    count = row_ends[row]
    while row < len(offsets) - 1 and size + offsets[row + 1] - offsets[row] <= len(keys):
        at, end = offsets[row], offsets[row + 1]
        while at < end:
            point, stop = decode(data, at, end)
            if roles[np.uint64(point)] != SPACE:
                stop, key = _token(data, at, end, roles, fold)
                slot = find(slots, keys, key)
                if slots[slot] == 0:
                    for byte in range(stop - at):
                        spelling[word_ends[size] + byte] = fold[data[at + byte]]
                    keys[size], word_ends[size + 1] = key, word_ends[size] + stop - at
                    size += 1
                    slots[slot] = size
                ids[np.uint64(count)] = slots[slot] - 1
                count += 1
            at = stop
        row += 1
        row_ends[row] = count
    return row, size
