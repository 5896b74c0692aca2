from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.calibration import calibration_curve

from tests.build import examples_of
from textlogit.data.examples import TEST, Origin
from textlogit.data.python_labels import as_targets
from textlogit.evaluation.evaluate import evaluate
from textlogit.evaluation.summary import summarize
from textlogit.settings.params import Params, Split
from textlogit.text.dataset import prepare
from textlogit.training.defaults import small_grid
from textlogit.training.fitting import fit


def test_evaluation_matches_scikit_learn(make_texts):
    texts, labels = make_texts(rows=601)
    texts = [f"{text} {row}" for row, text in enumerate(texts)]  # Equal texts would count as one in the interval.
    dataset = prepare(examples_of(texts, as_targets(labels)), Params())
    model, rows = fit(dataset, small_grid()).model, dataset.rows(TEST)
    texts, labels = dataset.texts.take(rows).to_list(), dataset.targets.classes[dataset.targets.y[rows]]
    found, predicted = evaluate(model, dataset), model.predict(texts)
    assert found.scores["accuracy"] == metrics.accuracy_score(labels, predicted) > 0.7
    assert found.scores["macro_f1"] == pytest.approx(metrics.f1_score(labels, predicted, average="macro"))
    assert found.scores["log_loss"] == pytest.approx(metrics.log_loss(labels, model.predict_proba(texts)))
    confidence = model.predict_proba(texts).max(axis=1)
    bins = calibration_curve(labels == predicted, confidence, n_bins=10, strategy="quantile")
    sizes = np.bincount(np.searchsorted(np.quantile(confidence, np.arange(1, 10) / 10), confidence))
    assert found.scores["calibration_error"] == pytest.approx(np.average(np.abs(bins[0] - bins[1]), weights=sizes))
    wilson = binomtest(int((labels == predicted).sum()), len(rows)).proportion_ci(method="wilson")
    assert found.intervals["accuracy"] == pytest.approx(tuple(wilson))
    assert (
        found.baseline == (dataset.targets.y[rows] == np.bincount(np.delete(dataset.targets.y, rows)).argmax()).mean()
    )
    per_class = [[row[name] for row in found.per_class()] for name in ("precision", "recall", "f1", "rows")]
    np.testing.assert_allclose(per_class, metrics.precision_recall_fscore_support(labels, predicted))


def test_with_no_held_out_rows_the_scores_are_null(make_dataset):
    params = replace(small_grid(), split=Split(0, 0))
    dataset = make_dataset(params)
    fitted = fit(replace(dataset, examples=replace(dataset.examples, origin=Origin(skipped=3))), params)
    summary = summarize(fitted, evaluate(fitted.model, dataset))
    assert summary["rows"] == {"read": 303, "used": 300, "skipped": 3}
    assert {score for part in ("validation", "test", "baseline") for score in summary[part].values()} == {None}
