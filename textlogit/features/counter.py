"""Counting n-grams of words and of characters."""

from collections.abc import Iterator

import numpy as np
from numpy import ndarray

from textlogit.arrays.csr import Csr
from textlogit.arrays.ragged import lengths_of, read_only, spans
from textlogit.arrays.strings import Strings
from textlogit.arrays.vocabulary import Vocabulary
from textlogit.kernels.counting import FAMILY_SHIFT, Pattern, Scratch, count_ids, count_ngrams
from textlogit.kernels.hashing import BATCH
from textlogit.kernels.scanning import code_points
from textlogit.limits import MAX_SPELLED_CHARACTERS
from textlogit.parallel.shards import map_shards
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
    """Return the counts of the vocabulary's n-grams, in a sparse row per row and pattern. `grow` adds new n-grams.

    To grow on several threads, each later shard numbers its n-grams itself. They then join the vocabulary in the
    shards' order, and so get the numbers that one thread would have given them.
    """
    unit_keys, units, offsets = rows

    def count_shard(start: int, stop: int) -> tuple[Csr, Vocabulary]:
        own = Vocabulary(key_bits=vocabulary.key_bits) if grow and start else vocabulary
        return _count((unit_keys, units, offsets[start : stop + 1]), patterns, own, grow), own

    shards = map_shards(count_shard, offsets, sum(patterns.ngrams_per_unit))
    for counts, own in shards[1:] if grow else ():
        counts.indices = vocabulary.add(own.keys)[counts.indices]
    return Csr.stacked([counts for counts, _ in shards])


def _count(rows: Sequences, patterns: Patterns, vocabulary: Vocabulary, grow: bool) -> Csr:
    unit_keys, units, offsets = rows
    height, total = len(offsets) - 1, int(offsets[-1] - offsets[0])
    longest = (total if height < 2 else int(lengths_of(offsets).max())) + 2  # With the two edge marks
    most = (total + 2 * height) * sum(patterns.ngrams_per_unit) + 1
    batch = min(BATCH, most) + longest * sum(patterns.ngrams_per_unit)
    scratch = Scratch(
        units=np.empty(2 * longest, np.uint64),
        found=np.empty(batch, np.uint64),
        columns=np.empty(batch, np.int32),
        pending=np.empty(batch, np.int32),
        places=np.zeros(2 << batch.bit_length(), np.uint64),
    )
    matrix = np.zeros(height * len(patterns) + 1, np.int64), np.empty(most, np.int32), np.empty(most, np.float32)
    mask = np.uint64((1 << vocabulary.key_bits) - 1)
    for row, stop in spans(offsets - offsets[0], 2**22):
        piece = unit_keys, units, offsets[: stop + 1]
        while True:  # The kernel cannot allocate, so it returns early whenever the vocabulary needs more room.
            row, size = count_ngrams(
                piece, patterns.array, mask, vocabulary.table, scratch, matrix, row, len(vocabulary), grow
            )
            vocabulary.size = size
            if row == stop:
                break
            vocabulary.grow(batch + min(most // 3, 2**19))
        stop_if_cancelled()
    return Csr.trimmed(matrix)


def word_columns(tokens: Tokens, vocabulary: Vocabulary, grow: bool = False) -> ndarray:
    """Return the number that each distinct word has as an n-gram, or -1. `grow` adds those that have none."""
    each_word = tokens.keys, np.arange(len(tokens.keys), dtype=np.int32), np.arange(len(tokens.keys) + 1)
    counts, columns = count(each_word, Patterns.words(1, 1), vocabulary, grow), np.full(len(tokens.keys), -1, np.int32)
    columns[lengths_of(counts.indptr) > 0] = counts.indices
    return columns


def word_counts(tokens: Tokens) -> Csr:
    """Return rows × words counts. Column i is `tokens.words[i]`."""
    most, indptr = len(tokens.ids) + 1, np.zeros(len(tokens.offsets), np.int64)
    indices, counts = np.empty(most, np.int32), np.empty(most, np.float32)
    count_ids(tokens.ids, tokens.offsets, np.zeros(len(tokens.keys), np.int32), (indptr, indices, counts))
    return Csr.trimmed((indptr, indices, counts))
