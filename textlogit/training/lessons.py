"""Labels for the rows of a pool, from a model of the labelled rows: their n-grams and, with a teacher, their vectors.

Cross-validation among those rows alone decides how much each of the two counts.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit import limits
from textlogit.arithmetic import ceil_div, evenly_spaced
from textlogit.data.outputs import Outputs
from textlogit.data.targets import Targets
from textlogit.inference.head import Head, OneLabelHead, log_softmax
from textlogit.inference.scorer import Scorer
from textlogit.parallel.threads import thread_map
from textlogit.teaching.kernel_ridge import KernelRidge
from textlogit.text.dataset import Dataset
from textlogit.text.pool import Knowledge, Pool
from textlogit.training.folds import FOLDS
from textlogit.training.heads import rough_head
from textlogit.training.scorers import score_rows

_ROWS_TO_JUDGE = 3_000  # No further folds are trained once so many rows have been scored.
_RIDGES = (0.3, 1.2)
_SHARES = (0.0, 0.2, 0.35, 0.5, 0.65, 0.8, 1.0)
# A few rows cannot tell the shares apart. Leaving the usual one must earn this × the distance² in log-likelihood.
_USUAL_SHARE, _FIRMNESS = 0.65, 10.0
_SCORES_AT_ONCE = 2**22
_SURENESS_POWER = 0.75  # Of the gap between a row's two best classes
_PRIOR_ROWS, _MOST_ERRORS, _BALANCING_ROUNDS = 5, 3.0, 30


class Lesson(NamedTuple):
    targets: Targets  # Of the rows that were asked for
    sureness: ndarray  # For each, how much it should count. The mean is about 1.
    teacher_share: float  # From 0, where only the n-grams spoke, to 1


@dataclass(frozen=True)
class _VectorModel:
    """Its scores are on the scale of the n-grams' scores."""

    ridge: KernelRidge
    factors: ndarray
    scale: float
    offset: float

    def scores(self, vectors: ndarray) -> ndarray:
        return self.ridge.scores(vectors, self.factors) * np.float32(self.scale) + np.float32(self.offset)


def lesson_for(
    dataset: Dataset, rows: ndarray, places: ndarray, train: Callable[[ndarray], Scorer], seed: int
) -> Lesson | None:
    """Label these places of the pool from these labelled rows. Return None if they are too few for folds."""
    pool, training = dataset.pool, dataset.taught_targets(rows)
    assert pool
    fold_of = np.full(len(dataset), -1)
    fold_of[rows] = dataset.dealt(rows, FOLDS, seed)
    most = limits.MAX_TEACHER_SCORES // len(training.classes)
    known = np.intersect1d(rows, pool.knowledge.rows) if pool.knowledge else evenly_spaced(rows, at_most=most)
    numbers = np.unique(fold_of[known])
    if len(numbers) < 2 or not len(training.labels):
        return None
    folds = [known[fold_of[known] == number] for number in numbers[: ceil_div(_ROWS_TO_JUDGE * FOLDS, len(known))]]
    *others, ngrams = thread_map(train, [*(rows[fold_of[rows] != fold_of[fold[0]]] for fold in folds), rows])
    judged = np.vstack([score_rows(scorer, dataset, fold) for scorer, fold in zip(others, folds, strict=True)])
    truth, share, vectors = dataset.taught_targets(np.concatenate(folds)), 0.0, None
    if pool.knowledge:
        vectors, share, judged = _best_blend(dataset, pool.knowledge, known, folds, judged, truth)

    def scores_of(some: ndarray) -> ndarray:
        scores = ngrams.scores_of(pool.tokenized.take(some))
        if share and vectors and pool.knowledge:
            return (1 - share) * scores + share * vectors.scores(pool.knowledge.of_pool[some])
        return scores

    return Lesson(*_answers(rough_head(judged, truth)[0], scores_of, pool, places, training), share)


