"""The peers with several labels a row: choose a setting and one threshold by micro F1 on validation, then refit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy import ndarray
from sklearn.metrics import f1_score, precision_recall_curve
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC

from benchmarks.peers import Parts, spaced, tfidf_union, train_fasttext

Scorer = Callable[[Any], ndarray]  # From rows to their rows × labels scores
Truths = Sequence[ndarray]  # For train, validation and test, a rows × labels matrix of booleans
_NEVER = -1e9  # The score of a label that no training row has


@dataclass(frozen=True)
class Tagger:
    scores: Scorer  # Of texts
    threshold: float

    def measures(self, texts: list[str], truth: ndarray) -> list[float]:
        """Return micro F1, macro F1 over the labels that these rows have, and precision at 1."""
        scores = self.scores(texts)
        f1 = partial(f1_score, truth, scores >= self.threshold, zero_division=0)
        macro = f1(average="macro", labels=np.flatnonzero(truth.any(axis=0)))
        return [f1(average="micro"), macro, truth[np.arange(len(truth)), scores.argmax(axis=1)].mean()]


def tuned_scikit_learn(texts: Parts, truths: Truths) -> Tagger:
    union = tfidf_union()
    train, validation = union.fit_transform(texts[0]), union.transform(texts[1])
    c, threshold = _choose([0.1, 0.3, 1], lambda c: _svms(train, truths[0], c)(validation), truths[1])
    scorer = _svms(union.fit_transform(texts[0] + texts[1]), np.vstack(truths[:2]), c)
    return Tagger(lambda new: scorer(union.transform(new)), threshold)


def tuned_fasttext(texts: Parts, truths: Truths) -> Tagger:
    train, validation = spaced(texts[0]), spaced(texts[1])
    epochs, threshold = _choose([5, 25, 75], lambda epochs: _fasttext(train, truths[0], epochs)(validation), truths[1])
    scorer = _fasttext(train + validation, np.vstack(truths[:2]), epochs)
    return Tagger(lambda new: scorer(spaced(new)), threshold)


def _choose(settings: Sequence[Any], scores_with: Callable[[Any], ndarray], truth: ndarray) -> tuple[Any, float]:
    """Return the setting and the threshold that give the best micro F1."""
    trials = []
    for setting in settings:
        precision, recall, thresholds = precision_recall_curve(truth.ravel(), scores_with(setting).ravel())
        f1 = (2 * precision * recall / np.maximum(precision + recall, 1e-12))[:-1]  # The last point has no threshold.
        trials.append((f1.max(), setting, float(thresholds[f1.argmax()])))
    return max(trials)[1:]


def _svms(matrix: Any, truth: ndarray, c: float) -> Scorer:
    is_taught = truth.any(axis=0)
    model = OneVsRestClassifier(LinearSVC(C=c), n_jobs=-1).fit(matrix, truth[:, is_taught])

    def scorer(rows: Any) -> ndarray:
        scores = np.full((rows.shape[0], truth.shape[1]), _NEVER)
        scores[:, is_taught] = model.decision_function(rows)
        return scores

    return scorer


def _fasttext(lines: list[str], truth: ndarray, epochs: int) -> Scorer:
    model = train_fasttext(lines, map(np.flatnonzero, truth), loss="ova", dim=50, lr=0.5, epoch=epochs)
    numbers = {label: int(label.removeprefix("__label__")) for label in model.labels}

    def scorer(rows: list[str]) -> ndarray:
        scores = np.full((len(rows), truth.shape[1]), _NEVER)
        for own, labels, chances in zip(scores, *model.predict(rows, k=-1), strict=True):
            own[[numbers[label] for label in labels]] = chances
        return scores

    return scorer
