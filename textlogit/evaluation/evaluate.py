"""Scoring a model on the test rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray

from textlogit.data.examples import TEST, TRAIN, VALIDATION
from textlogit.data.targets import Targets
from textlogit.inference.head import likeliest
from textlogit.inference.model import Model
from textlogit.text.dataset import Dataset
from textlogit.training.finalize import score_rows
from textlogit.training.metrics import (
    Z_95,
    accuracy,
    class_totals,
    interval,
    macro_f1,
    main_score,
    mean_of,
    micro_f1,
    standard_error,
)

Interval = tuple[float, float]


@dataclass(frozen=True)
class Evaluation:
    rows: ndarray  # The test rows' places in the dataset
    truth: Targets  # Its classes begin with the model's. Any others stand only in test rows.
    predicted: Targets
    probabilities: ndarray
    scores: dict[str, float]  # accuracy, macro_f1, log_loss, calibration_error, and maybe micro_f1, precision_at_1
    baselines: dict[str, float]  # Of always answering with the commonest training label: accuracy, and the main score
    intervals: dict[str, Interval]  # At 95%, by group where there are groups; also for "baseline", of the main score

    @property
    def main(self) -> str:
        """The name of the score to lead with."""
        return main_score(self.truth.exclusive)

    @property
    def baseline(self) -> float:
        return self.baselines[self.main]

    def per_class(self) -> list[dict[str, Any]]:
        """Return each class's test rows, precision, recall and F1. One that has no denominator is None."""
        totals = (total.tolist() for total in class_totals(self.truth, self.predicted))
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


def evaluate(model: Model, dataset: Dataset) -> Evaluation | None:
    """Return the model's scores on the test rows, or None if there are none."""
    if not len(rows := dataset.rows(TEST)):
        return None
    raw, truth, groups = score_rows(model.scorer, dataset, rows), dataset.targets.take(rows), dataset.groups_of(rows)
    predicted, chances = model.head.decide(raw), model.head.probabilities(raw)
    confidence, is_right = top_label(chances, truth)
    commonest = _always(dataset.targets.take(dataset.rows(TRAIN, VALIDATION)), len(rows))
    shares = {"accuracy": accuracy(truth, predicted), "macro_f1": macro_f1(truth, predicted)}
    if not truth.exclusive:
        shares |= {"micro_f1": micro_f1(truth, predicted), "precision_at_1": mean_of(is_right)}
    baseline = micro_f1(truth, commonest)
    intervals = {name: interval(share, groups, len(truth.labels)) for name, share in shares.items()}
    loss = mean_of(model.head.log_losses(raw, truth))
    margin = Z_95 * standard_error(loss.influence, groups)
    intervals |= {
        "baseline": interval(baseline, groups),
        "log_loss": (max(loss.value - margin, 0), loss.value + margin),
    }
    sizes, confidences, accuracies = calibration_bins(confidence, is_right)
    error = float(np.average(np.abs(confidences - accuracies), weights=sizes))
    scores = {name: share.value for name, share in shares.items()} | {
        "log_loss": loss.value,
        "calibration_error": error,
    }
    baselines = {"accuracy": accuracy(truth, commonest).value, main_score(truth.exclusive): baseline.value}
    return Evaluation(rows, truth, predicted, chances, scores, baselines, intervals)


def _always(training: Targets, rows: int) -> Targets:
    """Return the commonest label for each of so many rows."""
    labels = np.full(rows, training.rows_per_class().argmax(), np.int32)
    return Targets(training.classes, labels, None if training.exclusive else np.arange(rows + 1))


def top_label(probabilities: ndarray, truth: Targets) -> tuple[ndarray, ndarray]:
    """Return the probability of each row's likeliest label, and whether the row has that label."""
    best = likeliest(truth.classes, probabilities, 1)
    return probabilities[np.arange(len(truth)), best.labels], best.found_in(truth)


def calibration_bins(confidence: ndarray, is_right: ndarray, bins: int = 10) -> tuple[ndarray, ndarray, ndarray]:
    """Sort rows by their confidence into bins of equal count; return each bin's size, confidence and accuracy."""
    pieces = np.array_split(np.argsort(confidence, kind="stable"), min(bins, len(confidence)))
    sizes, confidences, accuracies = np.array([(len(p), confidence[p].mean(), is_right[p].mean()) for p in pieces]).T
    return sizes, confidences, accuracies
