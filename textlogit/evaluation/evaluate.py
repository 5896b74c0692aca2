"""Scoring a model on the test rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.data.examples import TEST, TRAIN, VALIDATION
from textlogit.data.targets import Targets
from textlogit.inference.head import top_label
from textlogit.inference.model import Model
from textlogit.parallel.threads import thread_map
from textlogit.text.dataset import Dataset
from textlogit.training import metrics
from textlogit.training.finalize import Tested
from textlogit.training.fitting import Fit
from textlogit.training.metrics import Measure, interval, label_count, mean_of
from textlogit.training.scorers import score_rows

Interval = tuple[float, float]
_SCORES_AT_ONCE = 2**20


@dataclass(frozen=True)
class Evaluation:
    """The scores are accuracy, macro_f1, log_loss and calibration_error, and those that suit the model.

    Several labels add micro_f1 and precision_at_1, two classes average_precision, and abstaining coverage and
    precision. All but those last two judge each row's best answer, whether or not the model would give it.
    """

    rows: ndarray  # The test rows' places in the dataset
    truth: Targets  # Its classes begin with the model's. Any others stand only in test rows.
    predicted: Targets
    probabilities: ndarray
    scores: dict[str, float]
    baselines: dict[str, float]  # Of always answering with the commonest training label: accuracy, and the main score
    intervals: dict[str, Interval]  # At 95%, over independent units; also for "baseline", of the main score
    ranked_class: int | None = None  # The one of two classes that average precision is for
    tested: Sequence[Tested] = ()  # The models that gave the answers
    given: Targets | None = None  # `predicted` without what the model holds back, if it may abstain

    def model_of(self, row: int) -> Model:
        """Return the model that answered this row of the dataset."""
        return next(own.model for own in self.tested if row in own.rows)

    @property
    def main(self) -> str:
        """The name of the score to lead with."""
        return metrics.main_score(self.truth.exclusive)

    @property
    def baseline(self) -> float:
        return self.baselines[self.main]

    def of_given_labels(self) -> "Evaluation":
        """Return the evaluation with only those predicted labels that the model gives. Its `scores` stay."""
        return self if self.given is None else replace(self, predicted=self.given)

    def per_class(self) -> list[dict[str, Any]]:
        """Return each class's test rows, precision, recall and F1. One that has no denominator is None."""
        totals = (total.tolist() for total in metrics.class_totals(self.truth, self.predicted))
        return [
            {
                "label": label,
                "rows": true,
                "precision": right / given if given else None,
                "recall": right / true if true else None,
                "f1": 2 * right / (true + given) if true + given else None,
            }
            for label, right, true, given in zip(self.truth.classes.tolist(), *totals, strict=True)
        ]

    def calibration_bins(self, bins: int = 10) -> tuple[ndarray, ndarray, ndarray]:
        return calibration_bins(*top_label(self.probabilities, self.truth), bins)


class _Answers(NamedTuple):
    rows: ndarray
    predicted: Targets
    given: Targets
    probabilities: ndarray
    log_losses: ndarray


def evaluate_fit(fit: Fit) -> Evaluation | None:
    """Return the scores of the rows that the fit held out for its test, or None if there are none."""
    return evaluate_tested(fit.tested, fit.dataset)


def evaluate(model: Model, dataset: Dataset) -> Evaluation | None:
    """Return a model's scores on the dataset's test rows, or None if there are none."""
    rows = dataset.rows(TEST)
    return evaluate_tested([Tested(rows, model)] if len(rows) else [], dataset)


