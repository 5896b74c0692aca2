"""Thresholds whose precision or recall holds on new rows, by binomial bounds on held-out ones.

The method is Learn then Test (Angelopoulos et al., arXiv 2110.01052): thresholds are tested in a fixed order, from the
safest on, and the first that fails ends the search. So trying many costs no certainty.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.inference.head import log_odds_of, sigmoid

# The chance that a promise does not hold. It is half of one in ten, since the saved model is trained again.
RISK = 0.05
_WIDENING = 0.08  # From a fold's model to the saved one, the scores' spread grows by up to about this share.
_SUREST = 1 - 1e-12
_STEP = 1.02  # Each threshold admits so many times the answers of the one before.


class Candidates(NamedTuple):
    """Answers that a threshold would admit or not."""

    confidence: ndarray
    is_right: ndarray
    units: ndarray  # Answers of one unit, such as equal texts, count as one between them.


def precision_threshold(candidates: Candidates, level: float) -> float | None:
    """Return the lowest confidence from which answers are right at least so often, or None if none is sure to be."""
    order = np.argsort(-candidates.confidence, kind="stable")
    confidence, sizes = candidates.confidence[order], np.arange(1, len(order) + 1)
    is_new_unit = np.zeros(len(order), bool)
    is_new_unit[np.unique(candidates.units[order], return_index=True)[1]] = True
    units = np.cumsum(is_new_unit)
    # The tests can end only where the confidence changes. Few answers can prove nothing, even if all are right.
    ends = np.flatnonzero(np.append(confidence[1:] < confidence[:-1], True)[: len(order)] & (level**units <= RISK / 2))
    if not len(ends):
        return None
    steps_from_last = np.floor(np.log((ends[-1] + 1) / (ends + 1)) / np.log(_STEP))
    ends = ends[np.diff(steps_from_last, append=-1) < 0]  # The last of each step
    holds = _chance(np.cumsum(candidates.is_right[order])[ends] / sizes[ends], units[ends], level) <= RISK / 2
    # Two searches share the risk. One starts where the confidences promise the clearest proof, and one more warily.
    clearest = int(np.argmax((np.cumsum(confidence)[ends] / sizes[ends] - level) * np.sqrt(units[ends])))
    starts = [start for start in (clearest, int(np.searchsorted(ends, ends[clearest] // 3))) if holds[start]]
    if not starts:
        return None
    last = max(start + int(np.argmin(np.append(holds[start:], False))) - 1 for start in starts)
    return float(confidence[ends[last]])


def recall_threshold(confidence: ndarray, units: ndarray, level: float) -> float | None:
    """Return the highest confidence that at least this share of a label's rows reach, or None if none is sure to.

    `confidence` is that of each row that has the label, and is below 0 where the row cannot get it.
    """
    ranked, count = np.sort(confidence)[::-1], len(np.unique(units))
    holds = (_chance(np.arange(1, len(ranked) + 1) / max(len(ranked), 1), count, level) <= RISK) & (ranked >= 0)
    return float(ranked[holds.argmax()]) if holds.any() else None


def for_wider_scores(threshold: float | None, confidence: ndarray) -> float | None:
    """Move a recall's threshold, if it is below the median confidence, further from that in log-odds.

    The saved model learns from more rows than those that gave `confidence`, so its scores spread wider. Its least sure
    rows then lie lower, by more than a bound on thousands of rows allows for.
    """
    if not threshold:
        return threshold
    own, median = log_odds_of(np.minimum([threshold, np.median(confidence[confidence >= 0])], _SUREST))
    return min(float(sigmoid(own - _WIDENING * max(median - own, 0))), threshold)


def _chance(shares: ndarray, trials: ndarray | int, level: float) -> ndarray:
    """Return the binomial chance of so high a share of successes, if each trial's chance were only `level`."""
    from scipy.special import betainc

    successes = shares * trials
    return np.where(successes > 0, betainc(np.maximum(successes, 1e-9), trials - successes + 1, level), 1.0)
