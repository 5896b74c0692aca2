"""Letting each class's score borrow from the others'.

Where classes resemble each other, as the steps of a rating do, evidence for one is evidence about its neighbours.
A small softmax regression on the validation scores learns how much. It is linear, so it folds into the weights.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.arithmetic import evenly_spaced
from textlogit.data.targets import Targets
from textlogit.inference.head import OneLabelHead, log_softmax
from textlogit.inference.weights import Weights
from textlogit.training.metrics import METRICS

MOST_CLASSES = 12  # Beyond this, the classes² numbers outgrow a validation set.
_RIDGE, _MOST_ROWS = 10.0, 10_000


class Mixing(NamedTuple):
    """The new scores are scores @ matrix + bias."""

    matrix: ndarray
    bias: ndarray

    def of(self, scores: ndarray) -> ndarray:
        return scores @ self.matrix + self.bias

    def applied_to(self, weights: Weights) -> Weights:
        mixed = Weights.dense(weights.numbers @ self.matrix.astype(np.float32))
        mixed.bias[:] += self.bias
        return mixed


def fit_mixing(scores: ndarray, targets: Targets, temperature: float, metric: str) -> Mixing | None:
    """Return a mixing that gives better scores at this temperature, or None if none is found."""
    classes = scores.shape[1]
    if not 2 < classes <= MOST_CLASSES:
        return None
    rows = evenly_spaced(np.arange(len(scores)), at_most=_MOST_ROWS)
    scores, targets = scores[rows], targets.take(rows)
    centring = np.eye(classes) - 1 / classes
    logits = scores @ centring / temperature
    change, gain = _softmax_regression(np.column_stack([logits, np.ones(len(rows))]), logits, targets.y)
    mixing = Mixing(np.eye(classes) + centring @ change[:-1], temperature * change[-1])
    decide = OneLabelHead(targets.classes).decide
    before, after = (METRICS[metric](targets, decide(own)).value for own in (scores, mixing.of(scores)))
    # Akaike's criterion: each free number must earn one unit of log-likelihood.
    return mixing if gain > classes * (classes - 1) and after > before else None


def _softmax_regression(x: ndarray, offset: ndarray, y: ndarray) -> tuple[ndarray, float]:
    """Minimize the log-loss of offset + x @ w plus a ridge, by Newton's method. Return w and the log-loss saved."""
    rows, classes = np.arange(len(y)), np.arange(offset.shape[1])

    def evaluate(w: ndarray) -> tuple[ndarray, float, float]:
        log_p = log_softmax(offset + x @ w)
        loss = -float(log_p[rows, y].sum())
        return np.exp(log_p), loss, loss + _RIDGE / 2 * float((w * w).sum())

    w = np.zeros((x.shape[1], len(classes)))
    p, first_loss, objective = evaluate(w)
    loss = first_loss
    for _ in range(20):
        gradient = x.T @ (p - (y[:, None] == classes)) + _RIDGE * w
        joint = (x[:, :, None] * p[:, None, :]).reshape(len(y), -1)
        hessian = _RIDGE * np.eye(w.size) - joint.T @ joint
        hessian.reshape(*w.shape, *w.shape)[:, classes, :, classes] += (x.T @ joint).reshape(-1, *w.shape).T
        step = np.linalg.solve(hessian, gradient.ravel()).reshape(w.shape)
        if (step * gradient).sum() < 0.01:
            break
        while (trial := evaluate(w - step))[2] > objective:
            step /= 2
        w, (p, loss, objective) = w - step, trial
    return w, first_loss - loss
