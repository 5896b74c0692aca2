"""Fitting a head, which turns scores into probabilities and decisions, on rows that training has not seen."""

from dataclasses import replace

import numpy as np
from numpy import ndarray

from textlogit.arithmetic import ceil_div
from textlogit.data.targets import Targets
from textlogit.inference.head import Head, OneLabelHead, SeveralLabelsHead, log_odds_of, sigmoid
from textlogit.settings.params import Finalize
from textlogit.training.calibration import fit_temperature
from textlogit.training.label_calibration import best_micro_f1, best_thresholds, fit_curve, fit_tails, with_tails
from textlogit.training.metrics import micro_f1
from textlogit.training.mixing import Mixing, fit_mixing

_MOST_SCORES = 2**22  # Plenty for the few numbers of a head with several labels
_PLAIN_CURVE, _PLAIN_THRESHOLD = (0, 3, 0), 0.3  # About right for the default loss


def plain_head(training: Targets) -> Head:
    """Return the head for a model that is not calibrated."""
    if training.exclusive:
        return OneLabelHead(training.classes)
    return _common_head(np.array(_PLAIN_CURVE, np.float32), _PLAIN_THRESHOLD, training)


def rough_head(scores: ndarray, targets: Targets) -> tuple[Head, float]:
    """Return a head that is quick to fit, to compare runs by, and its log-loss on these rows."""
    if targets.exclusive:
        temperature, log_loss = fit_temperature(scores, targets)
        return OneLabelHead(targets.classes, temperature), log_loss
    scores, targets = _sample(scores, targets)
    head, _ = _fit_common_head(scores, targets, targets)
    return head, float(head.log_losses(scores, targets).mean())


def best_main_score(scores: ndarray, targets: Targets) -> float:
    """Return the accuracy, or the best micro F1 that one threshold gives, with no head to fit."""
    if targets.exclusive:
        return micro_f1(targets, OneLabelHead(targets.classes).decide(scores)).value
    return best_micro_f1(scores, targets)


def fit_head(scores: ndarray, targets: Targets, training: Targets, settings: Finalize) -> tuple[Head, Mixing | None]:
    """Return the final head from validation scores and, if it pays, a mixing of the scores that must precede it."""
    if not targets.exclusive:
        calibrated = settings.calibrate and len(targets.labels)
        return _fit_several(scores, targets, training, settings.metric) if calibrated else plain_head(training), None
    temperature = fit_temperature(scores, targets)[0]
    mixing = fit_mixing(scores, targets, temperature, settings.metric) if settings.mix_classes else None
    return OneLabelHead(targets.classes, temperature if settings.calibrate else 1.0), mixing


def _fit_several(scores: ndarray, targets: Targets, training: Targets, metric: str) -> SeveralLabelsHead:
    scores, targets = _sample(scores, targets)
    head, log_odds = _fit_common_head(scores, targets, training)
    thresholds = head.thresholds
    if metric == "macro_f1":  # Each label's own threshold rests on few rows, so it goes only halfway there.
        thresholds = (thresholds + best_thresholds(sigmoid(log_odds))) / 2
    tails = fit_tails(log_odds, targets, head.knee, training.rows_per_class())
    return replace(head, tails=tails, thresholds=with_tails(thresholds, head.knee, tails))


def _fit_common_head(scores: ndarray, targets: Targets, training: Targets) -> tuple[SeveralLabelsHead, ndarray]:
    """Return the head with one curve and one threshold for all labels, and its log-odds on these rows."""
    curve = fit_curve(scores, targets)
    log_odds = _common_head(curve, _PLAIN_THRESHOLD, training).log_odds(scores)
    threshold = float(best_thresholds(sigmoid(log_odds).reshape(-1, 1))[0])
    return _common_head(curve, threshold, training), log_odds


def _common_head(curve: ndarray, threshold: float, training: Targets) -> SeveralLabelsHead:
    thresholds = np.full(len(training.classes), threshold, np.float32)
    knee, at_least_one = float(log_odds_of(thresholds)[0]), bool(training.labels_per_row().all())
    return SeveralLabelsHead(training.classes, curve, knee, np.zeros_like(thresholds), thresholds, at_least_one)


def _sample(scores: ndarray, targets: Targets) -> tuple[ndarray, Targets]:
    step = ceil_div(scores.size, _MOST_SCORES)
    return scores[::step], targets.take(np.arange(0, len(scores), step))
