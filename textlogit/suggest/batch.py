"""Picking a batch whose labels would say the most about the other rows.

Take the rows' true scores for a Gaussian process whose covariance is their likeness. A row's label then removes some
of every row's variance, by an amount that does not depend on what the label is. So a whole batch can be planned before
any of it is labelled: a row like many others removes much, and a row like a labelled or picked one removes little.
"""

import numpy as np
from numpy import ndarray

NOISE = 0.1  # A label's variance, where a score's is 1
_RARITY_POWER = 0.5


def after_labelling(covariance: ndarray, labelled: int) -> ndarray:
    """Return the covariance of the later rows, once the first so many have labels."""
    from scipy.linalg import solve_triangular

    if not labelled:
        return covariance
    factor = np.linalg.cholesky(covariance[:labelled, :labelled] + NOISE * np.eye(labelled, dtype=covariance.dtype))
    explained = solve_triangular(factor, covariance[:labelled, labelled:], lower=True)
    return covariance[labelled:, labelled:] - explained.T @ explained


def pick_batch(covariance: ndarray, doubts: ndarray, classes: ndarray, class_rows: ndarray, count: int) -> ndarray:
    """Return `count` rows, the best first. With C as the earlier picks leave it, each is the i with the greatest

        doubts[i] × rarity[i] × C[i, i] × sum(doubts[j] × C[i, j]² for j ≠ i) / (C[i, i] + NOISE)

    `classes` are the rows' likely classes. Rarity falls with a class's rows, to which each pick adds one.
    Without the factor C[i, i], a cluster of near copies would get several picks, only to average out their noise.
    """
    doubts, class_rows = doubts.astype(covariance.dtype), class_rows.astype(np.float64)
    variances, squares = covariance.diagonal().copy(), (covariance * covariance) @ doubts
    steps = np.zeros((count, len(doubts)), covariance.dtype)  # C is covariance - steps.T @ steps, and is never formed.
    picks = np.empty(count, np.int64)
    for done in range(count):
        removed = np.maximum(squares - doubts * variances**2, 0) / (variances + NOISE)
        gains = removed * doubts * np.maximum(variances, 0) / (1 + class_rows[classes]) ** _RARITY_POWER
        gains[picks[:done]] = -1
        picks[done] = pick = gains.argmax()
        earlier = steps[:done]
        step = (covariance[pick] - earlier[:, pick] @ earlier) / np.sqrt(variances[pick] + NOISE)
        weighted = doubts * step
        product = covariance @ weighted - (earlier @ weighted) @ earlier
        squares += step * (step * (weighted @ step) - 2 * product)
        variances -= step * step
        steps[done] = step
        class_rows[classes[pick]] += 1
    return picks
