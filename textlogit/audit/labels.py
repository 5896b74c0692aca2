"""Labels that a model which never saw their row disagrees with.

A rare or hard class gets a low probability even where it is right. So a label is judged against its usual
probability: the mean over the rows that have it.
"""

from itertools import chain, zip_longest

import numpy as np
from numpy import ndarray

from textlogit.audit.folds import Opinions, held_out_opinions
from textlogit.audit.label_sets import labels_in_words
from textlogit.audit.results import MISSING_TAG, WRONG_TAG, Suspect
from textlogit.data.targets import Targets
from textlogit.settings.params import Params
from textlogit.text.dataset import Dataset
from textlogit.training.runs import Run

ODDS, _SURE = 10, 0.8
_MOST_SUSPECTS = 1_000
_OF_USUAL = 0.5  # A suspect's label has less than this share of its usual probability.
_TAG_OF_USUAL, _SURE_TAG_OF_USUAL = 0.05, 0.005  # A tag has no rival to speak against it, so it must fall further.

Suspects = tuple[tuple[Suspect, ...], int]  # The likeliest first, and in how many rows the model is sure


def find_suspects(dataset: Dataset, params: Params, rows: ndarray, winner: Run | None = None) -> Suspects:
    """`rows` holds the number to give for each of the dataset's rows."""
    opinions = held_out_opinions(dataset, params, winner)
    return (_wrong_labels if dataset.targets.exclusive else _wrong_and_missing_tags)(dataset, opinions, rows)


def _usual(targets: Targets, own: ndarray) -> ndarray:
    """Return the usual probability of each entry of `Targets.labels`."""
    judged, classes = ~np.isnan(own), len(targets.classes)
    sums, sizes = (np.bincount(targets.labels[judged], weights, classes) for weights in (own[judged], None))
    return np.maximum(sums / np.maximum(sizes, 1), 1e-30)[targets.labels]


def _first(is_doubted: ndarray, order: ndarray) -> ndarray:
    doubted = np.flatnonzero(is_doubted)
    return doubted[np.argsort(order[doubted], kind="stable")[:_MOST_SUSPECTS]]


def _wrong_labels(dataset: Dataset, opinions: Opinions, rows: ndarray) -> Suspects:
    """The least probable labels come first: with many classes, that finds more wrong ones than the margin does."""
    targets, (own, rival, confidence) = dataset.targets, opinions
    of_usual, sizes = own / _usual(targets, own), targets.rows_per_class()
    # The text itself must speak for the other class, which a large one would otherwise win by its size alone.
    is_beaten = (confidence > own) & (confidence * sizes[targets.y] > own * sizes[rival])
    is_doubted = is_beaten & (of_usual < _OF_USUAL)
    first, names = _first(is_doubted, of_usual), list(map(str, targets.classes))
    suspects = tuple(
        Suspect(int(rows[at]), text, names[targets.y[at]], names[rival[at]], *_rounded(confidence[at], own[at]))
        for at, text in zip(first, dataset.texts.take(first).to_list(), strict=True)
    )
    return suspects, int(np.count_nonzero(is_doubted & (confidence > np.maximum(ODDS * own, _SURE))))


def _wrong_and_missing_tags(dataset: Dataset, opinions: Opinions, rows: ndarray) -> Suspects:
    """The two kinds have no common scale, so they take turns, each from its likeliest."""
    targets, (own, rival, confidence) = dataset.targets, opinions
    usual, row_of = _usual(targets, own), targets.rows_of_labels()
    of_usual = own / usual

    def suspect(row: int, problem: str, tag: int, probability: float) -> Suspect:
        given = targets.take(np.array([row])).labels.tolist()
        mended = [*given, tag] if problem == MISSING_TAG else [label for label in given if label != tag]
        label, suggested = (labels_in_words(dataset, targets.classes[labels]) for labels in (given, mended))
        [text], chances = dataset.texts.take(np.array([row])).to_list(), _rounded(probability, 1 - probability)
        return Suspect(int(rows[row]), text, label, suggested, *chances, problem, str(targets.classes[tag]))

    missing = (suspect(at, MISSING_TAG, rival[at], confidence[at]) for at in _first(confidence > 0.5, -confidence))
    wrong = (
        suspect(row_of[at], WRONG_TAG, targets.labels[at], 1 - own[at])
        for at in _first(of_usual < _TAG_OF_USUAL, of_usual)
    )
    in_turn = tuple(filter(None, chain.from_iterable(zip_longest(missing, wrong))))
    is_sure = confidence > ODDS * (1 - confidence)
    is_sure[row_of[of_usual < _SURE_TAG_OF_USUAL]] = True
    return in_turn[:_MOST_SUSPECTS], int(is_sure.sum())


def _rounded(confidence: float, label_probability: float) -> tuple[float, float]:
    return round(float(confidence), 4), round(float(label_probability), 4)
