"""Plain NumPy versions of the losses and the updates.

A loss takes rows × outputs scores, targets of that shape, and whether each row has exactly one label.
"""

import numpy as np
from scipy.special import expit, log_softmax


def targets_of(y, classes):
    return np.eye(classes)[y][:, 1:] if classes == 2 else np.eye(classes)[y]


def cross_entropy(scores, targets, exclusive):
    if scores.shape[1] == 1 or not exclusive:
        return np.logaddexp(0, (1 - 2 * targets) * scores).sum(axis=1), expit(scores) - targets
    log_p = log_softmax(scores, axis=1)
    return -log_p[targets > 0], np.exp(log_p) - targets


def squared_hinge(scores, targets, exclusive):
    signs = 2 * targets - 1
    gap = np.maximum(1 - signs * scores, 0)
    return np.where(gap < 1, gap**2, 2 * gap - 1).sum(axis=1), -signs * np.minimum(2 * gap, 2)


def squared_error(scores, targets, exclusive):
    error = scores - (2 * targets - 1)
    return (error**2).sum(axis=1) / 2, error


LOSSES = {loss.__name__: loss for loss in (cross_entropy, squared_hinge, squared_error)}


def descend(pieces, targets, exclusive, row_weights, order, run, weights, checkpoints, **options):
    """Return the weights after the rows in `order`. The last one is the bias.

    Row i is the sum of the vectors in `pieces[i]`. AdaGrad and Adam take a step for each of them. They also save up
    a feature's L2 steps until a row has that feature, or until a checkpoint.
    """

    def gradient_at(weights, rows):
        scores = pieces[rows].sum(axis=1) @ weights
        return LOSSES[run.loss](scores, targets[rows], exclusive)[1] * row_weights[rows, None]

    return OPTIMIZERS[run.optimizer](pieces, gradient_at, order, run, weights.astype(float), checkpoints, **options)


def gradient_descent(pieces, gradient_at, order, run, weights, checkpoints):
    for batch in order.reshape(-1, run.batch_size):
        weights -= run.learning_rate * pieces[batch].sum(axis=1).T @ gradient_at(weights, batch) / len(batch)
        weights[:-1] /= 1 + run.learning_rate * run.l2
    return weights


def adagrad(pieces, gradient_at, order, run, weights, checkpoints, pattern=True):
    """Only the weights in `pattern` move. A feature's sum of squares still has the gradients of all scores."""
    squares, missed, snapshots = np.ones((len(weights), 1)), np.zeros((len(weights), 1)), []

    def catch_up(features):
        weights[features] /= 1 + (missed * run.learning_rate * run.l2 / np.sqrt(squares))[features]
        missed[features] = 0

    for update, row in enumerate(order, 1):
        catch_up(pieces[row].any(axis=0))
        [gradient] = gradient_at(weights, [row])
        for piece in pieces[row]:
            step = np.outer(piece, gradient)
            squares += (step**2).sum(axis=1, keepdims=True)
            weights -= pattern * run.learning_rate * step / np.sqrt(squares)
        missed[:-1] += 1
        if update in checkpoints:
            catch_up(slice(None))
            snapshots += [weights.copy()] * (update > run.updates / 4)
    return np.mean(snapshots, axis=0)


def adam(pieces, gradient_at, order, run, weights, checkpoints):
    means, squares, missed = np.zeros_like(weights), np.zeros_like(weights), np.zeros((len(weights), 1))

    def step_sizes(updates):
        return run.learning_rate * np.sqrt(1 - 0.999**updates) / (1 - 0.9**updates) / (np.sqrt(squares) + 1e-8)

    def catch_up(features, updates):
        weights[features] /= 1 + (missed * run.l2 * step_sizes(max(updates, 1)))[features]
        missed[features] = 0

    for update, row in enumerate(order, 1):
        catch_up(pieces[row].any(axis=0), update - 1)
        [gradient] = gradient_at(weights, [row])
        for piece in pieces[row]:
            own, step = piece != 0, np.outer(piece, gradient)
            means[own] = (0.9 * means + 0.1 * step)[own]
            squares[own] = (0.999 * squares + 0.001 * step**2)[own]
            weights[own] -= (step_sizes(update) * means)[own]
        missed[:-1] += 1
        if update in checkpoints:
            catch_up(slice(None), update)
    return weights


OPTIMIZERS = dict.fromkeys(["sgd", "minibatch", "batch"], gradient_descent) | {"adagrad": adagrad, "adam": adam}
