from dataclasses import replace

import numpy as np
import pytest

from tests.build import with_rows
from textlogit.data.examples import TEST, TRAIN, VALIDATION
from textlogit.evaluation.evaluate import evaluate
from textlogit.features.splits import featurize
from textlogit.inference.storage import encoded
from textlogit.inference.weights import Weights
from textlogit.parallel import shards
from textlogit.settings.params import KINDS, Features, Finalize, Params, Split, Train
from textlogit.training import defaults
from textlogit.training import finalize as finalizing
from textlogit.training.calibration import fit_temperature
from textlogit.training.defaults import small_grid
from textlogit.training.finalize import finalize
from textlogit.training.fitting import fit
from textlogit.training.grid import train_grid
from textlogit.training.scorers import score_rows, train_scorer
from textlogit.training.sweep import SweepSettings

AS_TRAINED = Finalize(refit=False, calibrate=False, mix_classes=False)


@pytest.mark.parametrize("classes", [2, 11])
@pytest.mark.parametrize("name", Features().use)
def test_without_a_refit_the_model_is_the_grids_run(make_dataset, name, classes):
    params = Params(train=Train(("minibatch", "adagrad"), (0.1,), ("cross_entropy",)), model=AS_TRAINED)
    dataset = make_dataset(classes=classes)
    texts = dataset.texts.take(dataset.rows(VALIDATION))
    settings = SweepSettings(name, params.train, 0, with_curves=False, keep_outputs=True)
    for result in train_grid(featurize(dataset, KINDS[name], params)[1], KINDS[name], settings):
        scores = finalize(dataset, result, params).model.decision_function(texts).reshape(len(texts), -1)
        np.testing.assert_allclose(scores, result.validation_outputs, rtol=1e-4, atol=1e-4)


def test_the_temperature_comes_from_rows_that_the_scores_had_not_seen(make_dataset):
    dataset, params = make_dataset(rows=2600, classes=2), small_grid()  # A smaller table would be cross-validated.
    fitted, rows = fit(dataset, params), dataset.rows(VALIDATION)
    unseen = train_scorer(dataset, dataset.rows(TRAIN), KINDS["relevance"], fitted.results[fitted.winner].run, params)
    distinct = len(set(dataset.texts.take(rows).to_list()))
    expected = fit_temperature(score_rows(unseen, dataset, rows), dataset.targets.take(rows), distinct)[0]
    assert fitted.model.head.temperature == pytest.approx(expected, rel=1e-3)
    assert fit(dataset, params, for_report=True).model.head.temperature == pytest.approx(expected, rel=1e-3)
    assert len(fitted.model.scorer.featurizer.blocks[0].vocabulary) > len(unseen.featurizer.blocks[0].vocabulary)


def test_test_rows_leave_no_trace_in_the_model(make_dataset):
    dataset = make_dataset()
    rows = zip(dataset.tokens.to_lists(), dataset.split, strict=True)
    tokens = [["leak", "leak"] if part == TEST else row for row, part in rows]
    altered = with_rows(dataset, tokens, np.where(dataset.split == TEST, 0, dataset.targets.y))
    first, second = (encoded(fit(one, small_grid(), for_report=True).model) for one in (dataset, altered))
    assert first == second


@pytest.mark.parametrize(
    "options", [{"classes": 5}, {"classes": 2, "rows": 2100}, {"classes": 40, "rows": 2100}], ids=str
)
def test_the_model_has_the_same_bytes_on_any_number_of_threads(monkeypatch, sparse_weights, make_dataset, options):
    monkeypatch.setattr(shards, "SMALLEST_SHARD", 64)
    files = set()
    for threads in "1", "2", "5", "13":  # A pool of folds or fits shares them out, so only 13 leave each a few.
        monkeypatch.setenv("TEXTLOGIT_THREADS", threads)
        files.add(encoded(fit(make_dataset(**options), small_grid()).model))
    assert len(files) == 1


@pytest.mark.parametrize("classes", [2, 5, 40])
def test_a_large_table_is_fitted_once_and_gives_the_same_model_with_a_report(
    monkeypatch, sparse_weights, make_dataset, classes
):
    for module in defaults, finalizing:
        monkeypatch.setattr(module, "MANY_ROWS", 2000)
    params = small_grid(examples=make_dataset(rows=3000, classes=classes).examples)
    dataset = make_dataset(params, rows=3000, classes=classes)
    once, reported = fit(dataset, params), fit(dataset, params, for_report=True)
    assert sum(once.model.profile.labels) == len(dataset.rows(TRAIN))
    assert once.results[0].validation == reported.results[0].validation
    assert encoded(once.model) == encoded(reported.model)


def test_mixing_repairs_biased_scores_but_leaves_class_weights_alone(make_dataset):
    params = replace(small_grid(), split=Split(0.3, 0.3), model=replace(AS_TRAINED, mix_classes=True))
    dataset = make_dataset(params, rows=1500)
    fitted = fit(dataset, replace(params, model=AS_TRAINED))
    biased = replace(fitted.model.scorer, weights=Weights.dense(fitted.model.scorer.weights.numbers))
    biased.weights.bias[0] += 3
    winner = replace(fitted.results[fitted.winner], validation_outputs=None)
    mixed, unmixed = finalize(dataset, winner, params, biased).model, replace(fitted.model, scorer=biased)
    assert evaluate(mixed, dataset).scores["accuracy"] > evaluate(unmixed, dataset).scores["accuracy"] + 0.1
    balanced = replace(params, train=replace(params.train, class_weight="balanced"))
    np.testing.assert_array_equal(
        finalize(dataset, winner, balanced, biased).model.scorer.weights.numbers, biased.weights.numbers
    )
