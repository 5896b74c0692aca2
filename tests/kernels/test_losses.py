import numpy as np
import pytest

from tests.training import plain
from textlogit.kernels.descent import loss_kernel
from textlogit.kernels.losses import LOSSES, loss_for

pytestmark = [pytest.mark.parametrize("exclusive", [True, False]), pytest.mark.parametrize("outputs", [1, 3, 11])]


def evaluate(name, scores, target, exclusive):
    gradient, labels = np.full_like(scores, np.nan), np.flatnonzero(target).astype(np.int32)
    mean_loss, has_label = loss_kernel(loss_for(name, len(scores), exclusive)), np.zeros(len(scores), np.float32)
    return mean_loss(scores[None], np.array([0, len(labels)]), labels, has_label, gradient), gradient


def examples(outputs, spread, exclusive):
    random, classes = np.random.default_rng(0), max(outputs, 2)
    scores = random.normal(0, spread, (40, outputs))
    if exclusive:
        return scores, plain.targets_of(random.integers(classes, size=40), classes)
    return scores, random.integers(2, size=scores.shape)


@pytest.mark.parametrize("name", LOSSES)
def test_gradient_matches_finite_differences(name, outputs, exclusive):
    step = 1e-6
    for scores, target in zip(*examples(outputs, 2, exclusive), strict=True):
        up = [evaluate(name, scores + h, target, exclusive)[0] for h in np.eye(outputs) * step]
        down = [evaluate(name, scores - h, target, exclusive)[0] for h in np.eye(outputs) * step]
        gradient = evaluate(name, scores, target, exclusive)[1]
        np.testing.assert_allclose(gradient, np.subtract(up, down) / (2 * step), atol=1e-6)


@pytest.mark.parametrize("spread", [0, 2, 1e4])
@pytest.mark.parametrize("name", plain.LOSSES)
def test_value_and_gradient_match_numpy(name, outputs, spread, exclusive):
    scores, targets = examples(outputs, spread, exclusive)
    scores = scores.astype(np.float32)
    found = [evaluate(name, row, target, exclusive) for row, target in zip(scores, targets, strict=True)]
    values, gradients = plain.LOSSES[name](scores.astype(float), targets, exclusive)
    np.testing.assert_allclose([value for value, _ in found], values, rtol=1e-5, atol=1e-6)
    np.testing.assert_allclose([gradient for _, gradient in found], gradients, rtol=1e-5, atol=1e-6)
