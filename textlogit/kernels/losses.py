"""The losses. To add one, write one more function under `@loss`.

A loss takes one row's raw scores and its class, writes its gradient in those scores, and returns its value.
With two classes there is one score, which is positive for the second class.
"""

import math

import numpy as np
from numpy import ndarray

from textlogit.kernels.compiler import Kernel, inner

LOSSES: dict[str, Kernel] = {}
ZERO, ONE, TWO = np.float32(0), np.float32(1), np.float32(2)  # Plain numbers would widen the sums to float64.


def loss(function: Kernel) -> Kernel:
    LOSSES[function.__name__] = inner(function)
    return LOSSES[function.__name__]


@inner
def target(scores: ndarray, label: int, k: int) -> np.float32:
    """Return 1 if score k belongs to the row's class, and otherwise -1."""
    return ONE if k == (label - 1 if len(scores) == 1 else label) else -ONE


@inner
def _exp(x: np.float32) -> np.float32:
    """Return exp(x) for x ≤ 0, cut to 0 before its square would be a denormal number, which is slow."""
    return ZERO if x < -40 else np.exp(x)


@loss
def cross_entropy(scores: ndarray, label: int, gradient: ndarray) -> float:
    """-log p(label), where p is the sigmoid of one score or the softmax of several."""
    if len(scores) == 1:
        sign = target(scores, label, 0)
        margin = sign * scores[0]
        odds = _exp(-abs(margin))
        gradient[0] = -sign * (odds if margin > 0 else ONE) / (ONE + odds)
        return math.log(1.0 + odds) - min(float(margin), 0.0)
    top, total = scores[0], ZERO
    for k in range(len(scores)):
        top = max(top, scores[k])
    for k in range(len(scores)):
        gradient[k] = _exp(scores[k] - top)
        total += gradient[k]
    for k in range(len(scores)):
        gradient[k] = gradient[k] / total - (ONE if k == label else ZERO)
    return math.log(total) + top - scores[label]


@loss
def squared_hinge(scores: ndarray, label: int, gradient: ndarray) -> float:
    """One against the rest: max(0, 1 - margin)², continued as a straight line where its slope reaches 2."""
    value = 0.0
    for k in range(len(scores)):
        sign = target(scores, label, k)
        gap = max(ONE - sign * scores[k], ZERO)
        capped = min(gap, ONE)
        gradient[k] = -TWO * sign * capped
        value += capped * (TWO * gap - capped)
    return value


@loss
def squared_error(scores: ndarray, label: int, gradient: ndarray) -> float:
    """One against the rest: half the squared distance from 1 for the row's class, and from -1 for the others."""
    value = 0.0
    for k in range(len(scores)):
        gradient[k] = scores[k] - target(scores, label, k)
        value += gradient[k] * gradient[k] / TWO
    return value
