"""From scores to probabilities, and from those to decisions."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from numpy import ndarray

from textlogit.arrays.ragged import offsets_of
from textlogit.data.outputs import Outputs
from textlogit.data.targets import Targets

_BEYOND_REACH = 0.25  # How much a lead counts past what held-out rows have shown


@dataclass(frozen=True)
class Threshold:
    """A promise, and the probability from which an answer keeps it."""

    kind: Literal["precision", "recall"]
    label: int | None  # None for the answers that no other threshold governs
    level: float
    probability: float


@dataclass(frozen=True, eq=False)
class OneLabelHead:
    """The classes compete: their probabilities are the softmax of the logits, which are scores / temperature."""

    classes: ndarray
    temperature: float = 1.0
    offsets: ndarray | None = None  # Added to the logits for the probabilities alone, to undo weights in training
    preferences: ndarray | None = None  # Added to them for the decision alone
    promised: tuple[Threshold, ...] = ()
    reach: float | None = None  # The greatest lead of a logit over its row's mean that held-out rows vouch for

    @cached_property
    def outputs(self) -> Outputs:
        return Outputs(len(self.classes), exclusive=True)

    @cached_property
    def may_abstain(self) -> bool:
        return any(own.label is None for own in self.promised) or len(self.promised) == len(self.classes)

    @property
    def favours_classes(self) -> bool:
        """Whether it gives up accuracy on purpose: by weights, for macro F1, or for one label's promise."""
        is_tilted = self.offsets is not None or self.preferences is not None
        return is_tilted or any(own.label is not None for own in self.promised)

    def probabilities(self, scores: ndarray) -> ndarray:
        return np.exp(self._log_probabilities(scores))

    def decide(self, scores: ndarray) -> Targets:
        """Return each row's best label, also where the model abstains.

        A label with a threshold of its own goes to exactly the rows that reach it, the earlier labels first.
        """
        own = [threshold for threshold in self.promised if threshold.label is not None]
        if self.preferences is None and not own:
            return Targets(self.classes, self.outputs.likeliest(scores))
        logits = self.outputs.per_class(scores) / self.temperature
        if self.preferences is not None:
            logits += self.preferences
        if len(own) < len(self.classes):
            logits[:, [threshold.label for threshold in own]] = -np.inf
        labels, chances = logits.argmax(axis=1), self.probabilities(scores) if own else logits
        for threshold in reversed(own):
            labels[chances[:, threshold.label] >= threshold.probability] = threshold.label
        return Targets(self.classes, labels)

    def answer(self, scores: ndarray) -> Targets:
        """Return the labels that the model gives: the decisions, but none where it abstains."""
        decided = self.decide(scores)
        if not self.may_abstain:
            return decided
        least = _thresholds(self.promised, np.zeros(len(self.classes)))
        is_given = self.probabilities(scores)[np.arange(len(scores)), decided.y] >= least[decided.y]
        return Targets(self.classes, decided.y[is_given], offsets_of(is_given.astype(np.int64)))

    def log_losses(self, scores: ndarray, truth: Targets) -> ndarray:
        """Return each row's loss. A label that the model lacks costs as much as its least likely class."""
        logs, is_known = self._log_probabilities(scores), truth.y < len(self.classes)
        return -logs[np.arange(len(truth)), np.where(is_known, truth.y, logs.argmin(axis=1))]

    def _log_probabilities(self, scores: ndarray) -> ndarray:
        logits = self.outputs.per_class(scores) / self.temperature
        if self.reach is not None:
            lead = np.maximum(leads_of(logits), self.reach)
            logits = logits * (_BEYOND_REACH + (1 - _BEYOND_REACH) * self.reach / lead)[:, None]
        return log_softmax(logits if self.offsets is None else logits + self.offsets)


@dataclass(frozen=True, eq=False)
class SeveralLabelsHead:
    """Each label stands alone. Its log-odds follow a curve that all labels share, and its own tail below a knee."""

    classes: ndarray
    curve: ndarray  # A constant, and the factors of `curve_terms`. The arrays are float32.
    knee: float  # In log-odds
    tails: ndarray  # For each label, by what share its log-odds fall faster below the knee
    thresholds: ndarray  # A row gets each label whose probability reaches its threshold.
    at_least_one: bool  # Whether a row that reaches none gets its likeliest label
    promised: tuple[Threshold, ...] = ()  # These overrule `thresholds`, and `at_least_one`.

    @property
    def may_abstain(self) -> bool:
        return any(own.label is None for own in self.promised)

    @property
    def outputs(self) -> Outputs:
        return Outputs(len(self.classes), exclusive=False)

    def probabilities(self, scores: ndarray) -> ndarray:
        return sigmoid(self.log_odds(scores).astype(np.float64))

    def decide(self, scores: ndarray) -> Targets:
        """Return each row's best labels, whether or not a promise for all answers lets the model give them."""
        return replace(self, promised=tuple(own for own in self.promised if own.label is not None)).answer(scores)

    def answer(self, scores: ndarray) -> Targets:
        """Return the labels that the model gives. Under a promise for all answers, giving none is abstaining."""
        log_odds = self.log_odds(scores)
        has_label = log_odds >= log_odds_of(self.thresholds)
        if self.promised:
            has_label = self.probabilities(scores) >= _thresholds(self.promised, self.thresholds.astype(np.float64))
            log_odds[:, [own.label for own in self.promised if own.label is not None]] = -np.inf
        if self.at_least_one and not self.may_abstain and len(self.promised) < len(self.classes):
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


def _thresholds(promised: tuple[Threshold, ...], usual: ndarray) -> ndarray:
    """Put the promised probabilities in place of the usual ones. One for all answers yields to the rest."""
    for threshold in reversed(promised):
        usual[slice(None) if threshold.label is None else threshold.label] = threshold.probability
    return usual


def leads_of(logits: ndarray) -> ndarray:
    return logits.max(axis=1) - logits.mean(axis=1)


def top_label(probabilities: ndarray, truth: Targets) -> tuple[ndarray, ndarray]:
    """Return the probability of each row's likeliest label, and whether the row has that label."""
    best = Targets(truth.classes, probabilities.argmax(axis=1))
    return probabilities[np.arange(len(truth)), best.y], best.found_in(truth)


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
