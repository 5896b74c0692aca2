"""How alike texts are, by the n-grams that a model would learn from."""

import numpy as np
from numpy import ndarray

from textlogit.arrays.csr import Csr
from textlogit.arrays.ragged import lengths_of, offsets_of, row_numbers
from textlogit.arrays.vocabulary import Vocabulary
from textlogit.features.block import count_features
from textlogit.features.counter import family_of
from textlogit.features.statistics import inverse_document_frequency
from textlogit.features.weightings import Relevance
from textlogit.text.tokens import Tokens
from textlogit.training.defaults import KIND

_MOST_TOKENS = 200  # Of each text. This bounds the cost, and a text's start says what it is about.
_COMMON_SHARE = 0.03  # For the n-grams of more rows than this, a dense product is quicker than a sparse one.


def likeness(tokens: Tokens) -> ndarray:
    """Return rows × rows cosines, in float32."""
    from scipy.sparse import csr_array

    vectors, rows_with = _vectors(_starts(tokens))
    X = csr_array((vectors.data, vectors.indices, vectors.indptr), shape=(len(tokens), len(rows_with)))
    is_common = rows_with > max(_COMMON_SHARE * len(tokens), 1)
    common, rare = X[:, np.flatnonzero(is_common)].toarray(), X[:, np.flatnonzero(~is_common & (rows_with > 1))]
    cosines = common @ common.T + (rare @ rare.T).toarray()
    np.fill_diagonal(cosines, 1)
    return cosines


def _starts(tokens: Tokens) -> Tokens:
    lengths = lengths_of(tokens.offsets)
    places = np.arange(len(tokens.ids)) - np.repeat(tokens.offsets[:-1], lengths)
    return tokens.rewritten(tokens.ids[places < _MOST_TOKENS], offsets_of(np.minimum(lengths, _MOST_TOKENS)))


def _vectors(tokens: Tokens) -> tuple[Csr, ndarray]:
    """Return each row's n-grams by their idf, and the rows that have each. A family of n-grams has a fixed length."""
    counts = count_features(KIND.ngrams, tokens, Vocabulary(), grow=True)
    vectors = counts.matrix().direct.beside(counts.words.times(counts.spellings, counts.width))
    rows_with = np.bincount(vectors.indices, minlength=counts.width)
    values = inverse_document_frequency(rows_with, len(tokens))[vectors.indices]
    lengths = Relevance.FAMILY_WEIGHTS / np.linalg.norm(Relevance.FAMILY_WEIGHTS)
    families = family_of(counts.keys).astype(np.int64)[vectors.indices]
    parts = row_numbers(vectors.indptr) * len(lengths) + families
    vectors.data[:] = values * lengths[families] / np.sqrt(np.bincount(parts, values**2))[parts]
    return vectors, rows_with
