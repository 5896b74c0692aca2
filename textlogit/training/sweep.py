"""Training one sweep, which is the runs that share a pass over the rows, and scoring them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.arrays.weight_tables import WeightTable
from textlogit.data.targets import Targets
from textlogit.features.splits import Part, Splits
from textlogit.settings.params import Train
from textlogit.training.descent import descend, mean_loss
from textlogit.training.heads import best_main_score, rough_head
from textlogit.training.metrics import average_precision, macro_f1, micro_f1, rarer_class
from textlogit.training.runs import Point, Result, Run, Scores

_SAMPLE_ROWS = 2_000  # Curves are drawn from this many rows of each part.
_SCORES_AT_ONCE = 2**24
_DIVERGED_LOSS = 1e4  # Per score. An untrained model's is about 1.


@dataclass(frozen=True)
class SweepSettings:
    """What all sweeps of one feature kind have in common."""

    features: str  # The kind's name
    train: Train
    seed: int
    with_curves: bool  # Also record each run's curve, and its scores on the training rows.
    keep_outputs: bool  # Keep each run's raw validation scores. They spare the winner a second run, but are large.


class Scored(NamedTuple):
    """One run's raw scores on some rows."""

    scores: ndarray
    targets: Targets


def sweep(splits: Splits, settings: SweepSettings, runs: Sequence[Run]) -> list[Result]:
    train, validation, test = (
        part and replace(part, matrix=runs[0].view_of(part.matrix, splits.spans))
        for part in (splits.train, splits.validation, splits.test)
    )
    assert train
    results = [Result(settings.features, train.matrix.columns, run) for run in runs]
    rare = ranked_class(train.targets)
    outputs, seed = train.targets.outputs.scores, settings.seed
    samples = (
        _sample(train, _SAMPLE_ROWS, seed),
        _sample(validation if settings.with_curves else None, _SAMPLE_ROWS, seed),
    )
    scored_train = train if settings.with_curves or not validation else None
    parts = _sample(scored_train, max(_SCORES_AT_ONCE // outputs, _SAMPLE_ROWS), seed), validation, test

    def by_run(weights: WeightTable, part: Part | None) -> Sequence[Scored | None]:
        if part is None:
            return [None] * len(runs)
        scores = part.matrix.scores(weights, len(runs) * outputs)
        return [Scored(own, part.targets) for own in np.split(scores, len(runs), axis=1)]

    with np.errstate(all="ignore"):  # A diverging run overflows, in its own lanes.
        for updates, weights in descend(train.matrix, train.supervision, runs, settings.train, seed):
            if settings.with_curves or updates == runs[0].updates:
                for result, own, held_out in zip(results, *(by_run(weights, part) for part in samples), strict=True):
                    _record_checkpoint(result, updates, own, held_out, settings)
        for result, own, held_out, tested in zip(results, *(by_run(weights, part) for part in parts), strict=True):
            if not result.diverged:
                record_scores(result, own, held_out, tested, rare, settings.keep_outputs)
    return results


def ranked_class(training: Targets) -> int | None:
    """Return the class that average precision is for, where there are two."""
    return rarer_class(training.rows_per_class()) if training.outputs.is_shared else None


def _record_checkpoint(
    result: Result, updates: int, train: Scored | None, validation: Scored | None, settings: SweepSettings
) -> None:
    assert train
    loss = _mean_loss(result.run, train)
    result.diverged = not loss < _DIVERGED_LOSS * train.scores.shape[1]
    if settings.with_curves and not result.diverged:
        held_out = best_main_score(*validation) if validation else None
        result.curve.append(Point(updates, loss, best_main_score(*train), held_out))


def record_scores(
    result: Result,
    train: Scored | None,
    validation: Scored | None,
    test: Scored | None,
    rare: int | None,
    keep_outputs: bool,
) -> None:
    """`rare` is the `ranked_class`."""
    judged = validation or train
    assert judged
    head, result.log_loss = rough_head(*judged)
    if train:
        result.train_loss = _mean_loss(result.run, train)
        result.train = _scores(train, head.decide(train.scores), rare)
    if validation:
        predicted = head.decide(validation.scores)
        result.validation = _scores(validation, predicted, rare)
        result.validation_predictions = replace(predicted, labels=predicted.labels.astype(np.int16))
        result.validation_outputs = validation.scores.copy() if keep_outputs or rare is not None else None
    if test:
        result.test = _scores(test, head.decide(test.scores), rare)


def _scores(scored: Scored, predicted: Targets, rare: int | None) -> Scores:
    truth = scored.targets
    ranking = (
        None if rare is None else average_precision(truth.y == rare, scored.scores @ predicted.outputs.towards(rare))
    )
    return Scores(micro_f1(truth, predicted).value, macro_f1(truth, predicted).value, ranking and ranking.value)


def _sample(part: Part | None, size: int, seed: int) -> Part | None:
    if part is None or len(part.targets) <= size:
        return part
    rows = np.sort(np.random.default_rng(seed).choice(len(part.targets), size, replace=False))
    return Part(part.matrix.take(rows), part.targets.take(rows))


def _mean_loss(run: Run, scored: Scored) -> float:
    return mean_loss(run.loss, *scored) if np.isfinite(scored.scores).all() else np.inf
