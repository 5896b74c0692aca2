"""Equal texts with different labels, and labels that a model which never saw their row disagrees with."""

from dataclasses import replace

import numpy as np
from numpy import ndarray

from textlogit.arrays.ragged import lengths_of
from textlogit.audit.results import Conflict, Conflicts, Suspect
from textlogit.data.split import related_rows
from textlogit.inference.head import OneLabelHead
from textlogit.parallel.threads import thread_map
from textlogit.settings.params import Params
from textlogit.text.dataset import Dataset
from textlogit.training import defaults
from textlogit.training.calibration import fit_temperature
from textlogit.training.finalize import score_rows, train_scorer
from textlogit.training.runs import Run

ODDS, _SURE = 10, 0.8
_MOST_SUSPECTS = 1_000
_EXAMPLES = 20
_FOLDS, _LARGE_FOLDS = 4, 2
_LARGE_TOKENS = 2**23  # Half of such a table teaches nearly as much, and one fold at a time fits in memory.
_SCORES_AT_ONCE = 2**22
_RUN = Run(defaults.OPTIMIZER, defaults.LOSS, 1, samples=0, learning_rate=defaults.RATE, naive_bayes=0.6)


def find_conflicts(dataset: Dataset, numbers: ndarray, rows: ndarray) -> Conflicts:
    """`numbers` is the same for rows with the same tokens."""
    y, one_label = dataset.targets.y, np.empty(int(numbers.max()) + 1, dataset.targets.y.dtype)
    one_label[numbers] = y
    mixed = np.zeros(len(one_label), bool)
    mixed[numbers[(one_label[numbers] != y) & (lengths_of(dataset.tokens.offsets) > 0)]] = True
    involved, examples = np.flatnonzero(mixed[numbers]), []
    their_numbers = numbers[involved]
    for number in np.flatnonzero(mixed)[:_EXAMPLES]:
        equal = involved[their_numbers == number]
        first = np.sort(equal[np.unique(y[equal], return_index=True)[1]])
        labels = tuple(map(str, dataset.targets.classes[y[first]]))
        examples.append(Conflict(dataset.texts.take(first[:1]).to_list()[0], tuple(rows[first].tolist()), labels))
    return Conflicts(int(mixed.sum()), len(involved), tuple(examples))


def find_suspects(dataset: Dataset, params: Params, rows: ndarray) -> tuple[tuple[Suspect, ...], int]:
    """Return the rows for which another label is likelier, and for how many it is sure and ODDS times as likely.

    The least probable labels come first: with more than two classes, that finds more wrong ones than the margin does.
    The default settings judge, being the best, but with fewer epochs and more naive Bayes, which both learn less
    of the wrong labels.
    """
    large = len(dataset.tokens.ids) > _LARGE_TOKENS
    default = defaults.small_grid(
        epochs=2 if large else 3, remove_tokens=params.preprocess.remove_tokens, seed=params.seed
    )
    if default.preprocess != params.preprocess:
        dataset = dataset.retokenized(default.preprocess)
    origin = replace(dataset.examples.origin, test_only_classes=0)  # Test rows teach the folds too.
    dataset = replace(dataset, examples=replace(dataset.examples, origin=origin))
    folds = _folds(dataset, _LARGE_FOLDS if large else _FOLDS, params.seed)
    if not folds.any():
        return (), 0
    own, rival, suggested = np.ones(len(folds)), np.zeros(len(folds)), dataset.targets.y.copy()

    def judge(fold: int) -> None:
        taught = np.flatnonzero(folds != fold)
        known = np.bincount(dataset.targets.y[taught], minlength=len(dataset.targets.classes)) > 0
        held_out = np.flatnonzero(
            (folds == fold) & known[dataset.targets.y]
        )  # Nothing can be said of an untaught class.
        if not len(held_out):
            return
        model, temperature = train_scorer(dataset, taught, defaults.KIND, _RUN, default), None
        pieces = -(-len(held_out) * len(dataset.targets.classes) // _SCORES_AT_ONCE)
        for piece in (held_out[start::pieces] for start in range(pieces)):
            scores, y, at = score_rows(model, dataset, piece), dataset.targets.y[piece], np.arange(len(piece))
            temperature = temperature or fit_temperature(scores, dataset.targets.take(piece))[0]
            chances = OneLabelHead(dataset.targets.classes, temperature).probabilities(scores)
            own[piece], chances[at, y] = chances[at, y], 0
            suggested[piece], rival[piece] = chances.argmax(axis=1), chances.max(axis=1)

    list(thread_map(judge, range(folds.max() + 1), 1 if large else None))
    doubted = np.flatnonzero(rival > own)
    doubted = doubted[np.argsort(own[doubted], kind="stable")[:_MOST_SUSPECTS]]
    names = list(map(str, dataset.targets.classes))
    suspects = tuple(
        Suspect(
            int(rows[at]),
            text,
            names[dataset.targets.y[at]],
            names[suggested[at]],
            *np.round([rival[at], own[at]], 4).tolist(),
        )
        for at, text in zip(doubted, dataset.texts.take(doubted).to_list(), strict=True)
    )
    return suspects, int(np.count_nonzero(rival > np.maximum(ODDS * own, _SURE)))


def _folds(dataset: Dataset, count: int, seed: int) -> ndarray:
    """Deal each class's sets of related rows out in turn."""
    units = related_rows(dataset.tokens.text_numbers(), dataset.groups)
    labels = np.empty(int(units.max()) + 1, np.int16)
    labels[units] = dataset.targets.y
    order = np.random.default_rng([seed, 4]).permutation(len(labels))
    folds = np.empty(len(labels), np.int64)
    folds[order[np.argsort(labels[order], kind="stable")]] = np.arange(len(labels)) % count
    return folds[units]
