"""Dividing rows into train, validation and test, so that related rows stay on one side."""

import numpy as np
from numpy import ndarray

from textlogit.common.errors import InputError
from textlogit.common.params import Split
from textlogit.text.tokens import Tokens

PARTS = ("train", "validation", "test")
TRAIN, VALIDATION, TEST = range(3)
_RUNS = 500


def split_rows(
    tokens: Tokens, y: ndarray, settings: Split, seed: int, given: ndarray | None = None, groups: ndarray | None = None
) -> ndarray:
    """Return each row's part. A given split is obeyed; if it has no validation rows, some come out of train."""
    if given is not None and not (given == TRAIN).any():
        raise InputError("the split column has no 'train' rows; mark the rows to learn from")
    if given is not None and ((given == VALIDATION).any() or settings.validation == 0):
        return given
    units = related_rows(tokens, groups) if settings.keep_together else np.arange(len(y))
    strata = y if settings.stratify else np.zeros_like(y)
    random = np.random.default_rng([seed, 2])
    if given is None:
        return _teach_all(_draw(units, strata, settings.test, settings.validation, random), units, y)
    parts, train = given.copy(), given == TRAIN
    units = np.unique(units[train], return_inverse=True)[1]
    parts[train] = _teach_all(_draw(units, strata[train], 0, settings.validation, random), units, y[train])
    return parts


def _teach_all(parts: ndarray, units: ndarray, y: ndarray) -> ndarray:
    """Where all of a class's rows lie in held-out units of other classes, move one of those units to train."""
    sizes = np.bincount(y)
    for label in np.flatnonzero((sizes > 0) & (np.bincount(y[parts == TRAIN], minlength=len(sizes)) == 0)):
        if not (parts[y == label] == TRAIN).any():
            parts[units == units[np.argmax(y == label)]] = TRAIN
    return parts


def related_rows(tokens: Tokens, groups: ndarray | None) -> ndarray:
    """Number the sets of rows that equal texts or a common group tie together."""
    texts = tokens.text_numbers()
    if groups is None:
        return texts
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = len(texts) + int(groups.max()) + 1
    links = coo_array((np.ones(len(texts), bool), (texts, len(texts) + groups)), shape=(size, size))
    return np.unique(connected_components(links, directed=False)[1][texts], return_inverse=True)[1]


def _draw(units: ndarray, strata: ndarray, test: float, validation: float, random: np.random.Generator) -> ndarray:
    """Lay each class's units in a random line, and cut it at the wanted shares of its rows."""
    sizes = np.bincount(units)
    stratum = np.empty(len(sizes), np.int32)
    shuffled = random.permutation(len(units)) if len(sizes) < len(units) else slice(None)
    stratum[units[shuffled]] = strata[shuffled]  # A unit of several classes counts as that of a random row.
    totals = np.bincount(stratum, sizes)
    too_large = sizes > np.maximum(max(test, validation) * totals, 1)[stratum]  # These go last, which is train.
    order = random.permutation(len(sizes)) if test > 0 else _shuffled_runs(len(sizes), random)
    rank = (2 * stratum + too_large).astype(np.min_scalar_type(2 * len(totals)))
    order = order[np.argsort(rank[order], kind="stable")]
    stratum, sizes = stratum[order], sizes[order]
    ends = np.cumsum(sizes) - (np.cumsum(totals) - totals)[stratum]
    # Rounding each class up or down at random keeps the shares right where classes are tiny.
    middles = ends - sizes / 2 + random.uniform(-0.5, 0.5, len(totals))[stratum]
    total = totals[stratum]
    drawn = np.select([middles < test * total, middles < (test + validation) * total], [TEST, VALIDATION], TRAIN)
    drawn[ends == total] = TRAIN  # Every class keeps something to learn from.
    if test > 0 and not (drawn == TEST).any() and sizes.max() > 1 and strata.any():
        return _draw(units, np.zeros_like(strata), test, validation, random)  # Too few groups to stratify.
    parts = np.empty(len(order), np.int8)
    parts[order] = drawn
    return parts[units]


def _shuffled_runs(count: int, random: np.random.Generator) -> ndarray:
    """Shuffle, but keep neighbours together.

    With no test rows drawn from the same table, validation stands for texts from elsewhere. Neighbouring rows often
    come from one document or thread, and would make it look easy.
    """
    length = -(-count // _RUNS)
    order = (random.permutation(-(-count // length))[:, None] * length + np.arange(length)).ravel()
    return order[order < count]
