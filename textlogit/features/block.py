"""One block of features: a vocabulary of n-grams, and a weighting of their counts."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy import ndarray

from textlogit import limits
from textlogit.arrays.csr import Csr
from textlogit.arrays.vocabulary import Vocabulary
from textlogit.features.counter import Patterns, characters_of, count, word_counts, words_of
from textlogit.features.matrix import Matrix
from textlogit.features.readings import Reading
from textlogit.features.statistics import ColumnStatistics, Supervision, chi_squared
from textlogit.features.weightings import WEIGHTINGS, Arrays, Counts, Weighting
from textlogit.settings.params import Ngrams, Selection
from textlogit.text.tokens import Tokens


@dataclass(frozen=True)
class Block:
    reading: Reading
    ngrams: Ngrams
    vocabulary: Vocabulary
    arrays: Arrays  # What the weighting learnt
    emphasis: ndarray | None = None  # In training, a last factor for each column. A model has it in its weights.

    @property
    def weighting(self) -> Weighting:
        return WEIGHTINGS[self.ngrams.weighting]

    @property
    def width(self) -> int:
        return self.weighting.columns(len(self.vocabulary), self.arrays)

    def transform(self, tokens: Tokens) -> Matrix:
        counts = count_features(self.ngrams, tokens, self.vocabulary)
        return self.emphasized(self.weighting.apply(counts, self.arrays))

    def emphasized(self, matrix: Matrix) -> Matrix:
        if self.emphasis is not None:
            matrix.direct.scale_columns(self.emphasis)
            matrix.spellings.scale_columns(self.emphasis)
        return matrix


def fit_block(
    reading: Reading, ngrams: Ngrams, selection: Selection, tokens: Tokens, supervision: Supervision
) -> tuple[Block, Matrix]:
    """Return what these training rows teach, and their matrix."""
    weighting = WEIGHTINGS[ngrams.weighting]
    vocabulary, counts, statistics = _learn_vocabulary(ngrams, selection, tokens, supervision)
    arrays = weighting.fit(counts, statistics)
    matrix = weighting.apply_to_training(counts, arrays, statistics)
    block = Block(reading, ngrams, vocabulary, arrays, weighting.emphasis(counts, statistics))
    return block, block.emphasized(matrix)


def count_features(ngrams: Ngrams, tokens: Tokens, vocabulary: Vocabulary, grow: bool = False) -> Counts:
    word_patterns, character_patterns = patterns_of(ngrams)
    direct = count(words_of(tokens), word_patterns, vocabulary, grow) if word_patterns else Csr.empty(len(tokens))
    if character_patterns is None:
        words, spellings = Csr.empty(len(tokens)), Csr.empty(0)
    else:
        words = word_counts(tokens)
        spellings = count(characters_of(tokens.words), character_patterns, vocabulary, grow)
        if not WEIGHTINGS[ngrams.weighting].characters_by_word:
            words, spellings = Csr.identity(len(tokens)), words.times(spellings, len(vocabulary))
    return Counts(direct, len(word_patterns) if word_patterns else 1, words, spellings, vocabulary.keys)


@cache
def patterns_of(ngrams: Ngrams) -> tuple[Patterns | None, Patterns | None]:
    """Return what to count among a text's words, and among a word's characters."""
    lengths, edges = ngrams.ngram_range, WEIGHTINGS[ngrams.weighting].text_edges
    words = Patterns.words(lengths[0], lengths[1], ngrams.skip, edges) if lengths else None
    return words, Patterns.characters(*ngrams.char_range) if ngrams.char_range else None


def _learn_vocabulary(
    ngrams: Ngrams, selection: Selection, tokens: Tokens, supervision: Supervision
) -> tuple[Vocabulary, Counts, ColumnStatistics]:
    share = limits.MAX_VOCABULARY_TOKENS / max(len(tokens.ids), 1)
    if is_sampled := share < 0.5:
        rows = np.flatnonzero(np.random.default_rng(selection.seed).random(len(tokens)) < share)
        vocabulary = _learn_vocabulary(ngrams, Selection(), tokens.take(rows), supervision.take(rows))[0]
    else:
        vocabulary = Vocabulary()
    counts = count_features(ngrams, tokens, vocabulary, grow=not is_sampled)
    statistics = ColumnStatistics.of(counts.matrix(), supervision)
    is_kept = _select(selection, counts, statistics)
    if not is_kept.all():
        vocabulary, statistics = Vocabulary(vocabulary.keys[is_kept]), statistics.of_columns(is_kept)
        counts.keys = vocabulary.keys
        counts.by_pattern.keep_columns(is_kept)
        counts.spellings.keep_columns(is_kept)
    return vocabulary, counts, statistics


def _select(selection: Selection, counts: Counts, statistics: ColumnStatistics) -> ndarray:
    rows_with, supervision = statistics.rows_with, statistics.supervision
    is_kept = rows_with >= selection.min_df
    if selection.top_k is not None:
        strengths = chi_squared(supervision.class_table(counts.matrix(), presence=False), supervision, counts.width)
        is_kept[np.argsort(np.where(is_kept, -strengths, np.inf), kind="stable")[selection.top_k :]] = False
    most = min(limits.MAX_FEATURES, limits.MAX_WEIGHTS // supervision.classes)
    if np.count_nonzero(is_kept) > most:
        is_kept &= rows_with > np.partition(rows_with[is_kept], -most - 1)[-most - 1]
    return is_kept
