import numpy as np
import pytest

from tests.features.plain import sparse_of
from textlogit import TextClassifier, load
from textlogit.features.matrix import Matrix
from textlogit.inference.weights import Weights


@pytest.mark.parametrize("form", ["dense", "sparse"])
@pytest.mark.parametrize("lanes", [2, 8, 33, 100])
def test_weights_act_as_their_array_does(form, lanes):
    random, rows = np.random.default_rng(0), 60
    is_kept = random.random((rows, lanes)) < np.linspace(0, 1, rows)[:, None] ** 3  # From empty rows to full ones
    values = random.standard_normal((rows, lanes), np.float32) * is_kept
    places = np.flatnonzero(is_kept)
    weights = Weights.dense(values) if form == "dense" else Weights.sparse(places, values[is_kept], rows, lanes)
    X, some = random.poisson(np.linspace(0, 2, 9)[:, None], (9, rows - 1)), np.array([40, 0, 17, 40, rows - 1])
    np.testing.assert_allclose(
        weights.scores(Matrix.plain(sparse_of(X), rows - 1)), X @ values[:-1] + values[-1], atol=1e-4
    )
    np.testing.assert_array_equal(weights.bias, values[-1])
    np.testing.assert_array_equal(weights.take(some).rows(np.arange(len(some))), values[some])
    np.testing.assert_allclose(weights.row_squares(), (values**2).sum(axis=1), rtol=1e-5)
    np.testing.assert_array_equal(weights.nonzero(), [places, values[is_kept]])


@pytest.mark.parametrize("classes", [3, 40])
def test_a_default_model_loses_nothing_in_the_file(make_texts, tmp_path, classes):
    texts, labels = make_texts(classes=classes)
    fitted = TextClassifier().fit(texts, labels)
    fitted.save(tmp_path / "model")
    np.testing.assert_array_equal(load(tmp_path / "model").predict_proba(texts), fitted.predict_proba(texts))
