"""Pairing test rows with training rows of nearly the same text.

Each test row is compared with a fixed number of rows at most, so the cost is linear. The public functions return, for
each test row, a matching row among `seen` or else -1.
"""

import numpy as np
from numpy import ndarray

from textlogit.arrays.csr import Csr
from textlogit.arrays.ragged import lengths_of, offsets_of, row_numbers, spans, take_rows
from textlogit.arrays.vocabulary import Vocabulary
from textlogit.features.counter import Patterns, count, words_of
from textlogit.kernels.hashing import MULTIPLIER
from textlogit.parallel.threads import stop_if_cancelled, thread_map
from textlogit.text.tokens import Tokens

SIMILARITY = 0.7
# A band is a key made of a row's smallest hashes. Two rows at that similarity have an equal band 99 times in 100.
_BANDS, _HASHES = 12, 3
_SHINGLES = Patterns.words(1, 2, edges=True)
_SHORTEST = 4  # Tokens in a text that may count as contained in another
_ANCHOR = 3  # Tokens in a text's anchor: its rarest stretch, by which it is looked up
_TRIES = 16  # Places of an anchor to check
_PIECE = 2**18  # Tokens at a time


def same_number(numbers: ndarray, seen: ndarray, test: ndarray) -> ndarray:
    """Find for each test row the first seen row that has its number."""
    holders = np.full(int(numbers.max()) + 1, -1)
    holders[numbers[seen[::-1]]] = seen[::-1]
    return holders[numbers[test]]


def nearly_equal(tokens: Tokens, seen: ndarray, test: ndarray) -> ndarray:
    """Find rows with most words and adjacent pairs in common. MinHash (Broder, 1997) proposes; counting decides."""
    bands = np.empty((_BANDS, len(tokens)), np.uint32)

    def fill(span: tuple[int, int]) -> None:
        bands[:, slice(*span)] = _bands(tokens.take(np.arange(*span))) >> np.uint64(32)

    list(thread_map(fill, spans(tokens.offsets, _PIECE)))
    partners, lengths = np.full(len(test), -1), lengths_of(tokens.offsets)
    for band in bands:
        left, wanted = np.flatnonzero(partners < 0), Vocabulary()
        wanted.add(band[test[left]].astype(np.uint64))
        tried = same_number(wanted.find(band.astype(np.uint64)) + 1, seen, test[left])
        left, tried = left[tried >= 0], tried[tried >= 0]
        for start, stop in spans(offsets_of(lengths[test[left]] + lengths[tried]), _PIECE):
            some, others = left[start:stop], tried[start:stop]
            close = _similarity(tokens, test[some], others) >= SIMILARITY
            partners[some[close]] = others[close]
    return partners


def _shingles(tokens: Tokens) -> tuple[Csr, ndarray]:
    """Return each row's words and adjacent pairs, and the key of each."""
    vocabulary = Vocabulary()
    return count(words_of(tokens), _SHINGLES, vocabulary, grow=True), vocabulary.keys


def _bands(tokens: Tokens) -> ndarray:
    """Return bands × rows keys. Each odd factor scrambles the hashes into another random order."""
    shingles, keys = _shingles(tokens)
    hashes, filled = keys.astype(np.uint32)[shingles.indices], np.flatnonzero(lengths_of(shingles.indptr))
    factors = np.random.default_rng(0).integers(2**32, size=(_BANDS, _HASHES), dtype=np.uint32) | 1
    bands, starts = np.zeros((_BANDS, len(tokens)), np.uint64), shingles.indptr[filled]
    for band, some in zip(bands, factors, strict=True):
        key = np.zeros(len(filled), np.uint64)
        for factor in some:
            key = (key + np.minimum.reduceat(hashes * factor, starts)) * MULTIPLIER
        band[filled] = key
    return bands


def _similarity(tokens: Tokens, first: ndarray, second: ndarray) -> ndarray:
    """Return the Jaccard similarity of each pair of rows."""
    shingles, keys = _shingles(tokens.take(np.column_stack([first, second]).ravel()))
    union = lengths_of(Csr.identity(len(shingles)).join_every(2).times(shingles, len(keys)).indptr)
    return (lengths_of(shingles.indptr[::2]) - union) / np.maximum(union, 1)


