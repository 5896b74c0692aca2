"""Fitting a head, which turns scores into probabilities and decisions, on rows that training has not seen."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.arithmetic import ceil_div
from textlogit.data.targets import Targets
from textlogit.features.statistics import Supervision
from textlogit.inference.head import Head, OneLabelHead, SeveralLabelsHead, leads_of, log_odds_of, sigmoid
from textlogit.settings.params import Params
from textlogit.text.dataset import one_row_each
from textlogit.training.calibration import fit_temperature, fit_with_offsets
from textlogit.training.feed import row_weights
from textlogit.training.label_calibration import best_micro_f1, best_thresholds, fit_curve, fit_tails, with_tails
from textlogit.training.metrics import macro_f1, micro_f1
from textlogit.training.mixing import Mixing, fit_mixing

_MOST_SCORES = 2**22  # Plenty for the few numbers of a head with several labels
# How far a label's threshold goes from the common one to its own best, which rests on few rows
_OWN_WAY, _OWN_WAY_FOR_MACRO_F1 = 0.4, 0.75
_SUREST_ROWS, _ROWS_THAT_REACH = 10, 500
_POWERS = np.arange(-10, 21) / 20
_PLAIN_CURVE, _PLAIN_THRESHOLD = (0, 3, 0), 0.3  # About right for the default loss


class HeldOut(NamedTuple):
    """Raw scores of rows that their model has not seen."""

    scores: ndarray
    targets: Targets
    units: ndarray  # Rows of one unit, such as equal texts or a group, are not independent.

    def take(self, rows: ndarray) -> "HeldOut":
        return HeldOut(self.scores[rows], self.targets.take(rows), self.units[rows])


class FittedHead(NamedTuple):
    head: Head
    mixing: Mixing | None = None  # Of the scores, before the head

    def mixed(self, held_out: HeldOut) -> HeldOut:
        return held_out._replace(scores=self.mixing.of(held_out.scores)) if self.mixing else held_out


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


def fit_head(held_out: HeldOut | None, training: Supervision, params: Params) -> FittedHead:
    """Return the final head, without any promised thresholds."""
    settings = params.model
    if held_out is None or not len(held_out.targets.labels) or not (training.targets.exclusive or settings.calibrate):
        return FittedHead(plain_head(training.targets))
    scores, targets, units = held_out
    if not targets.exclusive:
        return FittedHead(_fit_several(scores, targets, training.targets, settings.metric))
    independent = len(np.unique(units))
    if params.train.class_weight or training.weights is not None:  # These bias the decisions on purpose.
        head = OneLabelHead(targets.classes, *fit_with_offsets(scores, targets, _tilt(training, params), independent))
        mixing = None
    else:
        head = OneLabelHead(targets.classes, fit_temperature(scores, targets, independent)[0])
        mixing = fit_mixing(scores, targets, head.temperature, settings.metric) if settings.mix_classes else None
    mixed = mixing.of(scores) if mixing else scores
    head = replace(head, reach=_reach(head, mixed, units)) if settings.calibrate else OneLabelHead(targets.classes)
    if settings.metric == "macro_f1":
        head = _for_macro_f1(head, mixed, targets, training.targets)
    return FittedHead(head, mixing)


def _reach(head: OneLabelHead, scores: ndarray, units: ndarray) -> float | None:
    """Return the lead of the tenth surest row. Among many new rows, some lie far beyond all of a few held-out ones."""
    if len(rows := one_row_each(units)) >= _ROWS_THAT_REACH:
        return None
    leads = np.sort(leads_of(head.outputs.per_class(scores[rows]) / head.temperature))
    return float(leads[-min(_SUREST_ROWS, ceil_div(len(leads), 5))]) or None


def _tilt(training: Supervision, params: Params) -> ndarray:
    """Return the logarithm of each class's mean row weight: what exact training would add to its logit."""
    targets, weights = training.targets, row_weights(training, params.train.class_weight)
    return np.log((np.bincount(targets.y, weights, training.classes) + 1e-9) / (targets.rows_per_class() + 1e-9))


def _for_macro_f1(head: OneLabelHead, scores: ndarray, targets: Targets, training: Targets) -> OneLabelHead:
    """Favour each class by a power of its rarity. One power for all is as much as few held-out rows can choose."""
    scores, targets = _sample(scores, targets, _MOST_SCORES // 4)
    rarity = -np.log(np.maximum(training.rows_per_class(), 1) / len(training))
    heads = [replace(head, preferences=(power * (rarity - rarity.mean())).astype(np.float32)) for power in _POWERS]
    values = np.array([macro_f1(targets, own.decide(scores)).value for own in heads])
    # The best single value is partly luck, so each is averaged with its neighbours. Ties go to the power nearest 0.
    smoothed = np.convolve(np.pad(values, 2, "edge"), [1, 2, 3, 2, 1], "valid") - 1e-9 * np.abs(_POWERS)
    return heads[int(smoothed.argmax())]


def _fit_several(scores: ndarray, targets: Targets, training: Targets, metric: str) -> SeveralLabelsHead:
    scores, targets = _sample(scores, targets)
    head, log_odds = _fit_common_head(scores, targets, training)
    way = _OWN_WAY_FOR_MACRO_F1 if metric == "macro_f1" else _OWN_WAY
    thresholds = (1 - way) * head.thresholds + way * best_thresholds(sigmoid(log_odds))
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


def _sample(scores: ndarray, targets: Targets, most: int = _MOST_SCORES) -> tuple[ndarray, Targets]:
    step = ceil_div(scores.size, most)
    return scores[::step], targets.take(np.arange(0, len(scores), step))
