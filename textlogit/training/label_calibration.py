"""Probabilities and thresholds where a row may have several labels.

Most labels are too rare to calibrate alone. So all share one curve from scores to log-odds, and each departs from it
only as far as its frequency suggests.
"""

import numpy as np
from numpy import ndarray

from textlogit.data.targets import Targets
from textlogit.inference.head import curve_terms, log_odds_of, sigmoid

_BINS = 1024
_RIDGE = 0.01
_SURE = 1e-6  # No threshold is nearer to 0 or 1.


def fit_curve(scores: ndarray, targets: Targets) -> ndarray:
    """Return the factors of `curve_terms` with the least log-loss, among those that never let the odds fall.

    As in Platt (1999), the labels are softened by one row's worth of doubt.
    """
    bent = curve_terms(scores)[1]
    bins = ((bent - bent.min()) * np.float32((_BINS - 1) / max(np.ptp(bent), 1e-9))).astype(np.int64)
    sizes, sums = (np.bincount(bins.ravel(), weights, _BINS) for weights in (None, scores.ravel()))
    hits = np.bincount(bins[targets.rows_of_labels(), targets.labels], minlength=_BINS)[sizes > 0]
    sums, sizes = sums[sizes > 0], sizes[sizes > 0]
    true, false = hits.sum(), sizes.sum() - hits.sum()
    soft_hits = hits * (true + 1) / (true + 2) + (sizes - hits) / (false + 2)
    terms, is_used = np.column_stack([np.ones(len(sizes)), *curve_terms(sums / sizes)]), np.ones(3, bool)
    while True:
        curve = np.zeros(3)
        curve[is_used] = _logistic_regression(terms[:, is_used], sizes, soft_hits)
        if curve[1:].min() >= 0:
            return curve.astype(np.float32)
        is_used[1 + curve[1:].argmin()] = False


def _logistic_regression(x: ndarray, sizes: ndarray, hits: ndarray) -> ndarray:
    """Fit the share of hits in each bin, by Newton's method."""
    w = np.zeros(x.shape[1])
    for _ in range(25):
        p = sigmoid(x @ w)
        hessian = (x.T * (sizes * p * (1 - p))) @ x + _RIDGE * np.eye(len(w))
        w -= np.linalg.solve(hessian, x.T @ (sizes * p - hits) + _RIDGE * w)
    return w


def fit_tails(log_odds: ndarray, targets: Targets, knee: float, training_rows: ndarray) -> ndarray:
    """Return for each label how much faster than the common curve its log-odds fall below the knee.

    That is a straight line in the logarithm of its training rows: a rare label's odds fall fastest.
    """
    size = np.log(training_rows + 1.0)
    x = np.column_stack([np.ones(len(size)), size - np.average(size, weights=training_rows + 1e-9)])
    below, w = np.minimum(log_odds - np.float32(knee), 0), np.zeros(2)
    below_of_true = np.bincount(targets.labels, below[targets.rows_of_labels(), targets.labels], len(size))
    for _ in range(5):
        p = sigmoid(log_odds + below * (x @ w).astype(np.float32))
        weighted = p * below
        hessian = (x.T * (weighted * (1 - p) * below).sum(axis=0)) @ x + np.eye(2)
        w -= np.linalg.solve(hessian, x.T @ (weighted.sum(axis=0) - below_of_true) + w)
    return np.maximum(x @ w, -0.9).astype(np.float32)  # Above -1, the odds still rise with the score.


def best_thresholds(probabilities: ndarray) -> ndarray:
    """Return each column's threshold with the best expected F1, which is half of that F1 (Lipton et al. 2014).

    Resting on all the probabilities, it is far steadier than the threshold that scores best on the same rows.
    """
    expected_true, thresholds = probabilities.sum(axis=0), np.zeros(probabilities.shape[1], np.float32)
    for _ in range(10):  # Each round's F1 gives a better threshold, and this settles in a few.
        is_chosen = probabilities > thresholds
        expected_right = probabilities.sum(axis=0, where=is_chosen)
        thresholds = expected_right / np.maximum(is_chosen.sum(axis=0, dtype=np.float32) + expected_true, 1e-30)
    return thresholds.clip(_SURE, 1 - _SURE)


def best_micro_f1(scores: ndarray, targets: Targets) -> float:
    """Return the micro F1 at the best single threshold on the scores."""
    of_true = np.sort(scores[targets.rows_of_labels(), targets.labels])[::-1]
    if not len(of_true):
        return 0.0
    most = min(8 * len(of_true), scores.size)  # Giving more labels than this cannot reach a useful F1.
    highest = np.sort(np.partition(scores, scores.size - most, axis=None)[-most:])
    given = np.where(of_true > highest[0], most - np.searchsorted(highest, of_true), scores.size)
    return float((2 * np.arange(1, len(of_true) + 1) / (given + len(of_true))).max())


def with_tails(thresholds: ndarray, knee: float, tails: ndarray) -> ndarray:
    """Return thresholds on the common curve as the probabilities that the same scores have with the tails."""
    log_odds = log_odds_of(thresholds)
    return sigmoid(log_odds + tails * np.minimum(log_odds - knee, 0)).clip(_SURE, 1 - _SURE).astype(np.float32)
