"""From scores to probabilities, through one temperature."""

import numpy as np
from numpy import ndarray

_MOST_SCORES = 2**20  # Plenty for one number.


def log_probabilities(scores: ndarray, temperature: float) -> ndarray:
    """Return the log softmax of scores / temperature. One score is that of the second of two classes."""
    logits = _all_classes(scores) / temperature
    logits -= logits.max(axis=1, keepdims=True)
    return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))


def probabilities(scores: ndarray, temperature: float) -> ndarray:
    return np.exp(log_probabilities(scores, temperature))


def log_losses(scores: ndarray, y: ndarray, temperature: float) -> ndarray:
    return -log_probabilities(scores, temperature)[np.arange(len(y)), y]


def calibrate(scores: ndarray, y: ndarray) -> tuple[float, float]:
    """Return the temperature with the least log-loss, and that loss.

    As in Platt (1999), one row's worth of doubt is spread over the labels. Without it, a few rows that are all
    right would make the model certain of everything.
    """
    step = -(-scores.size // _MOST_SCORES)
    scores, y = scores[::step], y[::step]
    logits = np.ascontiguousarray(_all_classes(scores).T)  # Classes first: NumPy is slow along a short last axis.
    logits -= logits.max(axis=0)
    spread = float(-logits.mean())
    if spread < 1e-30:
        return 1.0, float(np.log(len(logits)))
    logits /= spread
    doubt, own = 2 / (len(y) + 2), logits[y, np.arange(len(y))].mean()
    wanted = (1 - doubt) * own - doubt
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


def calibration_bins(probabilities: ndarray, y: ndarray, bins: int = 10) -> tuple[ndarray, ndarray, ndarray]:
    """Sort rows by their top probability into bins of equal count; return each bin's size, confidence and accuracy."""
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == y
    pieces = np.array_split(np.argsort(confidence, kind="stable"), min(bins, len(y)))
    sizes, confidences, accuracies = np.array([(len(p), confidence[p].mean(), right[p].mean()) for p in pieces]).T
    return sizes, confidences, accuracies


def calibration_error(probabilities: ndarray, y: ndarray) -> float:
    sizes, confidences, accuracies = calibration_bins(probabilities, y)
    return float(np.average(np.abs(confidences - accuracies), weights=sizes))


def _all_classes(scores: ndarray) -> ndarray:
    if scores.shape[1] > 1:
        return scores.astype(np.float64)
    both = np.zeros((2, len(scores)))
    both[1] = scores[:, 0]
    return both.T
