"""Compressed sparse rows. SciPy has them too, but its import and its checks take longer than a small prediction."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from textlogit.arrays.ragged import join_rows, lengths_of, offsets_of, take_rows
from textlogit.kernels.sparse import Rows, add_columns, keep_columns, place_rows, sparse_product, transpose, weigh
from textlogit.parallel.shards import map_shards

_NO_LENGTHS, _NO_WEIGHTS = np.empty(0, np.float32), np.empty(0)


@dataclass(slots=True)
class Csr:
    """The arrays are those of `scipy.sparse.csr_array((data, indices, indptr))`. A row's columns are unsorted."""

    indptr: ndarray  # int64
    indices: ndarray  # int32
    data: ndarray  # float32

    @staticmethod
    def empty(rows: int) -> "Csr":
        return Csr(np.zeros(rows + 1, np.int64), np.empty(0, np.int32), np.empty(0, np.float32))

    @staticmethod
    def identity(rows: int) -> "Csr":
        return Csr(np.arange(rows + 1), np.arange(rows, dtype=np.int32), np.ones(rows, np.float32))

    @staticmethod
    def from_dense(array: ndarray) -> "Csr":
        rows, width = array.shape
        return Csr(np.arange(rows + 1) * width, np.tile(np.arange(width, dtype=np.int32), rows), array.ravel())

    @staticmethod
    def of_row(values: ndarray) -> "Csr":
        """Return one sparse row with the values that are not 0."""
        columns = np.flatnonzero(values != 0)
        return Csr(np.array([0, len(columns)]), columns.astype(np.int32), values[columns])

    @staticmethod
    def members(y: ndarray, classes: int) -> "Csr":
        """Return the classes × rows matrix whose product with another sums its rows by class."""
        rows = np.argsort(y.astype(np.min_scalar_type(classes)), kind="stable").astype(np.int32)
        return Csr(offsets_of(np.bincount(y, minlength=classes)), rows, np.ones(len(y), np.float32))

    @staticmethod
    def trimmed(arrays: Rows) -> "Csr":
        """Take arrays that a kernel has filled in part."""
        indptr, indices, data = arrays
        return Csr(indptr, indices[: indptr[-1]], data[: indptr[-1]])

    @staticmethod
    def stacked(parts: Sequence["Csr"]) -> "Csr":
        """Put rows one after another."""
        if len(parts) == 1:
            return parts[0]
        indices, indptr = join_rows([part.indices for part in parts], [part.indptr for part in parts])
        return Csr(indptr, indices, np.concatenate([part.data for part in parts]))

    def __len__(self) -> int:
        return len(self.indptr) - 1

    @property
    def arrays(self) -> Rows:
        return self.indptr, self.indices, self.data

    def span(self, start: int, stop: int) -> Rows:
        """Return some rows for a kernel, in place."""
        return self.indptr[start : stop + 1], self.indices, self.data

    def part(self, start: int, stop: int) -> "Csr":
        """Return some rows, which share this matrix's memory."""
        own = slice(self.indptr[start], self.indptr[stop])
        return Csr(self.indptr[start : stop + 1] - own.start, self.indices[own], self.data[own])

    def take(self, rows: ndarray) -> "Csr":
        indices, indptr = take_rows(self.indices, self.indptr, rows)
        return Csr(indptr, indices, take_rows(self.data.view(np.int32), self.indptr, rows)[0].view(np.float32))

    def join_every(self, count: int) -> "Csr":
        """Join each run of `count` rows, which have no column in common, into one."""
        return self if count == 1 else Csr(self.indptr[::count].copy(), self.indices, self.data)

    def beside(self, other: "Csr") -> "Csr":
        """Join each row with that of another matrix, which has no column in common with this one."""
        indptr = self.indptr + other.indptr
        joined = Csr(indptr, np.empty(indptr[-1], np.int32), np.empty(indptr[-1], self.data.dtype))
        place_rows(self.arrays, indptr, joined.indices, joined.data)
        place_rows(other.arrays, self.indptr[1:] + other.indptr[:-1], joined.indices, joined.data)
        return joined

    def shifted(self, columns: int) -> "Csr":
        """Return the matrix with so many empty columns before its own."""
        return Csr(self.indptr, self.indices + np.int32(columns), self.data)

    def keep_columns(self, keep: ndarray) -> None:
        keep_columns(self.arrays, np.where(keep, np.cumsum(keep, dtype=np.int32) - 1, np.int32(-1)))
        self.indices, self.data = self.indices[: self.indptr[-1]], self.data[: self.indptr[-1]]

    def keep_entries(self, is_kept: ndarray) -> "Csr":
        places = np.flatnonzero(is_kept)
        return Csr(np.searchsorted(places, self.indptr), self.indices[places], self.data[places])

    def transposed(self, width: int) -> "Csr":
        """Return the transposed matrix, whose rows' columns are sorted."""
        indptr = offsets_of(np.bincount(self.indices, minlength=width))
        indices, data = np.empty_like(self.indices), np.empty_like(self.data)
        transpose(self.arrays, indptr[:-1].copy(), indices, data)
        return Csr(indptr, indices, data)

    def scale_columns(self, scale: ndarray) -> None:
        map_shards(lambda start, stop: weigh(self.span(start, stop), scale, False, _NO_LENGTHS), self.indptr)

    def to_tfidf(self, idf: ndarray) -> ndarray:
        """Turn counts into (1 + log count) × idf with rows of length 1, and return the lengths that they had."""
        lengths = np.empty(len(self), np.float32)
        map_shards(lambda start, stop: weigh(self.span(start, stop), idf, True, lengths[start:stop]), self.indptr)
        return lengths

    def column_sums(self, width: int, power: int = 1, row_weights: ndarray = _NO_WEIGHTS) -> ndarray:
        """Sum each column's entries to the power 0, 1 or 2, each row counted by its weight or else once."""
        sums = np.zeros(width)
        add_columns(self.arrays, power, row_weights, sums)
        return sums

    def row_sums(self, values: ndarray) -> ndarray:
        """Sum, for each row, an array that has one number per entry."""
        sums, is_filled = np.zeros(len(self)), lengths_of(self.indptr) > 0
        sums[is_filled] = np.add.reduceat(values, self.indptr[:-1][is_filled], dtype=np.float64)
        return sums

    def spread(self, per_row: ndarray) -> ndarray:
        """Repeat each row's number for each of its entries."""
        return np.repeat(per_row, lengths_of(self.indptr))

    def times(self, other: "Csr", width: int, presence: bool = False) -> "Csr":
        """Return self @ other, where no entry is negative. With `presence`, each entry of `other` counts as 1."""
        lengths = other.indptr[1:].take(self.indices) - other.indptr.take(self.indices)
        terms = offsets_of(self.row_sums(lengths).astype(np.int64))  # Before each row

        def product(start: int, stop: int) -> Csr:
            most = int(np.minimum(lengths_of(terms[start : stop + 1]), width).sum()) + 1
            out = np.zeros(stop - start + 1, np.int64), np.empty(most, np.int32), np.empty(most, np.float32)
            sparse_product(self.span(start, stop), other.arrays, presence, np.zeros(width), out)
            return Csr.trimmed(out)

        return Csr.stacked(map_shards(product, terms))
