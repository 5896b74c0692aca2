"""With many classes, an n-gram has weights only for those whose rows have it."""

from dataclasses import replace

import numpy as np
import pytest

from tests.build import one_label, params_of, table_of
from tests.encoder import tiny
from tests.features.plain import dense, sparse_of
from tests.training import plain
from textlogit import load
from textlogit.data.targets import Targets
from textlogit.features.matrix import Matrix
from textlogit.features.statistics import Supervision
from textlogit.inference.weights import Weights
from textlogit.settings.params import KINDS, Train
from textlogit.text.dataset import prepare
from textlogit.training import sparsity
from textlogit.training.descent import descend
from textlogit.training.feed import RowOrder
from textlogit.training.fitting import fit
from textlogit.training.runs import Run

pytestmark = pytest.mark.usefixtures("sparse_weights")
ROWS, WIDTH, CLASSES, LANES, SEED = 111, 90, 37, 40, 5
RUN = Run("adagrad", "squared_hinge", 1, 3 * ROWS, 0.5)


def problem(exclusive):
    """Return rows whose columns go from unused to common, two dense columns, and the labels as 0 and 1."""
    random = np.random.default_rng(0)
    X = random.uniform(0.1, 0.5, (ROWS, WIDTH)) * (random.random((ROWS, WIDTH)) < np.linspace(0, 0.6, WIDTH) ** 2)
    vectors, y = random.normal(0, 0.2, (ROWS, 2)).astype(np.float32), random.permutation(ROWS) % CLASSES
    members = np.eye(CLASSES)[y] if exclusive else 1.0 * (random.random((ROWS, CLASSES)) < 0.04)
    targets = one_label(y) if exclusive else Targets.from_indicator(np.arange(CLASSES), members)
    return X, replace(Matrix.plain(sparse_of(X), WIDTH), dense=vectors), Supervision(targets), members


def trained(matrix, supervision, run=RUN):
    """Return the checkpoints, the last weights and where those have places."""
    updates, weights = zip(*descend(matrix, supervision, [run], Train(), SEED), strict=True)
    places = replace(weights[-1], data=np.ones_like(weights[-1].data))
    return updates, dense(weights[-1], LANES)[:, :CLASSES], dense(places, LANES)[:, :CLASSES] > 0


def pattern_of(X, members):
    has = (X > 0).T @ members > 0
    has[has.sum(axis=1) > LANES / 8] = True
    return np.vstack([has, np.ones((3, CLASSES), bool)])


def ratios_of(X, members):
    rows_with = (X > 0).T @ members
    sizes = rows_with.sum(axis=0) + 1
    return np.log(1 + rows_with / (2 * sizes / sizes.sum()))


@pytest.mark.parametrize("exclusive", [True, False])
@pytest.mark.parametrize("loss", plain.LOSSES)
def test_the_pattern_and_the_updates_match_numpy(loss, exclusive):
    (X, matrix, supervision, members), run = problem(exclusive), replace(RUN, loss=loss)
    row_weights = np.random.default_rng(1).uniform(0.2, 2, ROWS)
    checkpoints, weights, pattern = trained(matrix, replace(supervision, weights=row_weights), run)
    np.testing.assert_array_equal(pattern, pattern_of(X, members))
    assert {0, 1, 5, CLASSES} <= set(pattern.sum(axis=1))
    start, pieces = np.zeros_like(weights), np.column_stack([X, matrix.dense, np.ones(ROWS)])[:, None]
    start[-1] = -1
    order = np.concatenate(list(RowOrder(ROWS, 1, "shuffle", SEED).take(run.samples)))
    expected = plain.descend(pieces, members, exclusive, row_weights, order, run, start, checkpoints, pattern=pattern)
    np.testing.assert_allclose(weights, expected, rtol=1e-3, atol=2e-5)


