"""Each row's probabilities, from a model that never saw the row."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.arithmetic import ceil_div
from textlogit.arrays.ragged import take_rows
from textlogit.audit.scores import with_all_classes_taught
from textlogit.data.targets import Targets
from textlogit.parallel.threads import thread_map
from textlogit.settings.params import Params
from textlogit.text.dataset import Dataset
from textlogit.training import defaults
from textlogit.training.heads import rough_head
from textlogit.training.runs import Run
from textlogit.training.scorers import score_rows, train_scorer

_FOLDS, _LARGE_FOLDS = 4, 2
_LARGE_TOKENS = 2**23  # Half of such a table teaches nearly as much, and one fold at a time fits in memory.
_SCORES_AT_ONCE = 2**22
_RUN = Run(defaults.OPTIMIZER, defaults.LOSS, 1, samples=0, learning_rate=defaults.RATE)
_NAIVE_BAYES = 0.6


class Opinions(NamedTuple):
    own: ndarray  # The probability of each entry of `Targets.labels`; NaN where the other folds lack that label
    rival: ndarray  # For each row, the likeliest label that it does not have
    rival_probability: ndarray

    def usual(self, targets: Targets) -> ndarray:
        """Return for each entry of `own` the mean over its label's rows.

        A rare or hard label gets a low probability even where it is right, so this is what to compare with.
        """
        judged, classes = ~np.isnan(self.own), len(targets.classes)
        sums, sizes = (np.bincount(targets.labels[judged], values, classes) for values in (self.own[judged], None))
        return np.maximum(sums / np.maximum(sizes, 1), 1e-30)[targets.labels]


def held_out_opinions(dataset: Dataset, params: Params, winner: Run | None) -> Opinions:
    """Judge each fold by a model of the others. The winner, if there is one, says how much each column counts.

    The default settings judge, being the best, but with fewer epochs and more naive Bayes, which both learn less
    of the wrong labels.
    """
    targets, large = dataset.targets, len(dataset.tokens.ids) > _LARGE_TOKENS
    removed = params.preprocess.remove_tokens
    default = defaults.small_grid(epochs=2 if large else 3, remove_tokens=removed, seed=params.seed)
    if default.preprocess != params.preprocess:
        dataset = replace(dataset, pool=None).retokenized(default.preprocess)
    # Row weights say what matters, not what is true, and would bend the probabilities.
    dataset = replace(dataset, examples=replace(with_all_classes_taught(dataset.examples), weights=None))
    run = replace(_RUN, naive_bayes=_NAIVE_BAYES) if targets.exclusive else _RUN
    if winner:
        run = replace(run, lead_column=winner.lead_column, cross_weight=winner.cross_weight)
    folds = dataset.dealt(np.arange(len(dataset)), _LARGE_FOLDS if large else _FOLDS, params.seed)
    entries = np.arange(len(targets.labels))
    found = Opinions(np.full(len(entries), np.nan), np.zeros(len(targets), np.int64), np.zeros(len(targets)))

    def judge(fold: int) -> None:
        taught, held_out = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        is_known = targets.take(taught).rows_per_class() > 0
        if targets.exclusive:  # Nothing can be said of a row whose only label is untaught.
            held_out = held_out[is_known[targets.y[held_out]]]
        if not len(held_out) or not is_known.any():
            return
        scorer, head = train_scorer(dataset, taught, defaults.KIND, run, default), None
        pieces = ceil_div(len(held_out) * len(targets.classes), _SCORES_AT_ONCE)
        for rows in (held_out[start::pieces] for start in range(pieces)):
            scores, given = score_rows(scorer, dataset, rows), targets.take(rows)
            head = head or rough_head(scores, given)[0]
            chances, own = head.probabilities(scores), (given.rows_of_labels(), given.labels)
            their_entries = take_rows(entries, targets.offsets, rows)[0]
            found.own[their_entries] = np.where(is_known[given.labels], chances[own], np.nan)
            chances[own] = 0
            found.rival[rows], found.rival_probability[rows] = chances.argmax(axis=1), chances.max(axis=1)

    list(thread_map(judge, range(folds.max() + 1), 1 if large else None))
    return found
