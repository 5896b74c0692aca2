"""Training one sweep, and scoring its runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy import ndarray

from textlogit.features.splits import Part, Splits
from textlogit.settings.params import Train
from textlogit.training.calibration import calibrate
from textlogit.training.descent import Run, descend, mean_loss, outputs_for, row_labels
from textlogit.training.metrics import accuracy, macro_f1, predictions

_SAMPLE_ROWS = 2_000  # Curves are drawn from this many rows of each part.
_SCORES_AT_ONCE = 2**24
_DIVERGED_LOSS = 1e4  # Per score. An untrained model's is about 1.


@dataclass(frozen=True)
class Study:
    features: str
    settings: Train
    seed: int
    detailed: bool = True  # Also record curves, and score all training rows.


@dataclass(frozen=True)
class Point:
    updates: int
    train_loss: float
    train_accuracy: float
    validation_accuracy: float | None


@dataclass
class Result:
    """What became of one run. A score is None if the run diverged, or if there are no such rows."""

    features: str
    feature_count: int
    run: Run
    diverged: bool = False
    train_loss: float | None = None
    train_accuracy: float | None = None
    train_macro_f1: float | None = None
    validation_accuracy: float | None = None
    validation_macro_f1: float | None = None
    test_accuracy: float | None = None
    log_loss: float | None = None  # Calibrated, on the validation rows or else the training rows
    curve: list[Point] = field(default_factory=list)
    validation_predictions: ndarray | None = None  # int16
    validation_scores: ndarray | None = None  # Only a study that is not detailed, so has few runs, keeps these.


def sweep(splits: Splits, study: Study, runs: Sequence[Run]) -> list[Result]:
    weight, outputs = runs[0].encoder_weight, outputs_for(splits.classes)
    train, validation, test = (
        part and Part(part.matrix.with_dense_times(weight), part.y)
        for part in (splits.train, splits.validation, splits.test)
    )
    assert train
    results = [Result(study.features, train.matrix.columns, run) for run in runs]
    train_sample, validation_sample = _sample(train), _sample(validation) if validation and study.detailed else None

    def score(part: Part) -> list[ndarray]:
        return np.split(part.matrix.scores(weights, len(runs) * outputs), len(runs), axis=1)

    with np.errstate(all="ignore"):  # A diverging run overflows, in its own lanes.
        for updates, weights in descend(train.matrix, train.y, splits.classes, runs, study.settings, study.seed):  # noqa: B007
            if study.detailed or updates == runs[0].updates:
                held_out = score(validation_sample) if validation_sample else []
                for at, (result, scores) in enumerate(zip(results, score(train_sample), strict=True)):
                    loss = _mean_loss(result.run, scores, train_sample.y)
                    result.diverged = not loss < _DIVERGED_LOSS * outputs
                    if study.detailed and not result.diverged:
                        held = _accuracy(held_out[at], validation_sample.y) if validation_sample else None
                        result.curve.append(Point(updates, loss, _accuracy(scores, train_sample.y), held))
        if validation:
            for result, scores in _alive(results, score(validation)):
                result.validation_predictions = predicted = predictions(scores).astype(np.int16)
                result.validation_accuracy = accuracy(validation.y, predicted)[0]
                result.validation_macro_f1 = macro_f1(validation.y, predicted)[0]
                result.log_loss = calibrate(scores, validation.y)[1]
                result.validation_scores = None if study.detailed else scores
        if study.detailed or not validation:
            train = _sample(train, max(_SCORES_AT_ONCE // outputs, _SAMPLE_ROWS))
            for result, scores in _alive(results, score(train)):
                result.train_loss = _mean_loss(result.run, scores, train.y)
                predicted = predictions(scores)
                result.train_accuracy = accuracy(train.y, predicted)[0]
                result.train_macro_f1 = macro_f1(train.y, predicted)[0]
                if not validation:
                    result.log_loss = calibrate(scores, train.y)[1]
        if test:
            for result, scores in _alive(results, score(test)):
                result.test_accuracy = _accuracy(scores, test.y)
    return results


def _alive(results: list[Result], scores: list[ndarray]) -> list[tuple[Result, ndarray]]:
    return [(result, own) for result, own in zip(results, scores, strict=True) if not result.diverged]


def _sample(part: Part, size: int = _SAMPLE_ROWS) -> Part:
    if len(part.y) <= size:
        return part
    rows = np.sort(np.random.default_rng(0).choice(len(part.y), size, replace=False))
    return Part(part.matrix.take(rows), part.y[rows])


def _accuracy(scores: ndarray, y: ndarray) -> float:
    return float((predictions(scores) == y).mean())


def _mean_loss(run: Run, scores: ndarray, y: ndarray) -> float:
    if not np.isfinite(scores).all():
        return np.inf
    return mean_loss(run.loss, scores, row_labels(y, classes=max(scores.shape[1], 2)))  # One score is two classes.
