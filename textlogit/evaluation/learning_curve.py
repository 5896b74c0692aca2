"""Would more labels help? The winner's settings, trained on nested shares of the training rows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy import ndarray

from textlogit.data.examples import PARTS, TEST, TRAIN, VALIDATION
from textlogit.data.targets import Targets
from textlogit.errors import InputError
from textlogit.parallel.threads import thread_map
from textlogit.training.fitting import Fit
from textlogit.training.heads import rough_head
from textlogit.training.metrics import (
    METRICS,
    Measure,
    clearly_better,
    interval,
    label_count,
    main_score,
    standard_error,
)
from textlogit.training.scorers import score_rows, train_scorer
from textlogit.training.student import student_of

_HALVINGS = 4
_FEWEST_ROWS = 5
_ROWS_TO_JUDGE = 50  # On fewer held-out rows, two models often agree by chance, and their difference shows no error.
_SMALL_GAIN, _USEFUL_GAIN = 0.005, 0.02

Outlook = Literal["rising", "flat", "unclear"]


@dataclass(frozen=True)
class LearningCurve:
    metric: str
    scored_on: str  # "validation" or "test"
    sizes: list[int]  # Training rows; each is about twice the one before
    scores: list[float]
    intervals: list[tuple[float, float]]
    outlook: Outlook


def learning_curve(fit: Fit) -> LearningCurve | None:
    """Return None if no rows are held out, or if too few are left to train on."""
    dataset, params, winner = fit.dataset, fit.params, fit.results[fit.winner]
    part = VALIDATION if len(dataset.rows(VALIDATION)) else TEST
    held_out, train = dataset.rows(part), _shuffled(fit)
    sizes = [size for halvings in range(_HALVINGS + 1) if (size := len(train) >> halvings) >= _FEWEST_ROWS]
    if not len(held_out) or len(sizes) < 2:
        return None
    truth = dataset.taught_targets(held_out) if part == VALIDATION else dataset.targets.take(held_out)

    def predict(size: int) -> Targets | None:
        if size == len(train) and winner.validation_predictions is not None and not fit.is_taught:
            return winner.validation_predictions
        kind, rows = params.features.kinds[winner.features], np.sort(train[:size])
        try:
            if fit.is_taught:
                scorer = student_of(dataset, rows, kind, winner.run, params).train(None)
            else:
                scorer = train_scorer(dataset, rows, kind, winner.run, params)
        except InputError:  # A rate that suits all rows can diverge on a few.
            return None
        scores = score_rows(scorer, dataset, held_out)
        # The model's own head was fitted to more rows, so where validation rows allow, each size gets its own.
        return (rough_head(scores, truth)[0] if part == VALIDATION else fit.model.head).decide(scores)

    points = zip(sizes, thread_map(predict, sizes), strict=True)
    predicted = {size: labels for size, labels in reversed(list(points)) if labels is not None}
    if len(predicted) < 2:
        return None
    metric = "macro_f1" if params.model.metric == "macro_f1" else main_score(truth.exclusive)
    groups = dataset.groups_of(held_out)
    scored = [METRICS[metric](truth, labels) for labels in predicted.values()]
    return LearningCurve(
        metric,
        PARTS[part],
        list(predicted),
        [score.value for score in scored],
        [
            interval(score, groups, label_count(truth, own))
            for score, own in zip(scored, predicted.values(), strict=True)
        ],
        _outlook(scored, groups),
    )


def _shuffled(fit: Fit) -> ndarray:
    """Return the training rows in a random order that keeps groups together, as new labels would come."""
    rows, random = fit.dataset.rows(TRAIN), np.random.default_rng([fit.params.seed, 5])
    groups = fit.dataset.groups_of(rows)
    return rows[np.lexsort((random.random(len(rows)), random.random(groups.max() + 1)[groups]))]


def _outlook(scored: list[Measure], groups: ndarray) -> Outlook:
    """Judge the last doubling. Its gain alone is often within the noise, so the one before may vouch for it."""
    half, whole = scored[-2:]
    if len(groups) < _ROWS_TO_JUDGE:
        return "unclear"
    gain = whole.value - half.value
    if gain >= _SMALL_GAIN and any(clearly_better(whole, less, groups) for less in scored[-3:-1]):
        return "rising"
    return "flat" if gain + 2 * standard_error(whole.influence - half.influence, groups) < _USEFUL_GAIN else "unclear"
