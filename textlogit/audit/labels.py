"""Labels that a model which never saw their row disagrees with."""

import numpy as np
from numpy import ndarray

from textlogit.audit.folds import Opinions, held_out_opinions
from textlogit.audit.results import MOST_SUSPECTS, Suspect, rounded
from textlogit.audit.tags import tag_suspects
from textlogit.settings.params import Params
from textlogit.text.dataset import Dataset
from textlogit.training.runs import Run

ODDS, _SURE = 10, 0.8
_OF_USUAL = 0.5  # A suspect's label has less than this share of its usual probability.
_EVIDENCE = 2  # How many times better its text must suit the other class, apart from the sizes of the two


def find_suspects(
    dataset: Dataset, params: Params, rows: ndarray, winner: Run | None = None
) -> tuple[tuple[Suspect, ...], int]:
    """Return the suspects, the likeliest first, and in how many rows the model is sure of its doubt.

    `rows` holds the number to give for each of the dataset's rows.
    """
    opinions = held_out_opinions(dataset, params, winner)
    return (_label_suspects if dataset.targets.exclusive else tag_suspects)(dataset, opinions, rows)


def _label_suspects(dataset: Dataset, opinions: Opinions, rows: ndarray) -> tuple[tuple[Suspect, ...], int]:
    """The least probable labels come first: with many classes, that finds more wrong ones than the margin does."""
    targets, (own, rival, confidence) = dataset.targets, opinions
    of_usual, sizes = own / opinions.usual(targets), targets.rows_per_class()
    # A large class is the likelier one for most rows of a rare class, by its size alone.
    is_beaten = (confidence > own) & (confidence * sizes[targets.y] > _EVIDENCE * own * sizes[rival])
    doubted = np.flatnonzero(is_beaten & (of_usual < _OF_USUAL))
    first = doubted[np.argsort(of_usual[doubted], kind="stable")[:MOST_SUSPECTS]]
    names = list(map(str, targets.classes))
    suspects = tuple(
        Suspect(int(rows[at]), text, names[targets.y[at]], names[rival[at]], rounded(confidence[at]), rounded(own[at]))
        for at, text in zip(first, dataset.texts.take(first).to_list(), strict=True)
    )
    return suspects, int(np.count_nonzero(confidence[doubted] > np.maximum(ODDS * own[doubted], _SURE)))
