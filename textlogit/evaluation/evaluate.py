"""Scoring a model on the test rows, and the summary of a whole fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray

from textlogit.data.split import TEST, TRAIN, VALIDATION
from textlogit.inference.model import Model
from textlogit.text.dataset import Dataset
from textlogit.training.calibration import calibration_error, log_losses, probabilities
from textlogit.training.finalize import score_rows
from textlogit.training.metrics import accuracy, class_totals, interval, macro_f1, predictions, standard_error
from textlogit.training.sweep import Result

Interval = tuple[float, float]


@dataclass(frozen=True)
class Evaluation:
    rows: ndarray  # The test rows' places in the dataset
    y: ndarray
    predicted: ndarray
    probabilities: ndarray
    scores: dict[str, float]  # accuracy, macro_f1, log_loss and calibration_error
    intervals: dict[str, Interval]  # At 95%, by group where there are groups; also for "baseline"
    baseline: float  # The accuracy of always answering with the commonest training label

    def per_class(self, classes: ndarray) -> list[dict[str, Any]]:
        """Return each class's test rows, precision, recall and F1. One that has no denominator is None."""
        totals = (total.tolist() for total in class_totals(self.y, self.predicted, len(classes)))
        return [
            {
                "label": label,
                "rows": true,
                "precision": right / given if given else None,
                "recall": right / true if true else None,
                "f1": 2 * right / (true + given) if true + given else None,
            }
            for label, right, true, given in zip(classes.tolist(), *totals, strict=True)
        ]


def evaluate(model: Model, dataset: Dataset) -> Evaluation | None:
    """Return the model's scores on the test rows, or None if there are none."""
    if not len(rows := dataset.rows(TEST)):
        return None
    raw, y, groups = score_rows(model, dataset, rows), dataset.y[rows], dataset.groups_of(rows)
    predicted, chances = predictions(raw), probabilities(raw, model.temperature)
    commonest = np.full_like(y, np.bincount(dataset.y[dataset.rows(TRAIN, VALIDATION)]).argmax())
    shares = {
        "accuracy": accuracy(y, predicted),
        "macro_f1": macro_f1(y, predicted),
        "baseline": accuracy(y, commonest),
    }
    intervals = {name: interval(*share, groups) for name, share in shares.items()}
    losses = log_losses(raw, y, model.temperature)
    loss = float(losses.mean())
    margin = 1.96 * standard_error((losses - loss) / len(y), groups)
    intervals["log_loss"] = max(loss - margin, 0.0), loss + margin
    scores = {
        "accuracy": shares["accuracy"][0],
        "macro_f1": shares["macro_f1"][0],
        "log_loss": loss,
        "calibration_error": calibration_error(chances, y),
    }
    return Evaluation(rows, y, predicted, chances, scores, intervals, shares["baseline"][0])


def summarize(dataset: Dataset, read: int, winner: Result, evaluation: Evaluation | None) -> dict[str, Any]:
    """Return what `metrics/summary.json` holds. It has no text and no label, since it goes into git."""
    run, used = winner.run, len(dataset.y)
    low, high = evaluation.intervals["accuracy"] if evaluation else (None, None)
    scores = (
        evaluation.scores if evaluation else dict.fromkeys(["accuracy", "macro_f1", "log_loss", "calibration_error"])
    )
    return {
        "rows": {"read": read, "used": used, "skipped": read - used},
        "best": {
            "features": winner.features,
            "optimizer": run.optimizer,
            "learning_rate": run.learning_rate,
            "loss": run.loss,
            "batch_size": run.batch_size,
            "l2": run.l2,
            "samples": run.samples,
            "encoder_weight": run.encoder_weight,
        },
        "validation": {"accuracy": winner.validation_accuracy, "macro_f1": winner.validation_macro_f1},
        "test": {**scores, "accuracy_low": low, "accuracy_high": high},
        "baseline": {"accuracy": evaluation.baseline if evaluation else None},
    }
