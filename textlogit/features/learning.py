"""Learning one block from training rows: which n-grams get a column, and how they are weighted."""

import numpy as np
from numpy import ndarray

from textlogit import limits
from textlogit.arithmetic import evenly_spaced
from textlogit.arrays.csr import Csr
from textlogit.arrays.summing import sum_of
from textlogit.arrays.vocabulary import Vocabulary
from textlogit.features.block import Block, count_features
from textlogit.features.counter import word_columns
from textlogit.features.matrix import Matrix
from textlogit.features.readings import Reading
from textlogit.features.statistics import ColumnStatistics, Supervision, chi_squared, rows_with_columns
from textlogit.features.weightings import WEIGHTINGS, Counts
from textlogit.parallel.threads import thread_map
from textlogit.settings.params import Ngrams, Selection
from textlogit.text.tokens import Tokens

# Among a million n-grams of one family, about two pairs share a key, and an unknown n-gram is taken for a known one
# once in 270,000 times. Each further bit would halve that, and add a bit for each n-gram to the model's file.
KEY_BITS = 38
_FEWEST_ROWS = 0.3  # What a word that no training row has is taken to have


def fit_block(
    reading: Reading,
    ngrams: Ngrams,
    selection: Selection,
    tokens: Tokens,
    supervision: Supervision,
    vocabulary: Vocabulary | None = None,
    more_words: Tokens | None = None,
) -> tuple[Block, Matrix | None]:
    """Return what these training rows teach and, unless they were too many to count at once, their matrix.

    A given vocabulary is taken as it is. Otherwise `more_words`, and all of the rows' own, get a column each.
    """
    weighting, is_large = WEIGHTINGS[ngrams.weighting], len(tokens.ids) > limits.MAX_TOKENS_COUNTED_AT_ONCE
    counts = None
    if vocabulary is None:
        if is_large:
            vocabulary, rows_with, is_cut = _commonest_ngrams(ngrams, tokens)
        else:
            vocabulary = Vocabulary(key_bits=KEY_BITS)
            counts = count_features(ngrams, tokens, vocabulary, grow=True)
            rows_with, is_cut = rows_with_columns(counts.matrix()), False
        is_kept = rows_with >= selection.min_df
        if selection.top_k is not None:
            is_kept = _best(selection.top_k, is_kept, counts or count_features(ngrams, tokens, vocabulary), supervision)
        if is_cut or np.count_nonzero(is_kept) > limits.MAX_FEATURES_WITH_LONE_NGRAMS:
            is_kept &= (rows_with > 1) | _is_word(vocabulary, tokens)
        is_kept = _commonest(min(limits.MAX_FEATURES, selection.most_ngrams or limits.MAX_FEATURES), is_kept, rows_with)
        if not is_kept.all():
            vocabulary = vocabulary.take(np.flatnonzero(is_kept))
            counts = counts and counts.of_columns(is_kept)
        if more_words is not None:
            for words in (tokens, more_words):
                word_columns(words, vocabulary, grow=True)
            counts = None
    # Class counts are learnt from all the counts, and describe a training row in another way than a new one.
    if is_sampled := is_large and weighting.has_ngram_columns:
        statistics = _statistics_by_shards(ngrams, tokens, vocabulary, supervision)
        rows = max(len(tokens) * limits.SHARD_TOKENS // len(tokens.ids), 1)
        counts = count_features(ngrams, tokens.take(evenly_spaced(np.arange(len(tokens)), at_most=rows)), vocabulary)
    else:
        counts = counts or count_features(ngrams, tokens, vocabulary)
        statistics = ColumnStatistics.of(counts.matrix(), supervision)
    arrays = weighting.fit(counts, statistics)
    matrix = weighting.apply_to_training(counts, arrays, statistics)
    matrix.presence = statistics.presence if weighting.has_ngram_columns else None
    shares = (np.maximum(statistics.rows_with, _FEWEST_ROWS) / len(tokens)).astype(np.float32)
    block = Block(reading, ngrams, vocabulary, arrays, weighting.emphasis(counts, statistics), shares)
    return block, None if is_sampled else block.emphasized(matrix)


def _commonest_ngrams(ngrams: Ngrams, tokens: Tokens) -> tuple[Vocabulary, ndarray, bool]:
    """Return n-grams, the rows that were seen to have each, and whether any were forgotten.

    Whenever there are too many, the rarest are forgotten, as in lossy counting (Manku and Motwani, 2002).
    """

    def count_shard(rows: ndarray) -> tuple[ndarray, ndarray]:
        own = Vocabulary(key_bits=KEY_BITS)
        counts = count_features(ngrams, tokens.take(rows), own, grow=True)
        return own.keys, rows_with_columns(counts.matrix())

    vocabulary, rows_with, is_cut = Vocabulary(key_bits=KEY_BITS), np.empty(0, np.float32), False
    for keys, own_rows in thread_map(count_shard, tokens.shards(np.arange(len(tokens))), ahead=1):
        if len(vocabulary) + len(keys) >= 2 * limits.MAX_FEATURES:
            is_kept = _commonest(limits.MAX_FEATURES, (rows_with > 1) | _is_word(vocabulary, tokens), rows_with)
            vocabulary, rows_with, is_cut = vocabulary.take(np.flatnonzero(is_kept)), rows_with[is_kept], True
        numbers = vocabulary.add(keys)
        rows_with = np.pad(rows_with, (0, len(vocabulary) - len(rows_with)))
        rows_with[numbers] += own_rows
    return vocabulary, rows_with, is_cut


def _statistics_by_shards(
    ngrams: Ngrams, tokens: Tokens, vocabulary: Vocabulary, supervision: Supervision
) -> ColumnStatistics:
    def of_shard(rows: ndarray) -> Csr:
        """Return the classes' table, and below it a row with `rows_with`."""
        counts = count_features(ngrams, tokens.take(rows), vocabulary).matrix()
        own = ColumnStatistics.of(counts, supervision.take(rows))
        return Csr.stacked([own.presence, Csr.of_row(own.rows_with.astype(np.float32))])

    table = sum_of(thread_map(of_shard, tokens.shards(np.arange(len(tokens))), ahead=1), len(vocabulary))
    last = len(table) - 1
    return ColumnStatistics(supervision, table.part(0, last), table.part(last, last + 1).column_sums(len(vocabulary)))


def _is_word(vocabulary: Vocabulary, tokens: Tokens) -> ndarray:
    """Tell which n-grams are single words. One row's word may be all that a rare class has to go by."""
    is_word, columns = np.zeros(len(vocabulary), bool), word_columns(tokens, vocabulary)
    is_word[columns[columns >= 0]] = True
    return is_word


def _best(most: int, is_kept: ndarray, counts: Counts, supervision: Supervision) -> ndarray:
    strengths = chi_squared(supervision.class_table(counts.matrix(), presence=False), supervision, counts.width)
    is_kept[np.argsort(np.where(is_kept, -strengths, np.inf), kind="stable")[most:]] = False
    return is_kept


def _commonest(most: int, is_kept: ndarray, rows_with: ndarray) -> ndarray:
    if np.count_nonzero(is_kept) <= most:
        return is_kept
    return is_kept & (rows_with > np.partition(rows_with[is_kept], -most - 1)[-most - 1])
