"""Fitting the temperature that turns scores into probabilities, where each row has one label."""

import numpy as np
from numpy import ndarray

from textlogit.arithmetic import ceil_div
from textlogit.data.targets import Targets

_MOST_SCORES = 2**20  # Plenty for one number.


def fit_temperature(scores: ndarray, targets: Targets) -> tuple[float, float]:
    """Return the temperature with the least log-loss, and that loss.

    As in Platt (1999), one row's worth of doubt is spread over the labels. Without it, a few rows that are all
    right would make the model certain of everything.
    """
    step = ceil_div(scores.size, _MOST_SCORES)
    scores, y = scores[::step], targets.y[::step]
    logits = np.ascontiguousarray(targets.outputs.per_class(scores).T)  # NumPy is slow along a short last axis.
    logits -= logits.max(axis=0)
    spread = float(-logits.mean())
    if spread < 1e-30:
        return 1.0, float(np.log(len(logits)))
    logits /= spread  # Their mean is now -1.
    doubt, own = 2 / (len(y) + 2), logits[y, np.arange(len(y))].mean()
    wanted = (1 - doubt) * own - doubt  # At the best temperature, this is the mean logit under the probabilities.
    # The loss is convex in 1 / temperature and its slope is concave, so Newton's steps rise safely to the root.
    inverse = 0.05
    for _ in range(30):
        weights = np.exp(inverse * logits)
        total = weights.sum(axis=0)
        weights *= logits
        mean = weights.sum(axis=0) / total
        variance = ((weights * logits).sum(axis=0) / total - mean**2).mean()
        moved = float(np.clip(inverse + (wanted - mean.mean()) / max(variance, 1e-12), max(inverse / 4, 0.05), 1e3))
        if abs(moved - inverse) < 1e-4 * inverse:
            break
        inverse = moved
    return spread / inverse, float(np.log(total).mean() - inverse * own)
