"""What the descent loop is fed: the rows, their order and their weights."""

from collections.abc import Iterable, Iterator
from itertools import repeat

import numpy as np
from numpy import ndarray

from textlogit.arrays.ragged import lengths_of
from textlogit.features.matrix import Matrix
from textlogit.features.statistics import Supervision
from textlogit.features.streamed import AnyMatrix
from textlogit.kernels.simd import LANES
from textlogit.kernels.training_rows import COPIED_AT_ONCE, Buffers, TrainingRows
from textlogit.settings.params import Train

_WORK_PER_CALL = 2**24  # Vector operations in one call of the loop, so that Python sees Ctrl-C several times a second.


class RowOrder:
    """An endless stream of row numbers."""

    def __init__(self, rows: int, batch_size: int, sampling: str, seed: int) -> None:
        random = np.random.default_rng([seed, 0])
        if batch_size >= rows:
            self.epoch = lambda: np.arange(rows)
        elif sampling == "replacement":
            self.epoch = lambda: random.integers(rows, size=rows)
        else:
            self.epoch = lambda: random.permutation(rows)
        self.rest = self.epoch()

    def take(self, count: int) -> Iterator[ndarray]:
        """Yield the next `count` rows, in one array for each epoch that they touch."""
        while count:
            if not len(self.rest):
                self.rest = self.epoch()
            rows, self.rest = self.rest[:count], self.rest[count:]
            count -= len(rows)
            yield rows


class Feed:
    def __init__(self, matrix: AnyMatrix, supervision: Supervision, settings: Train, lanes: int) -> None:
        self.matrix, self.targets, self.bias = matrix, supervision.targets, float(settings.bias)
        self.weights = row_weights(supervision, settings.class_weight).astype(matrix.dtype)
        self.rows_per_call = max(int(_WORK_PER_CALL * LANES / (matrix.row_entries * lanes)), 1)
        self.whole = self._prepared(matrix, None) if isinstance(matrix, Matrix) else None

    def of(self, order: Iterable[ndarray]) -> Iterator[tuple[TrainingRows, ndarray, Buffers]]:
        """Yield, for each call of the loop, some rows, which of them to learn, and room to write one out."""
        pieces: Iterable[tuple[tuple[TrainingRows, Buffers], ndarray]]
        if isinstance(self.matrix, Matrix):
            assert self.whole
            pieces = zip(repeat(self.whole), order)
        else:
            pieces = self.matrix.map(lambda shard, rows: (self._prepared(shard, rows), np.arange(len(rows))), order)
        for (rows, buffers), numbers in pieces:
            for start in range(0, len(numbers), self.rows_per_call):
                yield rows, numbers[start : start + self.rows_per_call], buffers

    def _prepared(self, matrix: Matrix, origin: ndarray | None) -> tuple[TrainingRows, Buffers]:
        """`origin` has a shard's row numbers in the whole."""
        targets = self.targets if origin is None else self.targets.take(origin)
        rows = TrainingRows(
            direct=matrix.direct.arrays,
            words=matrix.words.arrays,
            spellings=matrix.spellings.arrays,
            dense=matrix.dense,
            bias=self.bias,
            label_offsets=targets.offsets,
            labels=targets.labels.astype(np.int32, copy=False),
            weights=self.weights if origin is None else self.weights[origin],
        )
        return rows, _buffers(matrix, len(targets.classes))


def row_weights(supervision: Supervision, class_weight: str | None) -> ndarray:
    """Return each row's factor on its loss. With `balanced`, every class has about the same total."""
    weights = np.ones(len(supervision.targets)) if supervision.weights is None else supervision.weights
    if class_weight == "balanced":
        targets = supervision.targets.with_class_for_none()
        totals = np.bincount(targets.labels, weights[targets.rows_of_labels()])
        of_labels = totals.sum() / np.count_nonzero(totals) / totals[targets.labels]
        return weights * targets.sum_by_row(of_labels) / targets.labels_per_row()
    return weights


def _buffers(matrix: Matrix, classes: int) -> Buffers:
    words, spellings = matrix.words, matrix.spellings
    most_entries = lengths_of(matrix.direct.indptr)
    if len(spellings):
        most_entries += lengths_of(words.indptr) * lengths_of(spellings.indptr).max()
    room = int(most_entries.max()) + matrix.dense.shape[1] + 1 + COPIED_AT_ONCE  # The 1 is the bias.
    return Buffers(
        columns=np.empty(room, np.int32),
        values=np.empty(room, matrix.dtype),
        spare=np.empty(room, matrix.dtype),
        places=np.empty(room, np.int64),
        has_label=np.zeros(classes, np.float32),
    )
