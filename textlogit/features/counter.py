"""Counting n-grams of words and of characters."""

from collections.abc import Iterator

import numpy as np
from numpy import ndarray

from textlogit.arrays.csr import Csr
from textlogit.arrays.ragged import lengths_of, read_only, spans
from textlogit.arrays.strings import Strings
from textlogit.arrays.vocabulary import Vocabulary
from textlogit.kernels.counting import FAMILY_SHIFT, Pattern, count_ids, count_ngrams
from textlogit.kernels.scanning import code_points
from textlogit.limits import MAX_SPELLED_CHARACTERS
from textlogit.parallel.threads import stop_if_cancelled
from textlogit.text.tokens import CODE_POINTS, Tokens

# Rows of units, which are words or characters: each distinct unit's key, the rows' units, and the rows' offsets.
Sequences = tuple[ndarray, ndarray, ndarray]
_CHARACTER_KEYS = np.arange(CODE_POINTS, dtype=np.uint64)
WORDS, SKIPS, CHARACTERS = range(3)
_TEXT_EDGE = 1  # The key of the mark at a text's start and end


class Patterns:
    """What to count. Each pattern gives its own sparse row, so that a weighting can normalize each on its own."""

    def __init__(self, *patterns: Pattern) -> None:
        self.patterns = patterns
        self.array = np.array(patterns, np.int64)
        self.ngrams_per_unit = [  # The most n-grams that can start at one word or character
            max(pattern.longest - pattern.shortest + 1, 0) + max(pattern.farthest - 1, 0) for pattern in patterns
        ]

    def __len__(self) -> int:
        return len(self.patterns)

    def __iter__(self) -> Iterator[Pattern]:
        return iter(self.patterns)

    @staticmethod
    def words(shortest: int, longest: int, skip: int = 0, edges: bool = False) -> "Patterns":
        """N-grams, and as a second pattern the pairs with 1 to `skip` words between them."""
        edge = _TEXT_EDGE if edges else 0
        adjacent = Pattern(family=WORDS, shortest=shortest, longest=longest, edge=edge)
        return Patterns(adjacent, Pattern(family=SKIPS, farthest=skip + 1, edge=edge)) if skip else Patterns(adjacent)

    @staticmethod
    def characters(shortest: int, longest: int) -> "Patterns":
        """N-grams of a word with a space on both sides."""
        return Patterns(Pattern(family=CHARACTERS, shortest=shortest, longest=longest, edge=ord(" ")))


def family_of(keys: ndarray) -> ndarray:
    """Return WORDS, SKIPS or CHARACTERS for each n-gram's key."""
    return (keys >> FAMILY_SHIFT).view(np.int64)


def words_of(tokens: Tokens) -> Sequences:
    return tokens.keys, tokens.ids, tokens.offsets


def characters_of(words: Strings) -> Sequences:
    points, offsets = np.empty(len(words.data), np.int32), np.zeros(len(words) + 1, np.int64)
    code_points(read_only(words.data), words.offsets, MAX_SPELLED_CHARACTERS, points, offsets)
    return _CHARACTER_KEYS, points, offsets


def count(rows: Sequences, patterns: Patterns, vocabulary: Vocabulary, grow: bool = False) -> Csr:
    """Return the counts of the vocabulary's n-grams, in a sparse row per row and pattern. `grow` adds new n-grams."""
    offsets = rows[2]
    height, total = len(offsets) - 1, int(offsets[-1])
    longest = (total if height < 2 else int(lengths_of(offsets).max())) + 2  # With the two edge marks
    per_row = longest * max(patterns.ngrams_per_unit)
    most = (total + 2 * height) * sum(patterns.ngrams_per_unit)
    places = np.zeros(4 << max(per_row.bit_length(), 7), np.int64)
    scratch = np.empty(2 * longest, np.uint64), np.empty(per_row, np.uint64), places
    matrix = np.zeros(height * len(patterns) + 1, np.int64), np.empty(most, np.int32), np.empty(most, np.float32)
    for row, stop in spans(offsets, 2**22):
        piece = rows[0], rows[1], offsets[: stop + 1]
        while True:  # The kernel cannot allocate, so it returns early whenever the vocabulary needs more room.
            row, size = count_ngrams(
                piece, patterns.array, vocabulary.table, scratch, matrix, row, len(vocabulary), grow
            )
            vocabulary.size = size
            if row == stop:
                break
            vocabulary.grow(per_row * len(patterns) + min(most // 16, 2**20))
        stop_if_cancelled()
    indptr, indices, counts = matrix
    return Csr(indptr, indices[: indptr[-1]], counts[: indptr[-1]])


def word_counts(tokens: Tokens) -> Csr:
    """Return rows × words counts. Column i is `tokens.words[i]`."""
    most, indptr = len(tokens.ids), np.zeros(len(tokens.offsets), np.int64)
    indices, counts = np.empty(most, np.int32), np.empty(most, np.float32)
    count_ids(tokens.ids, tokens.offsets, np.full(len(tokens.keys), -1), (indptr, indices, counts))
    return Csr(indptr, indices[: indptr[-1]], counts[: indptr[-1]])
