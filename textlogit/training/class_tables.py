"""A training matrix, summed by class: what naive Bayes and the choice of sparse weights start from."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from numpy import ndarray

from textlogit.arrays.csr import Csr
from textlogit.arrays.ragged import row_numbers
from textlogit.features.matrix import Piece
from textlogit.features.statistics import Supervision
from textlogit.features.streamed import AnyMatrix

_SMOOTHING = 2.0


@dataclass(frozen=True)
class ClassTables:
    """Each table is classes × sparse columns, with the same entries in the same order."""

    matrix: AnyMatrix
    supervision: Supervision

    @cached_property
    def _tables(self) -> list[Csr]:
        def of_piece(piece: Piece) -> list[Csr]:
            own = self.supervision if piece.origin is None else self.supervision.take(piece.origin)
            return [own.class_table(piece.matrix, presence) for presence in (True, False)]

        def added(first: list[Csr], second: list[Csr]) -> list[Csr]:
            return [one.plus(other, self.matrix.width) for one, other in zip(first, second, strict=True)]

        return reduce(added, map(of_piece, self.matrix.pieces()))

    @property
    def sums(self) -> Csr:
        """Of the matrix's entries."""
        return self._tables[1]

    @cached_property
    def owners(self) -> ndarray:
        """Each entry's class."""
        return row_numbers(self.sums.indptr)

    @cached_property
    def ratios(self) -> Csr:
        """log(1 + the class's rows with the column / (2 × the class's share of all entries))."""
        presence = self._tables[0]
        sizes = np.bincount(self.owners, presence.data, len(presence)) + 1
        factors = (sizes.sum() / _SMOOTHING / sizes).astype(np.float32)
        return Csr(presence.indptr, presence.indices, np.log1p(presence.data * factors[self.owners]))
