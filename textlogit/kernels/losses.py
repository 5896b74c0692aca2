"""The losses. To add one, write one more function under `@loss`.

A loss takes one row's raw scores and a target of the same length, which is 1 where the row has that score's label and
0 elsewhere. It writes its gradient in those scores, and returns its value. It judges each score on its own, so it
serves any number of labels a row, and the one score of two classes, which stands for the second class.

A loss may also have a form under `@coupled_form_of`, in which the scores compete. That form is used where each row has
exactly one label, and there are several scores.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy import ndarray

from textlogit.kernels.compiler import Kernel, inner

LOSSES: dict[str, Kernel] = {}
COUPLED_FORMS: dict[str, Kernel] = {}
ZERO, ONE, TWO = np.float32(0), np.float32(1), np.float32(2)  # Plain numbers would widen the sums to float64.


def loss(function: Kernel) -> Kernel:
    LOSSES[function.__name__] = inner(function)
    return LOSSES[function.__name__]


def coupled_form_of(independent: Kernel) -> Callable[[Kernel], Kernel]:
    def register(function: Kernel) -> Kernel:
        COUPLED_FORMS[independent.__name__] = inner(function)
        return COUPLED_FORMS[independent.__name__]

    return register


def loss_for(name: str, outputs: int, exclusive: bool) -> Kernel:
    """Return the form of a loss that suits this many scores. `exclusive` means that each row has exactly one label."""
    return COUPLED_FORMS.get(name, LOSSES[name]) if exclusive and outputs > 1 else LOSSES[name]


@inner
def sign_of(target: np.float32) -> np.float32:
    """Return 1 for a target of 1, and -1 for a target of 0. A score times this sign is its margin."""
    return TWO * target - ONE


@inner
def _exp(x: np.float32) -> np.float32:
    """Return exp(x) for x ≤ 0, cut to 0 before its square would be a denormal number, which is slow."""
    return ZERO if x < -40 else np.exp(x)


@loss
def cross_entropy(scores: ndarray, target: ndarray, gradient: ndarray) -> float:
    """One against the rest: -log sigmoid(margin)."""
    value = 0.0
    for k in range(len(scores)):
        sign = sign_of(target[k])
        margin = sign * scores[k]
        odds = _exp(-abs(margin))  # Of the less likely answer, so that nothing overflows
        gradient[k] = -sign * (odds if margin > 0 else ONE) / (ONE + odds)
        value += math.log(1.0 + odds) - min(float(margin), 0.0)
    return value


@coupled_form_of(cross_entropy)
def softmax_cross_entropy(scores: ndarray, target: ndarray, gradient: ndarray) -> float:
    """-log softmax(scores) at the row's label."""
    top, total, own_score = scores[0], ZERO, ZERO
    for k in range(len(scores)):
        top = max(top, scores[k])
    for k in range(len(scores)):
        gradient[k] = _exp(scores[k] - top)
        total += gradient[k]
        own_score += target[k] * scores[k]
    for k in range(len(scores)):
        gradient[k] = gradient[k] / total - target[k]
    return math.log(total) + top - own_score


@loss
def squared_hinge(scores: ndarray, target: ndarray, gradient: ndarray) -> float:
    """One against the rest: max(0, 1 - margin)², continued as a straight line where its slope reaches 2."""
    value = 0.0
    for k in range(len(scores)):
        sign = sign_of(target[k])
        gap = max(ONE - sign * scores[k], ZERO)
        capped = min(gap, ONE)
        gradient[k] = -TWO * sign * capped
        value += capped * (TWO * gap - capped)
    return value


@loss
def squared_error(scores: ndarray, target: ndarray, gradient: ndarray) -> float:
    """One against the rest: half the squared distance from 1 for the row's labels, and from -1 for the others."""
    value = 0.0
    for k in range(len(scores)):
        gradient[k] = scores[k] - sign_of(target[k])
        value += gradient[k] * gradient[k] / TWO
    return value
