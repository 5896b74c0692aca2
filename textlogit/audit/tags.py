"""Missing and wrong tags, where a row may have several labels.

Tagging is patchy, so the model's probability alone puts many sound rows first. The rest of the row sharpens the
order: whether its number of tags is usual, and whether its other tags explain the text and go with the doubted one.
"""

from itertools import chain, zip_longest

import numpy as np
from numpy import ndarray

from textlogit.arrays.csr import Csr
from textlogit.arrays.ragged import row_numbers
from textlogit.audit.folds import Opinions
from textlogit.audit.label_sets import labels_in_words
from textlogit.audit.results import MISSING_TAG, MOST_SUSPECTS, WRONG_TAG, Suspect, rounded
from textlogit.data.targets import Targets
from textlogit.text.dataset import Dataset

_OF_USUAL = 0.05  # A wrong tag has less than this share of its usual probability.
_SURE_OF_MISSING = 0.95
_SURE_OF_USUAL, _RELIABLE = 0.01, 0.7  # The model is sure of a wrong tag only if it usually finds that tag.
_LEAST_EXPLAINED, _LEAST_COMPANY = 0.05, 0.003  # So that neither sign can outweigh all others by being zero


def tag_suspects(dataset: Dataset, opinions: Opinions, rows: ndarray) -> tuple[tuple[Suspect, ...], int]:
    """The two kinds have no common scale, so they take turns, each from its likeliest."""
    targets, (own, rival, confidence) = dataset.targets, opinions
    usual, row_of = opinions.usual(targets), targets.rows_of_labels()

    def suspect(row: int, problem: str, tag: int, chance: float) -> Suspect:
        given = targets.take(np.array([row])).labels.tolist()
        mended = [*given, tag] if problem == MISSING_TAG else [label for label in given if label != tag]
        label, suggested = (labels_in_words(dataset, targets.classes[labels]) for labels in (given, mended))
        [text], name = dataset.texts.take(np.array([row])).to_list(), str(targets.classes[tag])
        return Suspect(int(rows[row]), text, label, suggested, rounded(chance), rounded(1 - chance), problem, name)

    missing = (suspect(row, MISSING_TAG, rival[row], confidence[row]) for row in _missing(targets, confidence))
    wrong = (suspect(row_of[at], WRONG_TAG, targets.labels[at], 1 - own[at]) for at in _wrong(targets, own, usual))
    in_turn = tuple(filter(None, chain.from_iterable(zip_longest(missing, wrong))))
    is_sure = confidence > _SURE_OF_MISSING
    is_sure[row_of[(own < _SURE_OF_USUAL * usual) & (usual > _RELIABLE)]] = True
    return in_turn[:MOST_SUSPECTS], int(is_sure.sum())


def _missing(targets: Targets, confidence: ndarray) -> ndarray:
    """Return the rows that probably lack a tag, the likeliest first."""
    rows = np.flatnonzero(confidence > 0.5)
    odds_against = (1 - confidence[rows]) / confidence[rows]
    return rows[np.argsort(odds_against * _odds_of_count(targets, rows, +1), kind="stable")[:MOST_SUSPECTS]]


def _wrong(targets: Targets, own: ndarray, usual: ndarray) -> ndarray:
    """Return the entries of `targets.labels` that are probably wrong, the likeliest first."""
    entries = np.flatnonzero(own < _OF_USUAL * usual)
    rows, chances = targets.rows_of_labels()[entries], own[entries]
    explained = targets.sum_by_row(np.nan_to_num(own))[rows] - chances  # By the row's other tags
    # Dividing by the usual probability once more puts first the tags that the model knows well.
    soundness = chances / usual[entries] ** 2 / (explained + _LEAST_EXPLAINED)
    soundness *= (_company(targets, rows, targets.labels[entries]) + _LEAST_COMPANY) * _odds_of_count(targets, rows, -1)
    return entries[np.argsort(soundness, kind="stable")[:MOST_SUSPECTS]]


def _odds_of_count(targets: Targets, rows: ndarray, change: int) -> ndarray:
    """Return how much commoner each row's number of tags is in the table than that number after the change."""
    counts = targets.labels_per_row()
    rows_with = np.bincount(counts, minlength=counts.max() + 2) + 1
    return rows_with[counts[rows]] / rows_with[counts[rows] + change]


def _company(targets: Targets, rows: ndarray, tags: ndarray) -> ndarray:
    """Return how often, in other rows, each row's other tags come with this one. For a lone tag, that is its share."""
    classes, sizes = np.int64(len(targets.classes)), targets.rows_per_class()
    by_row = Csr(targets.offsets, targets.labels.astype(np.int32), np.ones(len(targets.labels), np.float32))
    together = targets.members().times(by_row, int(classes))
    pairs, given = row_numbers(together.indptr) * classes + together.indices, targets.take(rows)
    order, doubted = np.argsort(pairs), tags[given.rows_of_labels()]
    both = together.data[order[np.searchsorted(pairs, given.labels * classes + doubted, sorter=order)]]
    shares = (both - 1) / np.maximum(sizes[given.labels] - 1, 1) * (given.labels != doubted)
    others = given.labels_per_row() - 1
    return np.where(others > 0, given.sum_by_row(shares) / np.maximum(others, 1), sizes[tags] / len(targets))
