from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from textlogit.data.split import TEST, TRAIN, VALIDATION
from textlogit.evaluation.evaluate import evaluate, summarize
from textlogit.features.splits import featurize
from textlogit.settings.params import KINDS, Features, Finalize, Params, Split, Train
from textlogit.text.tokens import Tokens
from textlogit.training.calibration import calibrate
from textlogit.training.finalize import finalize, score_rows, train_model
from textlogit.training.fitting import fit, small_grid
from textlogit.training.grid import train_grid
from textlogit.training.sweep import Study

AS_TRAINED = Finalize(refit=False, calibrate=False, mix_classes=False)


def file_bytes(model, tmp_path):
    model.save(tmp_path / "model")
    return (tmp_path / "model").read_bytes()


@pytest.mark.parametrize("classes", [2, 11])
@pytest.mark.parametrize("name", Features().use)
def test_without_a_refit_the_model_is_the_grids_run(make_dataset, name, classes):
    params = Params(train=Train(("minibatch", "adagrad"), (0.1,), ("cross_entropy",)), model=AS_TRAINED)
    dataset = make_dataset(classes=classes)
    texts = dataset.texts.take(dataset.rows(VALIDATION))
    for result in train_grid(featurize(dataset, KINDS[name])[1], KINDS[name], Study(name, params.train, 0, False)):
        scores = finalize(dataset, result, params).decision_function(texts).reshape(len(texts), -1)
        np.testing.assert_allclose(scores, result.validation_scores, rtol=1e-4, atol=1e-4)


def test_the_temperature_comes_from_rows_that_the_scores_had_not_seen(make_dataset):
    dataset, params = make_dataset(classes=2), small_grid()
    fitted, rows = fit(dataset, params), dataset.rows(VALIDATION)
    unseen = train_model(dataset, dataset.rows(TRAIN), KINDS["relevance"], fitted.results[fitted.winner].run, params)
    expected = calibrate(score_rows(unseen, dataset, rows), dataset.y[rows])[0]
    assert fitted.model.temperature == pytest.approx(expected, rel=1e-3)
    assert fit(dataset, params, detailed=True).model.temperature == pytest.approx(expected, rel=1e-3)
    assert len(fitted.model.featurizer.vocabulary) > len(unseen.featurizer.vocabulary)


def test_test_rows_leave_no_trace_in_the_model(make_dataset, tmp_path):
    dataset = make_dataset()
    rows = zip(dataset.tokens.to_lists(), dataset.split, strict=True)
    tokens = Tokens.of([["leak", "leak"] if part == TEST else row for row, part in rows])
    altered = replace(dataset, tokens=tokens, y=np.where(dataset.split == TEST, 0, dataset.y))
    first, second = (file_bytes(fit(one, small_grid(), detailed=True).model, tmp_path) for one in (dataset, altered))
    assert first == second


def test_the_model_has_the_same_bytes_on_any_number_of_threads(monkeypatch, make_dataset, tmp_path):
    files = set()
    for threads in "1", "2", "7":
        monkeypatch.setenv("TEXTLOGIT_THREADS", threads)
        files.add(file_bytes(fit(make_dataset(classes=5), small_grid()).model, tmp_path))
    assert len(files) == 1


def test_mixing_repairs_biased_scores_but_leaves_class_weights_alone(make_dataset):
    params = replace(small_grid(), split=Split(0.3, 0.3), model=replace(AS_TRAINED, mix_classes=True))
    dataset = make_dataset(params, rows=1500)
    fitted = fit(dataset, replace(params, model=AS_TRAINED))
    biased = replace(fitted.model, weights=fitted.model.weights.copy())
    biased.weights[-biased.SPARE_ROWS - 1, 0] += 2
    winner = replace(fitted.results[fitted.winner], validation_scores=None)
    mixed = finalize(dataset, winner, params, biased)
    assert evaluate(mixed, dataset).scores["accuracy"] > evaluate(biased, dataset).scores["accuracy"] + 0.1
    balanced = replace(params, train=replace(params.train, class_weight="balanced"))
    np.testing.assert_array_equal(finalize(dataset, winner, balanced, biased).weights, biased.weights)


def test_evaluation_matches_scikit_learn(make_dataset):
    dataset = make_dataset(rows=601)
    model, rows = fit(dataset, small_grid()).model, dataset.rows(TEST)
    texts, labels = dataset.texts.take(rows).to_list(), dataset.classes[dataset.y[rows]]
    found, predicted = evaluate(model, dataset), model.predict(texts)
    assert found.scores["accuracy"] == metrics.accuracy_score(labels, predicted) > 0.7
    assert found.scores["macro_f1"] == pytest.approx(metrics.f1_score(labels, predicted, average="macro"))
    assert found.scores["log_loss"] == pytest.approx(metrics.log_loss(labels, model.predict_proba(texts)))
    wilson = binomtest(int((labels == predicted).sum()), len(rows)).proportion_ci(method="wilson")
    assert found.intervals["accuracy"] == pytest.approx(tuple(wilson))
    assert found.baseline == (dataset.y[rows] == np.bincount(np.delete(dataset.y, rows)).argmax()).mean()
    per_class = [
        [row[name] for row in found.per_class(dataset.classes)] for name in ("precision", "recall", "f1", "rows")
    ]
    np.testing.assert_allclose(per_class, metrics.precision_recall_fscore_support(labels, predicted))


def test_with_no_held_out_rows_the_scores_are_null(make_dataset):
    params = replace(small_grid(), split=Split(0, 0))
    fitted = fit(dataset := make_dataset(params), params)
    summary = summarize(dataset, 303, fitted.results[fitted.winner], evaluate(fitted.model, dataset))
    assert summary["rows"] == {"read": 303, "used": 300, "skipped": 3}
    assert {score for part in ("validation", "test", "baseline") for score in summary[part].values()} == {None}
