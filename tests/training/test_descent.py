from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_sample_weight

from tests.build import one_label
from tests.features.plain import dense, sparse_of, whole
from tests.training import plain
from textlogit.arrays.csr import Csr
from textlogit.data.targets import Targets
from textlogit.features.matrix import Matrix
from textlogit.features.statistics import Supervision
from textlogit.kernels.optimizers import OPTIMIZERS
from textlogit.settings.params import Train
from textlogit.training import feed
from textlogit.training.descent import descend
from textlogit.training.runs import Run

ROWS, WIDTH, WORDS, SEED = 41, 50, 9, 5
METHODS = [("sgd", 1), ("minibatch", 7), ("batch", ROWS), ("adagrad", 1), ("adam", 1)]


def sparse(random, rows, width):
    """Rows from empty to full."""
    array = random.normal(0, 0.25, (rows, width)) * (random.random((rows, width)) < np.linspace(0, 1, rows)[:, None])
    return sparse_of(array)


def problem(classes, factored=False):
    random = np.random.default_rng(0)
    matrix = Matrix.plain(sparse(random, ROWS, WIDTH), WIDTH)
    if factored:
        vectors = random.normal(0, 0.2, (ROWS, 3)).astype(np.float32)
        matrix = replace(
            matrix, words=sparse(random, ROWS, WORDS), spellings=sparse(random, WORDS, WIDTH), dense=vectors
        )
    return matrix, np.maximum(random.permutation(ROWS) % (classes + 1) - 1, 0).astype(np.int32)


def train(matrix, y, runs, settings):
    """Return the checkpoints' updates, and each run's last weights."""
    outputs = plain.targets_of(y, y.max() + 1).shape[1]
    updates, weights = zip(*descend(matrix, Supervision(one_label(y)), runs, settings, SEED), strict=True)
    return updates, np.split(weights[-1][:, : len(runs) * outputs], len(runs), axis=1)


def row_order(run, settings):
    stream = feed.RowOrder(ROWS, run.batch_size, settings.sampling, SEED)
    return np.concatenate(list(stream.take(run.updates * run.batch_size)))


def pieces_of(matrix, settings):
    direct, spellings = dense(matrix.direct, WIDTH), dense(matrix.spellings, WIDTH)
    words = dense(matrix.words, len(spellings))
    pieces = np.zeros((ROWS, 1 + len(spellings), matrix.columns + 1))
    pieces[:, 0] = np.column_stack([direct, matrix.dense, np.full(ROWS, settings.bias)])
    pieces[:, 1:, :WIDTH] = words[:, :, None] * spellings
    return pieces


def assert_matches_numpy(matrix, y, runs, settings):
    pieces, targets = pieces_of(matrix, settings), plain.targets_of(y, y.max() + 1)
    row_weights = compute_sample_weight(settings.class_weight, y)
    checkpoints, trained = train(matrix, y, runs, settings)
    assert checkpoints[-1] == runs[0].updates
    start = np.zeros_like(trained[0])
    if settings.initial_weights == "normal":
        start = train(matrix, y, [replace(runs[0], learning_rate=0)], settings)[1][0]
        assert 0.7 < start[:-1].std() < 1.3
    for run, weights in zip(runs, trained, strict=True):
        expected = plain.descend(pieces, targets, True, row_weights, row_order(run, settings), run, start, checkpoints)
        assert np.abs(expected).max() > 1e-3
        np.testing.assert_allclose(weights, expected, rtol=1e-3, atol=2e-5)


def runs_of(method, loss, pairs=((0.02, 0), (0.2, 0), (0.2, 0.05)), samples=150):
    factor = 0.05 if method[0] == "adam" else 1  # Its steps are about as long as the rate, however small the gradient.
    return [Run(method[0], loss, method[1], samples, factor * rate, l2) for rate, l2 in pairs]


def test_every_optimizer_has_an_oracle():
    assert {name for name, _ in METHODS} == set(OPTIMIZERS) == set(plain.OPTIMIZERS)


@pytest.mark.parametrize("classes", [2, 3, 11])
@pytest.mark.parametrize("loss", plain.LOSSES)
@pytest.mark.parametrize("method", METHODS, ids=str)
def test_updates_match_numpy(method, loss, classes):
    assert_matches_numpy(*problem(classes), runs_of(method, loss), Train())


@pytest.mark.parametrize("classes", [2, 11])
@pytest.mark.parametrize("method", METHODS, ids=str)
def test_factored_rows_and_dense_columns_match_numpy(method, classes):
    assert_matches_numpy(*problem(classes, factored=True), runs_of(method, "squared_hinge"), Train())


@pytest.mark.parametrize("classes", [2, 3, 7, 8, 11, 16, 40])
@pytest.mark.parametrize("loss", ["cross_entropy", "squared_hinge"])
def test_lone_adagrad_matches_numpy(loss, classes):
    """Its sum of squares stands right after the weights: in their last vector, or in the next."""
    assert_matches_numpy(*problem(classes, factored=True), runs_of(("adagrad", 1), loss, [(0.2, 0)]), Train())


