"""Plain NumPy versions of the losses and the updates. A loss takes rows × outputs scores and the rows' classes."""

import numpy as np
from scipy.special import expit, log_softmax


def signs(scores, y):
    return 2.0 * y[:, None] - 1 if scores.shape[1] == 1 else 2 * np.eye(scores.shape[1])[y] - 1


def cross_entropy(scores, y):
    t = signs(scores, y)
    if scores.shape[1] == 1:
        return np.logaddexp(0, -t * scores)[:, 0], expit(scores) - (t > 0)
    log_p = log_softmax(scores, axis=1)
    return -log_p[t > 0], np.exp(log_p) - (t > 0)


def squared_hinge(scores, y):
    t = signs(scores, y)
    gap = np.maximum(1 - t * scores, 0)
    return np.where(gap < 1, gap**2, 2 * gap - 1).sum(axis=1), -t * np.minimum(2 * gap, 2)


def squared_error(scores, y):
    error = scores - signs(scores, y)
    return (error**2).sum(axis=1) / 2, error


LOSSES = {loss.__name__: loss for loss in (cross_entropy, squared_hinge, squared_error)}


def descend(pieces, y, order, run, weights, class_weights, checkpoints):
    """Return the weights after these rows; for AdaGrad, their mean at the late checkpoints. The last one is the bias.

    Row i is the sum of the vectors in `pieces[i]`. Only AdaGrad can tell: it takes a step for each of them.
    It also saves up a feature's L2 steps until a row has that feature, or until a checkpoint.
    """
    weights, squares, snapshots = weights.astype(float), np.ones((len(weights), 1)), []
    missed = np.zeros_like(squares)

    def catch_up(features):
        weights[features] /= 1 + (missed * run.learning_rate * run.l2 / np.sqrt(squares))[features]
        missed[features] = 0

    for update, batch in enumerate(order.reshape(-1, run.batch_size), 1):
        x = np.array([pieces[row].sum(axis=0) for row in batch])
        catch_up(x[0] != 0)
        gradient = LOSSES[run.loss](x @ weights, y[batch])[1] * class_weights[y[batch], None]
        if run.optimizer == "adagrad":
            for piece in pieces[batch[0]]:
                step = np.outer(piece, gradient[0])
                squares += (step**2).sum(axis=1, keepdims=True)
                weights -= run.learning_rate * step / np.sqrt(squares)
            missed[:-1] += 1
            if update in checkpoints:
                catch_up(slice(None))
                snapshots += [weights.copy()] * (update > run.updates / 4)
        else:
            weights -= run.learning_rate * x.T @ gradient / len(batch)
            weights[:-1] /= 1 + run.learning_rate * run.l2
    return np.mean(snapshots, axis=0) if snapshots else weights
