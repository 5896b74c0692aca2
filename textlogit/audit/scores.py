"""Test scores with their intervals."""

from dataclasses import replace

from numpy import ndarray

from textlogit.audit.results import Noise, Score
from textlogit.data.examples import VALIDATION, Examples
from textlogit.data.targets import Targets
from textlogit.evaluation.evaluate import Evaluation, evaluate_tested
from textlogit.text.dataset import Dataset
from textlogit.training.choice import validation_measure
from textlogit.training.finalize import finalize
from textlogit.training.fitting import Fit
from textlogit.training.metrics import clearly_better, interval, label_count, micro_f1


def score_of(dataset: Dataset, rows: ndarray, predicted: Targets) -> Score | None:
    """Return the main score: the accuracy or, with several labels a row, micro F1."""
    if not len(rows):
        return None
    truth = dataset.targets.take(rows)
    score = micro_f1(truth, predicted)
    return Score(score.value, *interval(score, dataset.groups_of(rows), label_count(truth, predicted)), len(rows))


def refit_score(fit: Fit, changed: Dataset) -> Score | None:
    """Train the winner's settings on a dataset with other tokens or another split, and test them in the same way."""
    winner = fit.results[fit.winner]
    # Sentence vectors are made from whole texts, so they would bring removed tokens back.
    run = winner.run if changed.encoded else replace(winner.run, encoder_weight=0.0)
    # The head is fitted anew as well: the old one trusts scores that the shortcut or the leak made too good.
    winner = replace(winner, run=run, validation_outputs=None)
    # Promises do not change the best answers much, and the changed rows may no longer support them.
    params = replace(fit.params, model=replace(fit.params.model, precision=None, recall=None, all_rows=False))
    final = finalize(
        changed if fit.is_taught else replace(changed, pool=None), winner, params, cross_validate=fit.is_cross_validated
    )
    evaluation = evaluate_tested(final.tested, changed)
    return score_of(changed, evaluation.rows, evaluation.predicted) if evaluation else None


def with_all_classes_taught(examples: Examples) -> Examples:
    """Prepare examples for another division, in which the test rows, and so their own classes, may teach."""
    return replace(examples, origin=replace(examples.origin, test_only_classes=0))


def scores_on_test(dataset: Dataset, evaluation: Evaluation | None, runs: int = 1) -> Noise:
    """Return all of `Noise` but the tied runs."""

    def score(name: str) -> Score | None:
        if evaluation is None or name not in evaluation.intervals:
            return None
        value = evaluation.baseline if name == "baseline" else evaluation.scores[name]
        return Score(value, *evaluation.intervals[name], len(evaluation.rows))

    by_group = dataset.groups is not None
    return Noise(score("accuracy"), score("macro_f1"), score("baseline"), by_group, runs, None, score("micro_f1"))


def measure_noise(fit: Fit, evaluation: Evaluation | None) -> Noise:
    return replace(scores_on_test(fit.dataset, evaluation, len(fit.results)), tied_runs=_tied_runs(fit))


def _tied_runs(fit: Fit) -> tuple[int, ...] | None:
    if fit.results[fit.winner].validation_predictions is None:
        return None
    measures = {
        at: validation_measure(result, fit.dataset, fit.params.model.metric)
        for at, result in enumerate(fit.results)
        if result.validation_predictions is not None
    }
    winner, groups = measures.pop(fit.winner), fit.dataset.groups_of(fit.dataset.rows(VALIDATION))
    return tuple(at for at, measure in measures.items() if not clearly_better(winner, measure, groups))
