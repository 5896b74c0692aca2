"""A teacher's vectors of single words, as columns that only training has.

A row's new columns are the sum of its words' vectors, each times the word's value in the row. That is linear, so their
trained weights fold into the words' own, and prediction needs no vector.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.arrays.csr import Csr
from textlogit.arrays.weight_tables import product
from textlogit.features.block import Block
from textlogit.features.counter import word_columns
from textlogit.features.matrix import Matrix
from textlogit.kernels.simd import LANES
from textlogit.text.tokens import Tokens

_IDF_POWER = 0.35  # On top of the weighting's own


class WordVectors(NamedTuple):
    words: Tokens  # One in each row
    vectors: ndarray
    listed: int  # So many of the first get a column even if no training row has them.
    weight: float  # The new columns' length in a row, beside 1 for the n-grams


@dataclass(frozen=True, eq=False)
class Projection:
    columns: ndarray  # Of the words in the matrix
    table: ndarray  # A vector for each, and then spare rows for the kernels

    @staticmethod
    def fit(given: WordVectors, block: Block, sample: Matrix) -> "Projection":
        """`block` is the matrix's first, and `sample` has some of its training rows."""
        assert block.row_shares is not None
        columns = word_columns(given.words, block.vocabulary)
        vectors, columns = given.vectors[columns >= 0], columns[columns >= 0]
        shares = block.row_shares[columns]
        rarity = (1 - np.log(shares)) ** _IDF_POWER
        # What all words have in common would only add a large constant.
        vectors = vectors - np.average(vectors, axis=0, weights=shares * rarity) if len(vectors) else vectors
        factors = rarity if block.emphasis is None else rarity / block.emphasis[columns]
        unscaled = Projection(columns, np.pad(vectors * factors[:, None], [(0, LANES), (0, 0)]).astype(np.float32))
        of_words = sample.words.column_sums(len(sample.spellings), power=2)
        sparse = np.square(sample.direct.data).sum(dtype=float)
        sparse += sample.spellings.column_sums(sample.width, power=2, row_weights=of_words).sum()
        dense = np.square(unscaled(sample).dense).sum(dtype=float)
        return replace(unscaled, table=unscaled.table * np.float32(given.weight * np.sqrt(sparse / (dense or 1))))

    def __call__(self, matrix: Matrix) -> Matrix:
        """Return the matrix with the new columns."""
        word_of_column, dimensions = np.full(matrix.width, -1, np.int32), self.table.shape[1]
        word_of_column[self.columns] = np.arange(len(self.columns))
        words = word_of_column[matrix.direct.indices]
        rows = Csr(matrix.direct.indptr, words, matrix.direct.data).keep_entries(words >= 0)
        return replace(matrix, dense=np.ascontiguousarray(product(rows, self.table, dimensions)[:, :dimensions]))
