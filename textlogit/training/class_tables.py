"""A training matrix, summed by class: what naive Bayes and the choice of sparse weights start from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from textlogit.arrays.csr import Csr
from textlogit.arrays.summing import sum_of
from textlogit.features.matrix import Matrix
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
        def tables_of(matrix: Matrix, supervision: Supervision) -> list[Csr]:
            presence = supervision.class_table(matrix, presence=True) if matrix.presence is None else matrix.presence
            return [presence, supervision.class_table(matrix, presence=False)]

        if isinstance(self.matrix, Matrix):
            return tables_of(self.matrix, self.supervision)
        both = self.matrix.map(lambda matrix, rows: Csr.stacked(tables_of(matrix, self.supervision.take(rows))))
        table = sum_of(both, self.matrix.width)
        return [table.part(0, len(table) // 2), table.part(len(table) // 2, len(table))]

    @property
    def sums(self) -> Csr:
        """Of the matrix's entries."""
        return self._tables[1]

    @cached_property
    def ratios(self) -> Csr:
        """log(1 + the class's rows with the column / (2 × the class's share of all entries))."""
        presence = self._tables[0]
        sizes = presence.row_sums(presence.data) + 1
        factors = (sizes.sum() / _SMOOTHING / sizes).astype(np.float32)
        return Csr(presence.indptr, presence.indices, np.log1p(presence.data * presence.spread(factors)))
