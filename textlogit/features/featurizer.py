"""Learning a feature kind from training rows, and applying it to any rows."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy import ndarray

from textlogit import limits
from textlogit.arrays.csr import Csr
from textlogit.arrays.vocabulary import Vocabulary
from textlogit.features.counter import Patterns, characters_of, count, word_counts, words_of
from textlogit.features.matrix import Matrix
from textlogit.features.statistics import chi_squared, class_table, column_sums
from textlogit.features.weightings import WEIGHTINGS, Arrays, Counts, Labels, row_length
from textlogit.settings.params import Kind
from textlogit.text.tokens import Tokens


@dataclass(frozen=True)
class Featurizer:
    kind: Kind
    vocabulary: Vocabulary
    arrays: Arrays  # What the weighting learnt
    emphasis: ndarray | None = None  # A last factor for each n-gram column
    vector_length: float = 1.0  # And for the sentence vectors

    def transform(self, tokens: Tokens, vectors: ndarray | None = None) -> Matrix:
        counts = count_features(self.kind, tokens, self.vocabulary)
        return self._finish(WEIGHTINGS[self.kind.weighting].apply(counts, self.arrays), vectors)

    def _finish(self, matrix: Matrix, vectors: ndarray | None) -> Matrix:
        if self.emphasis is not None:
            matrix.direct.scale_columns(self.emphasis)
            matrix.parts.scale_columns(self.emphasis)
        return matrix if vectors is None else replace(matrix, dense=vectors * np.float32(self.vector_length))


def fit_features(
    kind: Kind, tokens: Tokens, y: ndarray, classes: int, vectors: ndarray | None = None
) -> tuple[Featurizer, Matrix]:
    """Return what these training rows teach, and their matrix."""
    weighting = WEIGHTINGS[kind.weighting]
    vocabulary, counts, labels = _learn_vocabulary(kind, tokens, y, classes)
    arrays = weighting.fit(counts, labels)
    matrix = weighting.apply_to_training(counts, arrays, labels)
    featurizer = Featurizer(kind, vocabulary, arrays, weighting.emphasis(counts, labels), row_length(classes))
    return featurizer, featurizer._finish(matrix, vectors)


def count_features(kind: Kind, tokens: Tokens, vocabulary: Vocabulary, grow: bool = False) -> Counts:
    words, characters = patterns_of(kind)
    blocks = count(words_of(tokens), words, vocabulary, grow) if words else Csr.empty(len(tokens))
    if characters is None:
        uses, parts = Csr.empty(len(tokens)), Csr.empty(0)
    else:
        uses, parts = word_counts(tokens), count(characters_of(tokens.words), characters, vocabulary, grow)
        if not WEIGHTINGS[kind.weighting].characters_by_word:
            uses, parts = Csr.identity(len(tokens)), uses.times(parts, len(vocabulary))
    return Counts(blocks, len(words) if words else 1, uses, parts, vocabulary.keys)


@cache
def patterns_of(kind: Kind) -> tuple[Patterns | None, Patterns | None]:
    edges = WEIGHTINGS[kind.weighting].text_edges
    words = Patterns.words(kind.ngram_range[0], kind.ngram_range[1], kind.skip, edges) if kind.ngram_range else None
    return words, Patterns.characters(*kind.char_range) if kind.char_range else None


def _learn_vocabulary(kind: Kind, tokens: Tokens, y: ndarray, classes: int) -> tuple[Vocabulary, Counts, Labels]:
    share = limits.MAX_VOCABULARY_TOKENS / max(len(tokens.ids), 1)
    sample = np.flatnonzero(np.random.default_rng(0).random(len(y)) < share) if share < 0.5 else None
    if sample is None:
        vocabulary = Vocabulary()
    else:
        vocabulary = _learn_vocabulary(replace(kind, min_df=1, top_k=None), tokens.take(sample), y[sample], classes)[0]
    counts = count_features(kind, tokens, vocabulary, grow=sample is None)
    presence = class_table(counts.matrix(), y, classes, presence=True)
    rows_with = column_sums(presence, counts.width)
    keep = _select(kind, counts, Labels(y, classes, presence, rows_with))
    if not keep.all():
        vocabulary, rows_with = Vocabulary(vocabulary.keys[keep]), rows_with[keep]
        counts.keys = vocabulary.keys
        for sparse in (counts.blocks, counts.parts, presence):
            sparse.keep_columns(keep)
    return vocabulary, counts, Labels(y, classes, presence, rows_with)


def _select(kind: Kind, counts: Counts, labels: Labels) -> ndarray:
    keep = labels.rows_with >= kind.min_df
    if kind.top_k is not None:
        sums = class_table(counts.matrix(), labels.y, labels.classes, presence=False)
        ranked = np.argsort(np.where(keep, -chi_squared(sums, labels.y, counts.width), np.inf), kind="stable")
        keep[ranked[kind.top_k :]] = False
    most = min(limits.MAX_FEATURES, limits.MAX_WEIGHTS // labels.classes)
    if np.count_nonzero(keep) > most:
        keep &= labels.rows_with > np.partition(labels.rows_with[keep], -most - 1)[-most - 1]
    return keep
