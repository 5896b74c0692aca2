"""Each row's labels, one or several."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy import ndarray

from textlogit.arrays.csr import Csr
from textlogit.arrays.ragged import join_rows, lengths_of, offsets_of, row_numbers, take_rows
from textlogit.data.outputs import Outputs


@dataclass(frozen=True, eq=False)
class Targets:
    """True labels, or predicted ones. A row has no label twice."""

    classes: ndarray  # The labels as the user knows them
    labels: ndarray  # Indices into `classes`, row after row
    bounds: ndarray | None = None  # Where each row begins in `labels`, and the last ends. None if each has exactly one.

    @staticmethod
    def from_indicator(classes: ndarray, has_label: ndarray) -> "Targets":
        """Take a rows × classes matrix of booleans."""
        rows, labels = np.nonzero(has_label)
        return Targets(classes, labels.astype(np.int32), offsets_of(np.bincount(rows, minlength=len(has_label))))

    @staticmethod
    def join(pieces: Sequence["Targets"]) -> "Targets":
        """Put rows of the same classes one after another."""
        labels, offsets = join_rows([piece.labels for piece in pieces], [piece.offsets for piece in pieces])
        return Targets(pieces[0].classes, labels, None if pieces[0].exclusive else offsets)

    def __len__(self) -> int:
        return len(self.labels) if self.bounds is None else len(self.bounds) - 1

    @property
    def exclusive(self) -> bool:
        """Whether each row has exactly one label, so that the classes compete."""
        return self.bounds is None

    @property
    def outputs(self) -> Outputs:
        return Outputs(len(self.classes), self.exclusive)

    @property
    def y(self) -> ndarray:
        """Each row's one label."""
        assert self.exclusive
        return self.labels

    @property
    def offsets(self) -> ndarray:
        return np.arange(len(self.labels) + 1) if self.bounds is None else self.bounds

    def rows_of_labels(self) -> ndarray:
        """Return the row of each entry of `labels`."""
        return np.arange(len(self.labels), dtype=np.int32) if self.bounds is None else row_numbers(self.bounds)

    def labels_per_row(self) -> ndarray:
        return lengths_of(self.offsets)

    def rows_per_class(self) -> ndarray:
        return np.bincount(self.labels, minlength=len(self.classes))

    def sum_by_row(self, values: ndarray) -> ndarray:
        """Sum, for each row, an array that has a number for each entry of `labels`."""
        return values if self.exclusive else np.bincount(self.rows_of_labels(), values, len(self))

    def take(self, rows: ndarray) -> "Targets":
        if self.bounds is None:
            return Targets(self.classes, self.labels[rows])
        return Targets(self.classes, *take_rows(self.labels, self.bounds, rows))

    def of_first_classes(self, count: int) -> "Targets":
        """Leave out the later classes. No row's only label may be among them, if the classes are exclusive."""
        if self.exclusive or (is_kept := self.labels < count).all():
            return replace(self, classes=self.classes[:count])
        return Targets(self.classes[:count], self.labels[is_kept], offsets_of(self.sum_by_row(is_kept).astype(int)))

    def with_class_for_none(self) -> "Targets":
        """Give the rows that have no label a last class of their own."""
        if self.exclusive:
            return self
        lengths, classes = self.labels_per_row(), np.arange(len(self.classes) + 1)
        labels = np.insert(self.labels, self.offsets[:-1][lengths == 0], len(self.classes))
        return Targets(classes, labels, offsets_of(np.maximum(lengths, 1)))

    def found_in(self, other: "Targets") -> ndarray:
        """Tell, for each entry of `labels`, whether the same row of `other` has that label too."""
        if self.exclusive and other.exclusive:
            return self.labels == other.labels
        width = np.int64(max(len(self.classes), len(other.classes)))
        ours, theirs = (own.rows_of_labels() * width + own.labels for own in (self, other))
        return np.isin(ours, theirs, assume_unique=True)

    def indicator(self) -> ndarray:
        """Return the rows × classes matrix of booleans."""
        has_label = np.zeros((len(self), len(self.classes)), bool)
        has_label[self.rows_of_labels(), self.labels] = True
        return has_label

    def members(self, weights: ndarray | None = None) -> Csr:
        """Return the classes × rows matrix whose product with another sums its rows, times their weights, by class."""
        members = Csr.members(self.labels, len(self.classes))
        rows = members.indices if self.exclusive else self.rows_of_labels()[members.indices]
        return Csr(members.indptr, rows, members.data if weights is None else weights[rows].astype(np.float32))

    def to_lists(self) -> list[list[Any]]:
        names = self.classes[self.labels].tolist()
        return [names[start:stop] for start, stop in pairwise(self.offsets.tolist())]