def evaluate_tested(tested: Sequence[Tested], dataset: Dataset) -> Evaluation | None:
    if not tested:
        return None
    answers, model = _joined([_answers(own, dataset) for own in tested]), tested[0].model
    truth, predicted, units = dataset.targets.take(answers.rows), answers.predicted, dataset.groups_of(answers.rows)
    confidence, is_right = top_label(answers.probabilities, truth)
    training = dataset.targets.take(dataset.rows(TRAIN, VALIDATION))
    shares = {"accuracy": metrics.accuracy(truth, predicted), "macro_f1": metrics.macro_f1(truth, predicted)}
    if not truth.exclusive:
        shares |= {"micro_f1": metrics.micro_f1(truth, predicted), "precision_at_1": mean_of(is_right)}
    label_counts = _label_counts(model, training, truth)
    ranked = metrics.rarer_class(label_counts) if model.head.outputs.is_shared else None
    if ranked is not None:
        shares["average_precision"] = metrics.average_precision(truth.y == ranked, answers.probabilities[:, ranked])
    if model.head.may_abstain:
        shares |= _of_answered(truth, answers.given, model)
    intervals = {name: interval(share, units, label_count(truth, predicted)) for name, share in shares.items()}

    commonest = _always(int(label_counts.argmax()), truth)
    baseline, loss = metrics.micro_f1(truth, commonest), mean_of(answers.log_losses)
    margin = metrics.Z_95 * metrics.standard_error(loss.influence, units)
    intervals |= {"baseline": interval(baseline, units), "log_loss": (max(loss.value - margin, 0), loss.value + margin)}
    sizes, confidences, accuracies = calibration_bins(confidence, is_right)
    scores = {name: share.value for name, share in shares.items()} | {"log_loss": loss.value}
    scores["calibration_error"] = float(np.average(np.abs(confidences - accuracies), weights=sizes))
    baselines = {
        "accuracy": metrics.accuracy(truth, commonest).value,
        metrics.main_score(truth.exclusive): baseline.value,
    }
    chances, given = answers.probabilities, answers.given if model.head.may_abstain else None
    return Evaluation(answers.rows, truth, predicted, chances, scores, baselines, intervals, ranked, tested, given)


def _answers(tested: Tested, dataset: Dataset) -> _Answers:
    head, rows = tested.model.head, tested.rows
    probabilities, losses = np.empty((len(rows), len(head.classes))), np.empty(len(rows))

    def answer(own: slice) -> tuple[Targets, Targets]:
        scores = score_rows(tested.model.scorer, dataset, rows[own])
        probabilities[own] = head.probabilities(scores)
        losses[own] = head.log_losses(scores, dataset.targets.take(rows[own]))
        predicted = head.decide(scores)
        return predicted, head.answer(scores) if head.may_abstain else predicted

    step = max(_SCORES_AT_ONCE // len(head.classes), 1)
    pieces = thread_map(answer, (slice(start, start + step) for start in range(0, len(rows), step)))
    predicted, given = map(Targets.join, zip(*pieces, strict=True))
    return _Answers(rows, predicted, given, probabilities, losses)


def _joined(folds: list[_Answers]) -> _Answers:
    """Return all folds' answers, in the order of the rows."""
    if len(folds) == 1:
        return folds[0]
    rows, predicted, given, *arrays = zip(*folds, strict=True)
    order = np.argsort(np.concatenate(rows))
    places, probabilities, losses = (np.concatenate(own)[order] for own in (rows, *arrays))
    best, answers = (Targets.join(own).take(order) for own in (predicted, given))
    return _Answers(places, best, answers, probabilities, losses)


def _label_counts(model: Model, training: Targets, truth: Targets) -> ndarray:
    """Return each class's training rows. For a new table, the model's profile has them, or else that table serves."""
    if len(training):
        return training.rows_per_class()
    return truth.rows_per_class() if model.profile is None else np.array(model.profile.labels)


def _always(label: int, truth: Targets) -> Targets:
    return Targets(truth.classes, np.full(len(truth), label), None if truth.exclusive else np.arange(len(truth) + 1))


def _of_answered(truth: Targets, answers: Targets, model: Model) -> dict[str, Measure]:
    """Return the share of rows that get an answer and, if any does, the share of the given labels that are right.

    The promise for all answers leaves out labels with a promise of their own, and so does that share.
    """
    labels = [threshold.label for threshold in model.head.promised if threshold.label is not None]
    is_counted = ~np.isin(answers.labels, labels if len(labels) < len(model.head.promised) else [])
    given, right = (answers.sum_by_row(is_counted & own) for own in (True, answers.found_in(truth)))
    is_answered = answers.labels_per_row() > 0
    if not given.any():
        return {"coverage": mean_of(is_answered)}
    precision = float(right.sum() / given.sum())
    return {
        "coverage": mean_of(is_answered),
        "precision": Measure(precision, (right - precision * given) / given.sum(), int(given.sum())),
    }


def calibration_bins(confidence: ndarray, is_right: ndarray, bins: int = 10) -> tuple[ndarray, ndarray, ndarray]:
    """Sort rows by their confidence into bins of equal count; return each bin's size, confidence and accuracy."""
    pieces = np.array_split(np.argsort(confidence, kind="stable"), min(bins, len(confidence)))
    sizes, confidences, accuracies = np.array([(len(p), confidence[p].mean(), is_right[p].mean()) for p in pieces]).T
    return sizes, confidences, accuracies
