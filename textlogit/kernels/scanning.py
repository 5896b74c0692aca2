"""Cutting UTF-8 into tokens, with no Python strings."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.kernels.compiler import inner, kernel
from textlogit.kernels.hashing import BATCH, MULTIPLIER, enter, list_unknown, look_up, mix

# A character's role in tokenizing. A run of LETTERs is one token. A SINGLE, such as a symbol, is a token by itself.
# A MARK, such as a combining accent, stays with the token before it. So does a JOINER, which also pulls the next
# SINGLE into that token, as in a family emoji. UNKNOWN means that the role has not been looked up yet.
UNKNOWN, SPACE, LETTER, SINGLE, MARK, JOINER = range(6)


@inner
def decode(data: ndarray, at: int, end: int) -> tuple[int, int]:
    """Return the code point that starts at a byte, and where the next one starts.

    One that `end` cuts off is U+FFFD. If it could pass for a space, `_spell` would read it on into the next row.
    """
    point = int(np.int64(data[np.uint64(at)]))
    if point < 0x80:
        return point, at + 1
    length = 2 if point < 0xE0 else 3 if point < 0xF0 else 4
    point &= 0xFF >> (length + 1)
    if at + length > end:
        return 0xFFFD, end
    for byte in range(at + 1, at + length):
        point = point << 6 | data[byte] & 0x3F
    return min(point, 0x10FFFF), at + length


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


@kernel
def word_keys(data: ndarray, offsets: ndarray, keys: ndarray) -> None:
    """Write each word's key, as model files have it."""
    for word in range(len(keys)):
        key, at = np.uint64(1), offsets[word]
        while at < offsets[word + 1]:
            point, at = decode(data, at, offsets[word + 1])
            key = (key ^ np.uint64(point)) * MULTIPLIER if point < 0x80 else mix(key, np.uint64(point))
        keys[word] = mix(key, np.uint64(offsets[word + 1] - offsets[word]))


class Scratch(NamedTuple):
    """Each array has room for BATCH tokens, and those of the longest row."""

    hashes: ndarray
    ends: ndarray
    pending: ndarray


@inner
def _cut(data: ndarray, start: int, end: int, rules: tuple[ndarray, ndarray], scratch: Scratch, before: int) -> int:
    """Note each token's hash and end in the places after `before`, and return the last place that is used."""
    (roles, fold), at, token = rules, np.uint64(start), (np.uint64(before), np.uint64(0))
    first = last = np.uint8(SPACE)  # The roles of the token's first character, and of the one before this
    while at < np.uint64(end):
        in_word = np.uint64(first == LETTER)
        while at < np.uint64(end) and data[at] < 0x80:
            byte, at = data[at], at + np.uint64(1)
            first = last = roles[byte]
            goes_on, in_word = in_word & np.uint64(first == LETTER), np.uint64(first == LETTER)
            token = _note(scratch, token, fold[byte], first, goes_on, at)
        while at < np.uint64(end) and data[at] >= 0x80:
            point, stop = decode(data, np.int64(at), end)
            role, at = roles[np.uint64(point)], np.uint64(stop)
            # Only marks and joiners continue any token. A letter continues a word, and a SINGLE follows only a joiner.
            joins = (first != SPACE) & ((role >= MARK) | (role == first) & ((role == LETTER) | (last == JOINER)))
            first, last = first if joins else role, role
            token = _note(scratch, token, point, role, np.uint64(joins), at)
    return np.int64(token[0])  # type: ignore[return-value]


@inner
def _note(
    scratch: Scratch, token: tuple[np.uint64, np.uint64], point: int, role: int, goes_on: np.uint64, end: np.uint64
) -> tuple[np.uint64, np.uint64]:
    """Add a character to the current token or begin the next, and return that token's place and hash.

    Every character writes what is known so far, and a space does so where the next token will overwrite it. That
    avoids a branch at each token's end, which the processor could not foresee.
    """
    is_space, one = np.uint64(role == SPACE), np.uint64(1)
    place = token[0] + (is_space ^ goes_on ^ one)
    key = (token[1] & -goes_on ^ np.uint64(point) + one) * MULTIPLIER
    scratch.hashes[place + is_space], scratch.ends[place + is_space] = key, end
    return place, key


@kernel
def scan(
    texts: tuple[ndarray, ndarray],
    rules: tuple[ndarray, ndarray],
    table: tuple[ndarray, ndarray],
    scratch: Scratch,
    words: tuple[ndarray, ndarray],
    tokens: tuple[ndarray, ndarray],
    row: int,
    size: int,
) -> tuple[int, int]:
    """Tokenize the texts from `row` on, and append each token to `tokens` as its word's number.

    `table` finds a word's number from its hash, `words` holds the spellings, and `size` is how many words they have.
    `rules` are each code point's role and each byte's lower-case form. The scan stops before rows whose new words
    might not fit in the table, and returns the new `row` and `size`, so that the caller can enlarge it and go on.
    """
    (data, offsets), (ids, row_ends), (hashes, ends, pending) = texts, tokens, scratch
    while row < len(offsets) - 1:
        first_row, count = row, 0
        while row < len(offsets) - 1 and count < BATCH:
            count = _cut(data, offsets[row], offsets[row + 1], rules, scratch, count)
            row += 1
            row_ends[row] = row_ends[first_row] + count
        if size + count > len(table[1]):
            return first_row, size
        ends[0], found, numbers = offsets[first_row], hashes[1 : count + 1], ids[row_ends[first_row] :]
        for at in range(count):
            found[at] = mix(found[at], np.uint64(0))
        look_up(table, found, numbers, pending)
        for place in pending[: list_unknown(numbers[:count], pending)]:
            numbers[place] = enter(table, found[place], size)
            if numbers[place] == size:
                _spell(data, ends[place], ends[place + 1], rules, words, size)
                size += 1
    return row, size


@inner
def _spell(
    data: ndarray, at: int, end: int, rules: tuple[ndarray, ndarray], words: tuple[ndarray, ndarray], size: int
) -> None:
    """Append a word, which stands before `end`. From `at` to its start there are only spaces."""
    (roles, fold), (spelling, word_ends) = rules, words
    point, stop = decode(data, at, end)
    while roles[np.uint64(point)] == SPACE:
        at = stop
        point, stop = decode(data, at, end)
    for byte in range(end - at):
        spelling[np.uint64(word_ends[size] + byte)] = fold[data[np.uint64(at + byte)]]
    word_ends[size + 1] = word_ends[size] + end - at