def containing(tokens: Tokens, seen: ndarray, test: ndarray) -> ndarray:
    """Find rows that hold a test text whole, by looking wherever its rarest three tokens stand.

    A text is left out if it is so short or so ordinary that a table of this size might hold it by chance.
    """
    partners, offsets = np.full(len(test), -1), tokens.offsets
    asked, anchors = _anchors(tokens, test)
    if not len(asked):
        return partners
    wanted, which = np.unique(_window_keys(tokens, anchors), return_inverse=True)
    places, bounds = _places(tokens, seen, wanted)
    lengths, lead = lengths_of(offsets)[test[asked]], anchors - offsets[test[asked]]
    first, number = bounds[which], lengths_of(bounds)[which]
    for attempt in range(_TRIES):
        left = np.flatnonzero((partners[asked] < 0) & (number > attempt))
        place = places[first[left] + attempt * np.maximum(number[left] // _TRIES, 1)]
        holder, start = np.searchsorted(offsets, place, "right") - 1, place - lead[left]
        fits = (start >= offsets[holder]) & (start + lengths[left] <= offsets[holder + 1])
        left, holder, start = left[fits], holder[fits], start[fits]
        ours, ends = take_rows(tokens.ids, offsets, test[asked[left]])
        stretches = np.column_stack([start, start + lengths[left]]).ravel()
        theirs = take_rows(tokens.ids, stretches, 2 * np.arange(len(left)))[0]
        same = ~np.logical_or.reduceat(ours != theirs, ends[:-1])
        partners[asked[left[same]]] = holder[same]
    return partners


def _anchors(tokens: Tokens, test: ndarray) -> tuple[ndarray, ndarray]:
    """Return which of the test rows are specific enough, and where the rarest window of each begins."""
    total, asked = max(len(tokens.ids), 1), np.flatnonzero(lengths_of(tokens.offsets)[test] >= _SHORTEST)
    ids, offsets = take_rows(tokens.ids, tokens.offsets, test[asked])
    surprise = np.concatenate([[0], np.cumsum(np.log(total / np.bincount(tokens.ids))[ids])])
    windows = np.append(surprise[_ANCHOR:] - surprise[:-_ANCHOR], np.zeros(_ANCHOR - 1))[: len(ids)]
    windows[offsets[1:, None] - np.arange(1, _ANCHOR)] = -1  # These would run into the next row.
    best = np.flatnonzero(windows == np.maximum.reduceat(windows, offsets[:-1])[row_numbers(offsets)])
    anchors = best[np.searchsorted(best, offsets[:-1])] - offsets[:-1] + tokens.offsets[test[asked]]
    # A text's surprise is -log of the product of its words' frequencies. Above log(total), independent words would
    # not form it by chance. But words come in stock phrases, so twice that is required.
    specific = np.diff(surprise[offsets]) >= 2 * np.log(total)
    return asked[specific], anchors[specific]


def _window_keys(tokens: Tokens, starts: ndarray) -> ndarray:
    keys = np.zeros(len(starts), np.uint64)
    for step in range(_ANCHOR):
        keys = (keys + tokens.keys[tokens.ids[starts + step]]) * MULTIPLIER
    return keys


def _places(tokens: Tokens, seen: ndarray, wanted: ndarray) -> tuple[ndarray, ndarray]:
    """Return where each of the sorted keys stands in the seen rows, as a ragged array."""
    # The sieve marks the top bits of the wanted keys, and spares most windows the binary search.
    bits = len(wanted).bit_length() + 4
    shift, sieve, is_seen = np.uint64(64 - bits), np.zeros(2**bits, bool), np.zeros(len(tokens), bool)
    sieve[wanted >> shift] = is_seen[seen] = True
    may_start = np.repeat(is_seen, lengths_of(tokens.offsets))[: 1 - _ANCHOR]
    places, numbers = [], []
    for start in range(0, len(may_start), _PIECE):
        stop_if_cancelled()
        starts = start + np.flatnonzero(may_start[start : start + _PIECE])
        keys = _window_keys(tokens, starts)
        likely = np.flatnonzero(sieve[keys >> shift])
        found = np.minimum(np.searchsorted(wanted, keys[likely]), len(wanted) - 1)
        exact = wanted[found] == keys[likely]
        places.append(starts[likely[exact]])
        numbers.append(found[exact])
    number = np.concatenate(numbers)
    order = np.argsort(number, kind="stable")
    return np.concatenate(places)[order], offsets_of(np.bincount(number, minlength=len(wanted)))