def test_among_very_many_classes_an_ngram_keeps_its_likeliest(monkeypatch):
    monkeypatch.setattr(sparsity, "_MOST_CLASSES_FOR_FULL_ROWS", CLASSES - 1)
    monkeypatch.setattr(sparsity, "_LIKELIEST", 4)
    X, matrix, supervision, members = problem(exclusive=True)
    pattern, ratios = trained(matrix, supervision)[2], ratios_of(X, members)
    assert pattern[WIDTH:].all()
    np.testing.assert_array_equal(pattern[:WIDTH].sum(axis=1), np.minimum((ratios > 0).sum(axis=1), 4))
    np.testing.assert_allclose(np.sort(ratios * pattern[:WIDTH])[:, -4:], np.sort(ratios)[:, -4:])


@pytest.mark.parametrize("most_classes", [CLASSES, CLASSES - 1], ids=["full rows", "likeliest"])
def test_naive_bayes_joins_the_ngrams_that_have_a_weight_for_each_of_their_classes(monkeypatch, most_classes):
    monkeypatch.setattr(sparsity, "_MOST_CLASSES_FOR_FULL_ROWS", most_classes)
    monkeypatch.setattr(sparsity, "_LIKELIEST", 4)
    X, matrix, supervision, members = problem(exclusive=True)
    _, weights, pattern = trained(matrix, supervision)
    ratios = ratios_of(X, members)
    is_whole = (pattern[:WIDTH] | (ratios == 0)).all(axis=1, keepdims=True)
    assert is_whole.all() == (most_classes == CLASSES)

    def margin(own):
        return ((X @ own - (X @ own).mean(axis=0)) * members).sum()

    added = 0.3 * margin(weights[:WIDTH] * is_whole) / margin(ratios * is_whole) * ratios * is_whole
    expected = weights + np.vstack([added, np.zeros((2, CLASSES)), -(X @ added).mean(axis=0)])
    np.testing.assert_allclose(trained(matrix, supervision, replace(RUN, naive_bayes=0.3))[1], expected, atol=1e-5)


@pytest.mark.parametrize("form", ["plain", "tags", "columns", pytest.param("encoder", marks=pytest.mark.slow)])
def test_a_saved_model_answers_and_explains_as_its_dense_copy_does(request, make_texts, tmp_path, form):
    kind = KINDS["relevance"]
    if form == "encoder":
        request.getfixturevalue("extra")
        kind = replace(kind, encoder=tiny.write(tmp_path / "tiny", tiny.model_files()), encoder_weights=(0.5,))
    (texts, labels), params = make_texts(900, CLASSES, signal=0.6), params_of(kind)
    fit(prepare(table_of(texts, labels, form), params), params).model.save(tmp_path / "model")
    model = load(tmp_path / "model")
    weights = model.scorer.weights
    assert weights.is_sparse and bool(model.scorer.encoder) == (form == "encoder")
    copy = replace(model, scorer=replace(model.scorer, weights=Weights.dense(dense(weights.table, LANES)[:, :CLASSES])))

    texts, labels = make_texts(100, CLASSES, signal=0.6, seed=1)
    rows = [{"title": text, "body": text, "desk": "a"} for text in texts] if form == "columns" else texts
    scores = model.decision_function(rows)
    np.testing.assert_allclose(scores, copy.decision_function(rows), atol=1e-5)
    assert np.mean(model.classes_[scores.argmax(axis=1)] == labels) > 0.9
    for row, own in zip(rows[:3], scores, strict=False):
        found, expected = model.explain(row), copy.explain(row)
        assert (found.words, found.categories, found.encoder) == (expected.words, expected.categories, expected.encoder)
        total = sum(share for _, share in found.words + found.categories) + found.bias + (found.encoder or 0)
        assert total == pytest.approx(own[model.classes_ == found.label][0], abs=1e-4)
    for label, words in model.strongest_words(3).items():
        assert dict(words) == pytest.approx(dict(copy.strongest_words(3)[label]), abs=1e-4) and words
