"""The rows that descent learns from, and how its loop reads one of them."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.kernels.compiler import inner
from textlogit.kernels.lanes import Row
from textlogit.kernels.simd import LANES, load, prefetch, splat, store
from textlogit.kernels.sparse import Rows

COPIED_AT_ONCE = 2 * LANES  # Entries. The buffers need this much room beyond the longest row.


class TrainingRows(NamedTuple):
    """A row's entries are those of direct + words @ spellings, then the dense columns, then the bias's column."""

    direct: Rows  # rows × n-grams
    words: Rows  # rows × words
    spellings: Rows  # words × character n-grams
    dense: ndarray
    bias: float  # The value in the bias's column: 1, or 0 to learn no bias
    label_offsets: ndarray  # Row i has labels[label_offsets[i] : label_offsets[i + 1]].
    labels: ndarray
    weights: ndarray  # One per row, a factor on its loss


class Buffers(NamedTuple):
    """Room to write out one row."""

    columns: ndarray
    values: ndarray
    spare: ndarray
    places: ndarray
    has_label: ndarray  # Per class, 1 while the current row has it and otherwise 0


@inner
def look_ahead(rows: TrainingRows, order: ndarray, at: int) -> None:
    """Start fetching the rows that come next, since shuffled rows are far apart in memory.

    A row's offsets tell where its entries are, so they are fetched three rows before the entries.
    """
    soon, later = np.uint64(order[min(at + 3, len(order) - 1)]), order[min(at + 6, len(order) - 1)]
    _prefetch_entries(rows.direct, soon, later)
    _prefetch_entries(rows.words, soon, later)
    prefetch(rows.label_offsets, later)
    prefetch(rows.labels, rows.label_offsets[soon])
    prefetch(rows.weights, soon)


@inner
def _prefetch_entries(matrix: Rows, soon: np.uint64, later: int) -> None:
    indptr, indices, data = matrix
    prefetch(indptr, later)
    start = indptr[soon]
    for line in (0, 16, 32):  # A cache line holds 16 entries.
        prefetch(indices, start + line)
        prefetch(data, start + line)


@inner
def gather(rows: TrainingRows, number: np.uint64, bias_column: int, buffers: Buffers, seen: int) -> Row:
    """Write out all entries of one row, which stay valid until the next call."""
    columns, values = buffers.columns, buffers.values
    count = _append(rows.direct, number, values.dtype.type(1), columns, values, 0)
    indptr, words, shares = rows.words
    for at in range(np.uint64(indptr[number]), np.uint64(indptr[number + np.uint64(1)])):
        count = _append(rows.spellings, np.uint64(words[at]), shares[at], columns, values, count)
    dense_width = rows.dense.shape[1]
    for at in range(dense_width):
        columns[np.uint64(count + at)] = bias_column - dense_width + at
        values[np.uint64(count + at)] = rows.dense[number, at]
    count += dense_width
    columns[np.uint64(count)], values[np.uint64(count)] = bias_column, rows.bias
    return Row(columns[: count + 1], values[: count + 1], buffers.spare, buffers.places, rows.weights[number], seen)


@inner
def _append(matrix: Rows, row: np.uint64, factor: np.float32, columns: ndarray, values: ndarray, count: int) -> int:
    """Write a sparse row times a factor after the first `count` entries, and return the new count.

    Whole vectors are copied, even past the row's end. What is copied in excess is overwritten or never read.
    """
    indptr, indices, data = matrix
    at, stop = indptr[row], indptr[row + np.uint64(1)]
    shift = count - at
    while at < stop and at + COPIED_AT_ONCE <= len(data):
        for half in (at, at + LANES):
            store(columns, shift + half, load(indices, half))
            store(values, shift + half, load(data, half) * splat(factor))
        at += COPIED_AT_ONCE
    while at < stop:  # At the matrix's end, a whole vector would read past the arrays.
        columns[shift + at], values[shift + at] = indices[at], data[at] * factor
        at += 1
    return shift + stop


@inner
def mark_labels(offsets: ndarray, labels: ndarray, row: np.uint64, has_label: ndarray, value: int) -> None:
    """Set `has_label` to `value` for each label of one row."""
    at, stop = np.uint64(offsets[row]), np.uint64(offsets[row + np.uint64(1)])
    while at < stop:
        has_label[np.uint32(labels[at])] = value
        at += np.uint64(1)
