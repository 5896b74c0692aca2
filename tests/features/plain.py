"""Matrices as NumPy arrays. The plain versions of keys, counting and weighting are in export/classifier.py."""

from collections import Counter

import numpy as np
from scipy.sparse import csr_array

from textlogit.arrays.csr import Csr


def sparse_of(array):
    own = csr_array(array.astype(np.float32))
    return Csr(own.indptr.astype(np.int64), own.indices.astype(np.int32), own.data)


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


def table(rows, columns):
    """Return rows × columns numbers. A row maps keys to numbers, or lists keys, which are then counted."""
    counters = list(map(Counter, rows))
    return np.array([[row[key] for key in columns] for row in counters], float).reshape(len(rows), len(columns))


def keys_in(rows):
    return list(dict.fromkeys(key for row in rows for key in row))
