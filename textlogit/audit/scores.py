"""Test scores with their intervals."""

from dataclasses import replace

from numpy import ndarray

from textlogit.audit.results import Noise, Score
from textlogit.data.examples import TEST, VALIDATION, Examples
from textlogit.data.targets import Targets
from textlogit.evaluation.evaluate import Evaluation
from textlogit.text.dataset import Dataset
from textlogit.training.finalize import finalize, score_rows
from textlogit.training.fitting import Fit
from textlogit.training.metrics import clearly_better, interval, micro_f1


def score_of(dataset: Dataset, rows: ndarray, predicted: Targets) -> Score | None:
    """Return the main score: the accuracy or, with several labels a row, micro F1."""
    if not len(rows):
        return None
    truth = dataset.targets.take(rows)
    score = micro_f1(truth, predicted)
    return Score(score.value, *interval(score, dataset.groups_of(rows), len(truth.labels)), len(rows))


def refit_score(fit: Fit, changed: Dataset) -> Score | None:
    """Train the winner's settings on a dataset with other tokens or another split, and score its test rows."""
    if not len(rows := changed.rows(TEST)):
        return None
    winner = fit.results[fit.winner]
    # Sentence vectors are made from whole texts, so they would bring removed tokens back.
    run = winner.run if changed.encoded else replace(winner.run, encoder_weight=0.0)
    # The head is fitted anew as well: the old one trusts scores that the shortcut or the leak made too good.
    model = finalize(changed, replace(winner, run=run, validation_outputs=None), fit.params)
    return score_of(changed, rows, model.head.decide(score_rows(model.scorer, changed, rows)))


def with_all_classes_taught(examples: Examples) -> Examples:
    """Prepare examples for another division, in which the test rows, and so their own classes, may teach."""
    return replace(examples, origin=replace(examples.origin, test_only_classes=0))


def scores_on_test(fit: Fit, evaluation: Evaluation | None) -> Noise:
    """Return all of `Noise` but the tied runs."""

    def score(name: str) -> Score | None:
        if evaluation is None or name not in evaluation.intervals:
            return None
        value = evaluation.baseline if name == "baseline" else evaluation.scores[name]
        return Score(value, *evaluation.intervals[name], len(evaluation.rows))

    by_group, runs = fit.dataset.groups is not None, len(fit.results)
    return Noise(score("accuracy"), score("macro_f1"), score("baseline"), by_group, runs, None, score("micro_f1"))


def measure_noise(fit: Fit, evaluation: Evaluation | None) -> Noise:
    return replace(scores_on_test(fit, evaluation), tied_runs=_tied_runs(fit))


def _tied_runs(fit: Fit) -> tuple[int, ...] | None:
    if (winner := fit.results[fit.winner].validation_predictions) is None:
        return None
    rows = fit.dataset.rows(VALIDATION)
    truth, groups = fit.dataset.targets.take(rows), fit.dataset.groups_of(rows)
    return tuple(
        at
        for at, result in enumerate(fit.results)
        if at != fit.winner
        and result.validation_predictions is not None
        and not clearly_better(fit.params.model.metric, truth, winner, result.validation_predictions, groups)
    )
