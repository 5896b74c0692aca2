"""From scores to probabilities, and from those to decisions."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy import ndarray

from textlogit.data.outputs import Outputs
from textlogit.data.targets import Targets


@dataclass(frozen=True, eq=False)
class OneLabelHead:
    """The classes compete: their probabilities are the softmax of the scores over a temperature."""

    classes: ndarray
    temperature: float = 1.0

    @property
    def outputs(self) -> Outputs:
        return Outputs(len(self.classes), exclusive=True)

    def probabilities(self, scores: ndarray) -> ndarray:
        return np.exp(self._log_probabilities(scores))

    def decide(self, scores: ndarray) -> Targets:
        return Targets(self.classes, self.outputs.likeliest(scores))

    def log_losses(self, scores: ndarray, truth: Targets) -> ndarray:
        """Return each row's loss. A label that the model lacks costs as much as its least likely class."""
        logs, is_known = self._log_probabilities(scores), truth.y < len(self.classes)
        return -logs[np.arange(len(truth)), np.where(is_known, truth.y, logs.argmin(axis=1))]

    def _log_probabilities(self, scores: ndarray) -> ndarray:
        return log_softmax(self.outputs.per_class(scores) / self.temperature)


@dataclass(frozen=True, eq=False)
class SeveralLabelsHead:
    """Each label stands alone. Its log-odds follow a curve that all labels share, and its own tail below a knee."""

    classes: ndarray
    curve: ndarray  # A constant, and the factors of `curve_terms`. The arrays are float32.
    knee: float  # In log-odds
    tails: ndarray  # For each label, by what share its log-odds fall faster below the knee
    thresholds: ndarray  # A row gets each label whose probability reaches its threshold.
    at_least_one: bool  # Whether a row that reaches none gets its likeliest label

    @property
    def outputs(self) -> Outputs:
        return Outputs(len(self.classes), exclusive=False)

    def probabilities(self, scores: ndarray) -> ndarray:
        return sigmoid(self.log_odds(scores).astype(np.float64))

    def decide(self, scores: ndarray) -> Targets:
        log_odds = self.log_odds(scores)
        has_label = log_odds >= log_odds_of(self.thresholds)
        if self.at_least_one:
            empty = np.flatnonzero(~has_label.any(axis=1))
            has_label[empty, log_odds[empty].argmax(axis=1)] = True
        return Targets.from_indicator(self.classes, has_label)

    def log_losses(self, scores: ndarray, truth: Targets) -> ndarray:
        """Return each row's loss, summed over the model's labels."""
        log_odds, known = self.log_odds(scores), truth.of_first_classes(len(self.classes))
        own = known.sum_by_row(log_odds[known.rows_of_labels(), known.labels])
        return np.logaddexp(0, log_odds).sum(axis=1, dtype=np.float64) - own

    def log_odds(self, scores: ndarray) -> ndarray:
        straight, bent = curve_terms(scores)
        common = self.curve[0] + self.curve[1] * straight + self.curve[2] * bent
        return common + self.tails * np.minimum(common - np.float32(self.knee), 0)


Head: TypeAlias = OneLabelHead | SeveralLabelsHead


def likeliest(classes: ndarray, probabilities: ndarray, count: int) -> Targets:
    """Return each row's `count` likeliest labels, the likeliest first."""
    count = min(count, len(classes))
    some = np.sort(np.argpartition(-probabilities, count - 1, axis=1)[:, :count], axis=1)
    order = np.argsort(-np.take_along_axis(probabilities, some, axis=1), axis=1, kind="stable")
    labels = np.take_along_axis(some, order, axis=1).astype(np.int32).ravel()
    return Targets(classes, labels, np.arange(len(probabilities) + 1) * count)


def curve_terms(scores: ndarray) -> tuple[ndarray, ndarray]:
    """The default loss piles the labels that a row lacks up at -1, and there the odds rise far more steeply."""
    return scores, np.arcsinh(16 * (scores + 1))


def log_odds_of(probabilities: ndarray) -> ndarray:
    return np.log(probabilities / (1 - probabilities))


def log_softmax(logits: ndarray) -> ndarray:
    logits = logits - logits.max(axis=1, keepdims=True)
    return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))


def sigmoid(log_odds: ndarray) -> ndarray:
    return 1 / (1 + np.exp(-np.maximum(log_odds, -80)))  # Beyond that, a float32 would overflow.
