"""A matrix that is too large to keep. Its rows are made from their tokens whenever they are needed."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from operator import methodcaller
from typing import TypeAlias, TypeVar

import numpy as np
from numpy import ndarray

from textlogit import limits
from textlogit.arithmetic import evenly_spaced
from textlogit.arrays.weight_tables import WeightTable
from textlogit.features.featurizer import Featurizer
from textlogit.features.matrix import Matrix
from textlogit.parallel.threads import thread_map
from textlogit.text.tokenized import Tokenized

R = TypeVar("R")
_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Streamed:
    """It has the methods of `Matrix` that training calls."""

    featurizer: Featurizer
    tokenized: Tokenized
    vectors: ndarray | None
    changes: tuple[Callable[[Matrix], Matrix], ...] = ()

    def __len__(self) -> int:
        return len(self.tokenized)

    @cached_property
    def _sample(self) -> Matrix:
        return self.take(evenly_spaced(np.arange(len(self)), at_most=_SAMPLE_ROWS))

    @property
    def width(self) -> int:
        return self._sample.width

    @property
    def columns(self) -> int:
        return self._sample.columns

    @property
    def dtype(self) -> np.dtype:
        return self._sample.dtype

    @property
    def row_entries(self) -> float:
        return self._sample.row_entries

    def with_dense_times(self, factor: float) -> "Streamed":
        return replace(self, changes=(*self.changes, methodcaller("with_dense_times", factor)))

    def with_sparse_times(self, factors: ndarray) -> "Streamed":
        return replace(self, changes=(*self.changes, methodcaller("with_sparse_times", factors)))

    def take(self, rows: ndarray) -> Matrix:
        vectors = None if self.vectors is None else self.vectors[rows]
        matrix = self.featurizer.transform(self.tokenized.take(rows), vectors)
        for change in self.changes:
            matrix = change(matrix)
        return matrix

    def map(self, function: Callable[[Matrix, ndarray], R], order: Iterable[ndarray] | None = None) -> Iterator[R]:
        """Yield `function(matrix, its row numbers)` for each shard of the rows in `order`, or else of all rows.

        Other threads make the next ones while the caller works on one.
        """
        tokens, order = self.tokenized.joined, [np.arange(len(self))] if order is None else order
        shards = (shard for rows in order for shard in tokens.shards(rows))
        return thread_map(lambda rows: function(self.take(rows), rows), shards, ahead=1)

    def scores(self, weights: WeightTable, lanes: int) -> ndarray:
        return np.vstack(list(self.map(lambda matrix, _: matrix.scores(weights, lanes))))


AnyMatrix: TypeAlias = Matrix | Streamed


def matrix_of(featurizer: Featurizer, tokenized: Tokenized, vectors: ndarray | None) -> AnyMatrix:
    """Return the rows' matrix: in memory, unless they have too many tokens."""
    if len(tokenized.cells.ids) > limits.MAX_TOKENS_IN_MATRIX:
        return Streamed(featurizer, tokenized, vectors)
    return featurizer.transform(tokenized, vectors)


def changed(matrix: AnyMatrix, change: Callable[[Matrix], Matrix]) -> AnyMatrix:
    return change(matrix) if isinstance(matrix, Matrix) else replace(matrix, changes=(*matrix.changes, change))


def whole(matrix: AnyMatrix) -> Matrix:
    return matrix if isinstance(matrix, Matrix) else matrix.take(np.arange(len(matrix)))
