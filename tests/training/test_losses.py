import numpy as np
import pytest

from tests.training import plain
from textlogit.kernels.descent import loss_kernel
from textlogit.kernels.losses import LOSSES


def evaluate(name, scores, label):
    gradient = np.full_like(scores, np.nan)
    return loss_kernel(LOSSES[name])(scores[None], np.int32([label]), gradient), gradient


def examples(outputs, spread):
    random = np.random.default_rng(0)
    return random.normal(0, spread, (40, outputs)), random.integers(max(outputs, 2), size=40)


@pytest.mark.parametrize("outputs", [1, 3, 11])
@pytest.mark.parametrize("name", LOSSES)
def test_gradient_matches_finite_differences(name, outputs):
    step = 1e-6
    for scores, label in zip(*examples(outputs, 2), strict=True):
        up, down = ([evaluate(name, scores + h, label)[0] for h in np.eye(outputs) * side] for side in (step, -step))
        np.testing.assert_allclose(evaluate(name, scores, label)[1], np.subtract(up, down) / (2 * step), atol=1e-6)


@pytest.mark.parametrize("spread", [0, 2, 1e4])
@pytest.mark.parametrize("outputs", [1, 3, 11])
@pytest.mark.parametrize("name", plain.LOSSES)
def test_value_and_gradient_match_numpy(name, outputs, spread):
    scores, y = examples(outputs, spread)
    scores = scores.astype(np.float32)
    values, gradients = zip(*(evaluate(name, row, label) for row, label in zip(scores, y, strict=True)), strict=True)
    expected = plain.LOSSES[name](scores.astype(float), y)
    np.testing.assert_allclose(values, expected[0], rtol=1e-5, atol=1e-6)
    np.testing.assert_allclose(gradients, expected[1], rtol=1e-5, atol=1e-6)
