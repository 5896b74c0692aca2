"""Adding naive Bayes to trained weights, where each row has one label.

Descent stops learning from a row once it is right, so it leaves most rare n-grams with less weight than their counts
earn. Naive Bayes gives each its due, and errs on other rows. Both are linear, so their blend is one set of weights.
"""

import numpy as np
from numpy import ndarray

from textlogit.arrays.csr import Csr
from textlogit.arrays.ragged import row_numbers
from textlogit.arrays.weight_tables import WeightTable, last_row, places_of, product
from textlogit.training.class_tables import ClassTables


def add_naive_bayes(weights: WeightTable, tables: ClassTables, runs: int, amount: float, bias: bool) -> None:
    """Add the tables' ratios to each run's weights, so that its margin rises by that share of itself.

    The bias keeps each mean score as it was. A column whose sparse weights lack a class takes no ratios at all, and
    has no part in the margins.
    """
    rows, width, shares = len(tables.matrix), tables.matrix.width, tables.supervision.shares
    ratios, totals = tables.ratios, tables.sums.data / rows
    mean_row = tables.sums.column_sums(width).astype(np.float32) / rows
    if tables.supervision.targets.outputs.is_shared:  # The one score is the second class's lead over the first.
        ratios = Csr.from_dense(ratios.column_sums(width, row_weights=np.array([-1.0, 1])).astype(np.float32)[None])
        totals, shares = tables.sums.column_sums(width, row_weights=np.array([0, 1 / rows])), shares[1:]
    flat, places = places_of(weights, ratios.indices, row_numbers(ratios.indptr))
    if places.min(initial=0) < 0:
        is_whole = np.bincount(ratios.indices[places < 0], minlength=width) == 0
        has_place, mean_row = is_whole[ratios.indices], mean_row * is_whole
        ratios, totals, places = ratios.keep_entries(has_place), totals[has_place], places[has_place]

    def margin(values: ndarray, mean_scores: ndarray) -> float:
        """Return the mean lead of a training row's score for its own class over all rows' mean for that class."""
        return float((totals * values).sum(dtype=float) - (shares * mean_scores).sum())

    outputs, lanes = len(shares), runs * len(shares)
    own_means = ratios.row_sums(ratios.data * mean_row.take(ratios.indices))
    own_margin, [mean_scores] = margin(ratios.data, own_means), product(Csr.from_dense(mean_row[None]), weights, lanes)
    for first in range(0, lanes, outputs):
        trained, own = flat[first:].take(places), slice(first, first + outputs)
        if (trained_margin := margin(trained, mean_scores[own])) > 0 and own_margin > 1e-6:
            scale = np.float32(amount * trained_margin / own_margin)
            flat[first:][places] = trained + scale * ratios.data
            last_row(weights, lanes)[own] -= bias * scale * own_means