def _best_blend(
    dataset: Dataset, knowledge: Knowledge, known: ndarray, folds: list[ndarray], of_ngrams: ndarray, truth: Targets
) -> tuple[_VectorModel, float, ndarray]:
    """Return the model of the `known` rows' vectors, its best share, and the blend's scores on the folds."""
    outputs, weights = truth.outputs, np.ones(len(dataset))
    if (given := dataset.weights_of(known)) is not None:
        weights[known] = given

    def rows_as_data(rows: ndarray) -> tuple[ndarray, ndarray, ndarray]:
        vectors = knowledge.of_rows[np.searchsorted(knowledge.rows, rows)]
        return vectors, _wanted_scores(dataset.taught_targets(rows)), weights[rows]

    names = Targets(truth.classes, knowledge.named_classes, None if truth.exclusive else _one_each(knowledge))
    of_names = knowledge.of_names, _wanted_scores(names), np.ones(len(names))
    everything = [np.concatenate(pair) for pair in zip(rows_as_data(known), of_names, strict=True)]
    ridge = KernelRidge.around(everything[0])
    total, by_ridge = ridge.sums(*everything), {strength: list[ndarray]() for strength in _RIDGES}
    for data in map(rows_as_data, folds):
        without = total.plus(ridge.sums(*data), -1)
        for strength, scores in by_ridge.items():
            scores.append(ridge.scores(data[0], ridge.solve(without, strength)))
    of_vectors = {strength: np.vstack(scores) for strength, scores in by_ridge.items()}
    scalings = {strength: _scaling(scores, of_ngrams, outputs) for strength, scores in of_vectors.items()}

    def blend(strength: float, share: float) -> ndarray:
        scale, offset = scalings[strength]
        return (1 - share) * of_ngrams + share * (of_vectors[strength] * scale + offset)

    def cost(choice: tuple[float, float]) -> float:
        return rough_head(blend(*choice), truth)[1] * len(truth) + _FIRMNESS * (choice[1] - _USUAL_SHARE) ** 2

    strength, share = min(product(_RIDGES, _SHARES), key=cost)
    return _VectorModel(ridge, ridge.solve(total, strength), *scalings[strength]), share, blend(strength, share)


def _one_each(knowledge: Knowledge) -> ndarray:
    return np.arange(len(knowledge.named_classes) + 1)


def _wanted_scores(targets: Targets) -> ndarray:
    has_label = targets.indicator().astype(np.float32)
    return has_label[:, 1:] - has_label[:, :1] if targets.outputs.is_shared else has_label


def _scaling(scores: ndarray, like: ndarray, outputs: Outputs) -> tuple[float, float]:
    """Return the factor and the offset that give the scores the spread of the others and, for tags, their mean."""

    def spread(own: ndarray) -> float:
        if not outputs.exclusive:
            return float(own.std())
        return float(np.sqrt(outputs.per_class(own).var(axis=1).mean()))

    scale = (spread(like) or 1.0) / (spread(scores) or 1.0)
    return scale, 0.0 if outputs.exclusive else float(like.mean() - scale * scores.mean())


def _answers(
    head: Head, scores_of: Callable[[ndarray], ndarray], pool: Pool, places: ndarray, training: Targets
) -> tuple[Targets, ndarray]:
    """Return the labels of these places, and how sure each is."""
    at_once = max(_SCORES_AT_ONCE // len(training.classes), 1)
    pieces = np.array_split(places, max(ceil_div(len(places), at_once), 1))
    if not isinstance(head, OneLabelHead):
        return Targets.join([head.decide(scores_of(piece)) for piece in pieces]), np.ones(len(places))

    def logits_of(some: ndarray) -> ndarray:
        return head.outputs.per_class(scores_of(some)) / head.temperature

    real = evenly_spaced(places[places < pool.unlabelled], at_most=at_once // 8 + 1)
    offsets = _balancing(logits_of(real), training.rows_per_class()) if len(real) >= len(training) / 2 else 0
    labels, margins = [], []
    for piece in pieces:
        chances = np.exp(log_softmax(logits_of(piece) + offsets))
        labels.append(chances.argmax(axis=1).astype(np.int32))
        margins.append(np.diff(np.partition(chances, -2, axis=1)[:, -2:])[:, 0])
    sureness = (np.concatenate(margins) + 1e-6) ** _SURENESS_POWER
    typical = np.sqrt(np.square(sureness).mean()) if len(places) else 1
    return Targets(training.classes, np.concatenate(labels)), sureness / typical


def _balancing(logits: ndarray, counts: ndarray) -> ndarray:
    """Return offsets that bring the classes' mean probabilities on unlabelled rows to their smoothed labelled shares.

    A class that by chance has few labelled rows would otherwise be taught to be rarer still. No offset is more than a
    few standard errors of the count's logarithm, so unlabelled rows whose classes truly have other shares keep them.
    """
    wanted, most = (counts + _PRIOR_ROWS) / (counts + _PRIOR_ROWS).sum(), _MOST_ERRORS / np.sqrt(counts + 1)
    offsets = np.zeros(len(counts))
    for _ in range(_BALANCING_ROUNDS):
        found = np.exp(log_softmax(logits + offsets)).mean(axis=0)
        offsets = np.clip(offsets + np.log(wanted / np.maximum(found, 1e-30)), -most, most)
    return offsets