@pytest.mark.parametrize(
    "change",
    [{"class_weight": "balanced"}, {"bias": False}, {"sampling": "replacement"}, {"initial_weights": "normal"}],
)
@pytest.mark.parametrize("method", METHODS, ids=str)
def test_each_setting_matches_numpy(method, change):
    assert_matches_numpy(*problem(3), runs_of(method, "cross_entropy"), Train(**change))


@pytest.mark.parametrize(("classes", "exclusive"), [(1, False), (2, False), (11, False), (3, True)])
@pytest.mark.parametrize("loss", plain.LOSSES)
@pytest.mark.parametrize("method", METHODS, ids=str)
@pytest.mark.slow
def test_several_labels_and_row_weights_match_numpy(method, loss, classes, exclusive):
    (matrix, y), random, runs = problem(classes, factored=True), np.random.default_rng(1), runs_of(method, loss)
    # From rows with no label to rows with all of them, and some rows that weigh nothing.
    several = random.random((ROWS, classes)) < np.linspace(0, 1, ROWS)[:, None]
    targets = plain.targets_of(y, classes) if exclusive else several.astype(float)
    row_weights = random.uniform(0.2, 2, ROWS) * (np.arange(ROWS) % 9 > 0)
    labels = one_label(y, classes) if exclusive else Targets.from_indicator(np.arange(classes), several)
    checkpoints, trained = zip(*descend(matrix, Supervision(labels, row_weights), runs, Train(), SEED), strict=True)
    pieces, order = pieces_of(matrix, Train()), row_order(runs[0], Train())
    for run, weights in zip(runs, np.split(trained[-1][:, : len(runs) * classes], len(runs), axis=1), strict=True):
        start = np.zeros_like(weights)
        start[-1] = 0 if exclusive else -1  # A row lacks most labels, so the bias starts there.
        expected = plain.descend(pieces, targets, exclusive, row_weights, order, run, start, checkpoints)
        assert np.abs(expected).max() > 1e-3
        np.testing.assert_allclose(weights, expected, rtol=1e-3, atol=2e-5)


@pytest.mark.parametrize("method", METHODS, ids=str)
def test_a_penalty_whose_scale_would_underflow(method):
    assert_matches_numpy(*problem(3), runs_of(method, "cross_entropy", [(0.5, 50), (0.5, 0)], 3000), Train())


@pytest.mark.parametrize("classes", [2, 3, 11])
@pytest.mark.parametrize("method", METHODS, ids=str)
def test_a_run_has_the_same_bits_alone_in_company_and_in_short_calls(monkeypatch, method, classes):
    matrix, y = problem(classes, factored=True)
    runs = runs_of(method, "squared_hinge", [(rate, l2) for rate in (0.01, 0.3, 1, 3, 1e29) for l2 in (0, 0.1)])
    with np.errstate(all="ignore"):
        together = train(matrix, y, runs, Train())[1]
        monkeypatch.setattr(feed, "_WORK_PER_CALL", 300)
        for run, weights in zip(runs[:-2], together, strict=False):
            np.testing.assert_array_equal(train(matrix, y, [run], Train())[1][0], weights)


def test_an_epoch_sees_each_row_once_in_a_new_order():
    run = Run("sgd", "cross_entropy", 1, 2 * ROWS, 1)
    first, second = row_order(run, Train()).reshape(2, ROWS).tolist()
    assert sorted(first) == sorted(second) == list(range(ROWS)) and first != second
    assert len(set(row_order(run, Train(sampling="replacement"))[:ROWS])) < ROWS


def test_a_slight_penalty_adds_up():
    matrix, y = Matrix.plain(Csr.empty(ROWS), WIDTH), problem(2)[1]
    runs = runs_of(("sgd", 1), "cross_entropy", [(1, 0), (1, 1e-8)], 10**6)
    plain_weights, penalized = train(matrix, y, runs, Train(initial_weights="normal"))[1]
    np.testing.assert_allclose(penalized[:-1], plain_weights[:-1] * np.exp(-0.01), rtol=1e-5)


@pytest.mark.parametrize(("method", "error"), [(("batch", ROWS), 1e-3), (("adagrad", 1), 1e-2)])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize("classes", [2, 4])
def test_converged_cross_entropy_is_logistic_regression(classes, class_weight, method, error):
    (matrix, y), l2 = problem(classes, factored=True), 0.02
    run = Run(method[0], "cross_entropy", method[1], 2000 * ROWS, 1.0 if method[0] == "batch" else 0.2, l2)
    [weights] = train(matrix, y, [run], Train(class_weight=class_weight))[1]
    peer = LogisticRegression(C=1 / (l2 * ROWS), class_weight=class_weight, tol=1e-10, max_iter=1000)
    peer.fit(whole(matrix), y)
    np.testing.assert_allclose(weights, np.vstack([peer.coef_.T, peer.intercept_]), atol=error)
