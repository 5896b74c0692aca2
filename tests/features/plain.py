"""Plain Python and NumPy versions of the features."""

from collections import Counter

import numpy as np
from scipy.sparse import csr_array


def dense(sparse, width):
    return csr_array((sparse.data, sparse.indices, sparse.indptr), (len(sparse), width)).toarray().astype(float)


def whole(matrix):
    """Multiply a Matrix out."""
    spelled = dense(matrix.words, len(matrix.spellings)) @ dense(matrix.spellings, matrix.width)
    return np.hstack([dense(matrix.direct, matrix.width) + spelled, matrix.dense])


def assert_same_columns(actual, expected):
    """Columns have keys and no names, so compare the two matrices whatever the order of their columns."""
    assert actual.shape == expected.shape
    mixtures = np.random.default_rng(0).random((8, len(actual)))
    np.testing.assert_allclose(np.sort(mixtures @ actual), np.sort(mixtures @ expected), rtol=2e-4, atol=1e-6)
    np.testing.assert_allclose(actual @ actual.T, expected @ expected.T, rtol=2e-4, atol=1e-6)


def ngrams(units, shortest, longest, edge=None):
    """An edge surrounds a row that is not empty, and is no n-gram by itself."""
    marked = [edge, *units, edge] if edge and units else list(units)
    rows = {n: units if n == 1 else marked for n in range(shortest, longest + 1)}
    return Counter(tuple(row[at : at + n]) for n, row in rows.items() for at in range(len(row) - n + 1))


def skipping_pairs(units, skip, edge=None):
    marked = [edge, *units, edge] if edge and units else units
    return Counter(pair for gap in range(1, skip + 1) for pair in zip(marked, marked[gap + 1 :], strict=False))


def table(counters, known=None):
    """Return rows × n-grams counts, for the n-grams of the first `known` rows."""
    columns = {key: at for at, key in enumerate(dict.fromkeys(key for row in counters[:known] for key in row))}
    counts = np.zeros((len(counters), len(columns)))
    for row, counter in enumerate(counters):
        for key in counter.keys() & columns.keys():
            counts[row, columns[key]] = counter[key]
    return counts
