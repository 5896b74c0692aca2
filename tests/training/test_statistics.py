import numpy as np
import pytest
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, log_softmax, softmax
from scipy.stats import binomtest, sem
from sklearn import metrics as peer
from sklearn.calibration import calibration_curve

from tests.build import one_label
from textlogit.evaluation.evaluate import calibration_bins, top_label
from textlogit.inference.head import OneLabelHead
from textlogit.training import mixing
from textlogit.training.calibration import fit_temperature
from textlogit.training.metrics import accuracy, confusion_matrix, interval, macro_f1, standard_error


def draw(rows, outputs, temperature=1.0, seed=0):
    """Return scores, and labels whose true probabilities those scores give at this temperature."""
    random = np.random.default_rng(seed)
    scores = random.normal(0, 2, (rows, outputs))
    y = (all_logits(scores) + random.gumbel(size=(rows, max(outputs, 2)))).argmax(axis=1)
    return (scores * temperature).astype(np.float32), y


def all_logits(scores):
    return np.hstack([0 * scores, scores]).astype(float) if scores.shape[1] == 1 else scores.astype(float)


def head_for(scores, temperature=1.0):
    return OneLabelHead(np.arange(max(scores.shape[1], 2)), temperature)


def probabilities(scores, temperature):
    return head_for(scores, temperature).probabilities(scores)


def calibrate(scores, y):
    return fit_temperature(scores, one_label(y, max(scores.shape[1], 2)))


def test_probabilities_are_the_sigmoid_or_the_softmax():
    scores = np.float32([[-1e4, 0, 1e4], [1, 2, 3], [0, 0, 0]])
    np.testing.assert_allclose(probabilities(scores, 2), softmax(scores.astype(float) / 2, axis=1))
    np.testing.assert_allclose(probabilities(scores[:, :1], 2)[:, 1], expit(scores[:, 0].astype(float) / 2))


@pytest.mark.parametrize("temperature", [1e-4, 1, 300])
@pytest.mark.parametrize("outputs", [1, 3, 40])
def test_calibration_finds_the_temperature_of_least_loss(outputs, temperature):
    scores, y = draw(2000, outputs, temperature)
    logits, doubt = all_logits(scores), 2 / (len(y) + 2)
    targets = (1 - doubt) * np.eye(logits.shape[1])[y] + doubt / logits.shape[1]
    best = minimize_scalar(lambda t: -(targets * log_softmax(logits / temperature / t, axis=1)).sum(), bounds=(0.2, 5))
    found, loss = calibrate(scores, y)
    assert found == pytest.approx(best.x * temperature, rel=1e-3)
    assert found == pytest.approx(temperature, rel=0.15)
    assert loss == pytest.approx(peer.log_loss(y, softmax(logits / found, axis=1)))
    assert head_for(scores, found).log_losses(scores, one_label(y)).mean() == pytest.approx(loss)


def test_few_rows_that_are_all_right_give_platts_target():
    scores, y = np.float32([[3], [-3], [3], [-3]]), np.array([1, 0, 1, 0])
    assert probabilities(scores, calibrate(scores, y)[0]).max() == pytest.approx((4 + 1) / (4 + 2), abs=1e-3)


@pytest.mark.parametrize("scores", [[[0], [0]], [[5], [-5]]])
def test_useless_scores_give_even_chances(scores):
    temperature, _ = calibrate(np.float32(scores), np.array([0, 1]))
    assert temperature > 0
    np.testing.assert_allclose(probabilities(np.float32(scores), temperature), 0.5, atol=0.03)


def test_calibration_bins_match_scikit_learns_curve():
    scores, y = draw(1000, 4, temperature=3)
    chances = softmax(scores.astype(float), axis=1)
    right, confidence = calibration_curve(
        chances.argmax(axis=1) == y, chances.max(axis=1), n_bins=10, strategy="quantile"
    )
    np.testing.assert_allclose(calibration_bins(*top_label(chances, one_label(y))), [[100] * 10, confidence, right])


def test_mixing_is_the_ridge_softmax_regression():
    true, y = draw(1500, 4)
    scores = true @ (np.eye(4) + np.eye(4, k=1)) + [3, 0, 0, 0]
    logits = (scores - scores.mean(axis=1, keepdims=True)) / 2

    def mixed(w):
        return log_softmax(logits + logits @ w.reshape(5, 4)[:-1] + w[-4:], axis=1)

    best = minimize(lambda w: -mixed(w)[np.arange(len(y)), y].sum() + mixing._RIDGE / 2 * w @ w, np.zeros(20))
    found = mixing.fit_mixing(scores, one_label(y), 2, "accuracy")
    np.testing.assert_allclose(
        softmax((scores @ found.matrix + found.bias) / 2, axis=1), np.exp(mixed(best.x)), atol=0.01
    )


@pytest.mark.parametrize("outputs", [1, 4, mixing.MOST_CLASSES + 1])
def test_scores_that_are_already_right_are_not_mixed(outputs):
    scores, y = draw(1000, outputs)
    assert mixing.fit_mixing(scores, one_label(y), 1, "accuracy") is None


def test_metrics_match_scikit_learn():
    y, predicted = np.array([0, 0, 0, 1, 1, 3, 3, 5]), np.array([0, 0, 1, 1, 4, 3, 0, 0])
    both = one_label(y, 6), one_label(predicted, 6)
    assert accuracy(*both).value == peer.accuracy_score(y, predicted)
    assert macro_f1(*both).value == pytest.approx(peer.f1_score(y, predicted, average="macro"))
    expected = peer.confusion_matrix(y, predicted, labels=range(6))
    np.testing.assert_array_equal(confusion_matrix(*both), expected)


@pytest.mark.parametrize(("right", "rows"), [(0, 7), (1, 1), (3, 10), (412, 500), (20, 20)])
def test_the_interval_of_accuracy_is_wilsons(right, rows):
    expected = binomtest(right, rows).proportion_ci(method="wilson")
    found = interval(accuracy(one_label(np.ones(rows), 2), one_label(np.arange(rows) < right, 2)))
    assert found == pytest.approx(tuple(expected), abs=1e-9)


def test_copies_within_a_group_add_no_certainty():
    scores, y = draw(200, 3)
    predicted, groups = head_for(scores).decide(scores), np.repeat(np.arange(200), 5)
    copied = accuracy(one_label(y[groups]), predicted.take(groups))
    assert standard_error(copied.influence, 2 * groups) == pytest.approx(sem(y == predicted.y))
    assert interval(copied, groups) == pytest.approx(interval(accuracy(one_label(y), predicted)), abs=1e-3)


def test_the_error_of_macro_f1_matches_the_bootstrap():
    scores, y = draw(1500, 5)
    truth, predicted = one_label(y), head_for(scores).decide(scores + np.float32([2, 1, 0, 0, -2]))
    samples = np.random.default_rng(0).integers(len(y), size=(2000, len(y)))
    spread = np.std([macro_f1(truth.take(rows), predicted.take(rows)).value for rows in samples])
    assert standard_error(macro_f1(truth, predicted).influence) == pytest.approx(spread, rel=0.05)
