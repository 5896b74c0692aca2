"""Which weights exist where there are many classes.

A rare n-gram can speak only for the few classes whose rows have it, so it gets weights for those alone. Scoring a row
then touches the classes that its n-grams suggest, and not all of them.
"""

import numpy as np

from textlogit.arrays.csr import Csr
from textlogit.arrays.ragged import lengths_of, offsets_of, row_numbers
from textlogit.arrays.weight_tables import MOST_DENSE_SCORES, with_full_rows
from textlogit.features.streamed import AnyMatrix
from textlogit.kernels.simd import LANES, padded
from textlogit.settings.params import Train
from textlogit.training.class_tables import ClassTables

_MOST_DENSE_WEIGHTS = 2**22
_MOST_CLASSES_FOR_FULL_ROWS = 768  # With more, an n-gram of many classes keeps only its likeliest.
_LIKELIEST, _LIKELIEST_OF_SEVERAL = 16, 96  # Labels that do not compete need more evidence against them.


def allows_sparse_weights(optimizers: tuple[str, ...], l2: tuple[float, ...], settings: Train) -> bool:
    return optimizers == ("adagrad",) and not any(l2) and settings.initial_weights == "zeros"


def wants_sparse_weights(matrix: AnyMatrix, scores: int) -> bool:
    is_large = scores > MOST_DENSE_SCORES and matrix.columns * scores > _MOST_DENSE_WEIGHTS
    return is_large and matrix.row_entries < matrix.columns / 2  # Class counts are no sparse columns.


def sparse_zeros(tables: ClassTables) -> Csr:
    """Return the weights to train. An n-gram that over an eighth of the classes have gets a full row."""
    classes, width, columns = tables.supervision.classes, tables.matrix.width, tables.matrix.columns
    of_labels = tables.ratios.take(np.arange(classes))  # With several labels, one more class stands for none.
    by_column, vectors = of_labels.transposed(columns + 1), padded(classes) // LANES
    if classes > _MOST_CLASSES_FOR_FULL_ROWS:
        by_column = _strongest(by_column, _LIKELIEST if tables.supervision.targets.exclusive else _LIKELIEST_OF_SEVERAL)
    is_full = lengths_of(by_column.indptr) > vectors
    is_full[width:] = True  # Sentence vectors, and the bias
    weights = with_full_rows(by_column, classes, is_full)
    weights.data[:] = 0
    return weights


def _strongest(table: Csr, most: int) -> Csr:
    """Keep the largest entries of each row that has too many."""
    lengths = lengths_of(table.indptr)
    is_long = lengths > most
    places, offsets = np.flatnonzero(np.repeat(is_long, lengths)), offsets_of(lengths[is_long])
    rows = row_numbers(offsets)
    ranked = places[np.lexsort((-table.data[places], rows))]
    is_kept = np.ones(len(table.data), bool)
    is_kept[ranked[np.arange(len(rows)) - offsets[rows] >= most]] = False
    return table.keep_entries(is_kept)
