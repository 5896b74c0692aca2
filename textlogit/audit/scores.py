"""Test scores with their intervals."""

from dataclasses import replace

from numpy import ndarray

from textlogit.audit.results import Noise, Score
from textlogit.data.examples import TEST, VALIDATION
from textlogit.data.targets import Targets
from textlogit.evaluation.evaluate import Evaluation
from textlogit.text.dataset import Dataset
from textlogit.training.finalize import final_rows, score_rows, train_scorer
from textlogit.training.fitting import Fit
from textlogit.training.metrics import clearly_better, interval, micro_f1


def score_of(dataset: Dataset, rows: ndarray, predicted: Targets) -> Score | None:
    if not len(rows):
        return None
    score = micro_f1(dataset.targets.take(rows), predicted)
    return Score(score.value, *interval(score, dataset.groups_of(rows)), len(rows))


def refit_score(fit: Fit, changed: Dataset) -> Score | None:
    """Train the winner's settings on a dataset with other tokens or another split, and score its test rows."""
    if not len(rows := changed.rows(TEST)):
        return None
    winner = fit.results[fit.winner]
    # Sentence vectors are made from whole texts, so they would bring removed tokens back.
    run = winner.run if changed.encoded else replace(winner.run, encoder_weight=0.0)
    scorer = train_scorer(
        changed, final_rows(changed, fit.params), fit.params.features.kinds[winner.features], run, fit.params
    )
    return score_of(
        changed,
        rows,
        replace(fit.model.head, classes=changed.targets.classes[: changed.examples.taught_classes]).decide(
            score_rows(scorer, changed, rows)
        ),
    )


def measure_noise(fit: Fit, evaluation: Evaluation | None) -> Noise:
    def score(name: str) -> Score | None:
        if evaluation is None:
            return None
        value = evaluation.baseline if name == "baseline" else evaluation.scores[name]
        return Score(value, *evaluation.intervals[name], len(evaluation.rows))

    by_group = fit.dataset.groups is not None
    return Noise(score("accuracy"), score("macro_f1"), score("baseline"), by_group, len(fit.results), _tied_runs(fit))


def _tied_runs(fit: Fit) -> tuple[int, ...] | None:
    if (winner := fit.results[fit.winner].validation_predictions) is None:
        return None
    rows = fit.dataset.rows(VALIDATION)
    y, groups = fit.dataset.targets.take(rows), fit.dataset.groups_of(rows)
    return tuple(
        at
        for at, result in enumerate(fit.results)
        if at != fit.winner
        and result.validation_predictions is not None
        and not clearly_better(fit.params.model.metric, y, winner, result.validation_predictions, groups)
    )
