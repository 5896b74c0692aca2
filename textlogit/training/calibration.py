"""Fitting the temperature that turns scores into probabilities, where each row has one label."""

import numpy as np
from numpy import ndarray

from textlogit.arithmetic import ceil_div
from textlogit.data.targets import Targets
from textlogit.inference.head import log_softmax

_MOST_SCORES = 2**20  # Plenty for one number.
_LEAST_INVERSE = 0.05  # Of the temperature, for logits whose mean is -1
_WARINESS = 2.0


def fit_temperature(scores: ndarray, targets: Targets, independent: int | None = None) -> tuple[float, float]:
    """Return the temperature with the least log-loss, and that loss.

    As in Platt (1999), one row's worth of doubt is spread over the labels. Without it, a few rows that are all
    right would make the model certain of everything. Given the number of `independent` rows, the temperature is
    also raised for its own uncertainty: see `_wary`.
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
    inverse = _LEAST_INVERSE
    for _ in range(30):
        weights = np.exp(inverse * logits)
        total = weights.sum(axis=0)
        weights *= logits
        mean = weights.sum(axis=0) / total
        variance = ((weights * logits).sum(axis=0) / total - mean**2).mean()
        moved = float(
            np.clip(inverse + (wanted - mean.mean()) / max(variance, 1e-12), max(inverse / 4, _LEAST_INVERSE), 1e3)
        )
        if abs(moved - inverse) < 1e-4 * inverse:
            break
        inverse = moved
    loss = float(np.log(total).mean() - inverse * own)
    return spread / (inverse if independent is None else _wary(inverse, variance * independent)), loss


def _wary(inverse: float, information: float) -> float:
    """Shrink 1 / temperature by its own variance, which is 1 / information.

    Among many small tables, those on which the scores look best are mostly lucky, and their confident answers would
    be the ones that fail. With a thousand rows, this changes next to nothing.
    """
    return max(inverse - _WARINESS / max(inverse * information, 1e-12), _LEAST_INVERSE)


def fit_with_offsets(scores: ndarray, targets: Targets, tilt: ndarray, independent: int) -> tuple[float, ndarray]:
    """Return a temperature, and the multiple of each class's `tilt` that undoes it in the probabilities."""
    step = ceil_div(scores.size, _MOST_SCORES)
    logits, y = targets.outputs.per_class(scores[::step]), targets.y[::step]
    spread = float((logits.max(axis=1) - logits.mean(axis=1)).mean()) or 1.0
    terms = np.stack([logits / spread, np.broadcast_to(tilt, logits.shape)])
    # The doubt of `fit_temperature`, spread as the classes are, so that it does not swell a rare one.
    doubt, shares = 2 / (len(y) + 2), np.bincount(y, minlength=len(tilt)) / len(y)
    wanted = (1 - doubt) * terms[:, np.arange(len(y)), y].mean(axis=1) + doubt * (terms @ shares).mean(axis=1)
    factors, hessian = _minimize_loss(terms, wanted, np.array([1.0, 0.0]), is_free=np.array([True, True]))
    factors[0] = _wary(max(factors[0], _LEAST_INVERSE), independent / np.linalg.inv(hessian)[0, 0])
    inverse, share = _minimize_loss(terms, wanted, factors, is_free=np.array([False, True]))[0]
    return spread / inverse, (share * tilt).astype(np.float32)


def _minimize_loss(terms: ndarray, wanted: ndarray, factors: ndarray, is_free: ndarray) -> tuple[ndarray, ndarray]:
    """Fit softmax(factors @ terms) until the terms' means under it are the wanted ones, by damped Newton steps."""
    for _ in range(50):
        chances = np.exp(log_softmax(np.tensordot(factors, terms, 1)))
        means = (terms * chances).sum(axis=2)
        centred = (terms - means[:, :, None]).reshape(len(terms), -1)
        hessian = centred * chances.ravel() @ centred.T / len(chances) + 1e-9 * np.eye(len(terms))
        gradient = (means.mean(axis=1) - wanted)[is_free]
        step = np.linalg.solve(hessian[np.ix_(is_free, is_free)], gradient)
        factors[is_free] -= step / max(1, np.abs(step).max())
        if gradient @ step < 1e-10:
            break
    return factors, hessian
