"""What naive Bayes is for n-grams, for an encoder's vectors: each class's weights lean towards its mean vector.

With a few rows a class, that mean is a better guide than descent is. Its part fades as the rows grow.
"""

import numpy as np

from textlogit.arrays.weight_tables import WeightTable, dense_rows, places_of, product
from textlogit.features.matrix import Matrix
from textlogit.features.statistics import Supervision
from textlogit.kernels.simd import LANES
from textlogit.teaching.neighbours import unit

_ROWS = 90  # With so many rows a class, the means raise the margin by the share `amount`.


def add_class_means(weights: WeightTable, matrix: Matrix, supervision: Supervision, runs: int, amount: float) -> None:
    """Add the directions of the classes' mean vectors to each run's weights. Margins are the vectors' own."""
    shares, dimensions = supervision.shares, matrix.dense.shape[1]
    spare = np.pad(matrix.dense, [(0, LANES), (0, 0)])  # The kernel reads whole vectors.
    sums = product(supervision.members, spare, dimensions)[:, :dimensions] / len(matrix)
    centred = sums - shares[:, None] * sums.sum(axis=0) / shares.sum()
    directions = unit(sums)
    if supervision.targets.outputs.is_shared:  # The one score is the second class's lead over the first.
        centred, directions = centred[1:], directions[1:] - directions[:1]
    outputs, own_margin = len(directions), float((centred * directions).sum())
    columns, lanes = np.arange(matrix.width, matrix.columns), runs * len(directions)
    trained = dense_rows(weights, columns, lanes)
    flat, places = places_of(weights, np.tile(columns, outputs), np.repeat(np.arange(outputs), dimensions))
    for first in range(0, lanes, outputs):
        if (margin := float((centred * trained[:, first : first + outputs].T).sum())) > 0 and own_margin > 1e-9:
            scale = amount * _ROWS * supervision.classes / len(matrix) * margin / own_margin
            flat[first:][places] += scale * directions.ravel()
