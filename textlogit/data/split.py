"""Dividing rows into train, validation and test, so that related rows stay on one side.

A unit is a set of rows that stay together. A stratum is a set of units that is divided in the wanted shares: a class,
or the whole table where the split is not stratified.
"""

import numpy as np
from numpy import ndarray

from textlogit.arithmetic import ceil_div
from textlogit.errors import InputError
from textlogit.settings.params import Split
from textlogit.text.tokens import Tokens

PARTS = ("train", "validation", "test")
TRAIN, VALIDATION, TEST = range(3)
_NEIGHBOURHOODS = 500  # Runs of neighbouring units, where validation is drawn alone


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
        drawn = _draw_parts(units, strata, settings.test, settings.validation, random)
        return _train_on_every_class(drawn, units, y)
    parts, train = given.copy(), given == TRAIN
    units = np.unique(units[train], return_inverse=True)[1]
    drawn = _draw_parts(units, strata[train], 0, settings.validation, random)
    parts[train] = _train_on_every_class(drawn, units, y[train])
    return parts


def _train_on_every_class(parts: ndarray, units: ndarray, y: ndarray) -> ndarray:
    """Move a unit to train for each class that has no row there, as when its units were drawn with other classes."""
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


def _draw_parts(
    units: ndarray, strata: ndarray, test: float, validation: float, random: np.random.Generator
) -> ndarray:
    """Return each row's part, from each row's unit and stratum.

    Each stratum's units stand in a random line, which is cut into test, validation and train, in that order.
    """
    unit_sizes = np.bincount(units)
    unit_strata = _stratum_of_each_unit(units, strata, len(unit_sizes), random)
    stratum_sizes = np.bincount(unit_strata, unit_sizes)
    shuffled = random.permutation(len(unit_sizes)) if test > 0 else _shuffle_neighbourhoods(len(unit_sizes), random)
    too_large = unit_sizes > np.maximum(max(test, validation) * stratum_sizes, 1)[unit_strata]
    line = _line_up(shuffled, unit_strata, too_large, len(stratum_sizes))
    unit_parts = np.empty(len(line), np.int8)
    unit_parts[line] = _cut(unit_sizes[line], unit_strata[line], stratum_sizes, test, validation, random)
    if test > 0 and not (unit_parts == TEST).any() and unit_sizes.max() > 1 and strata.any():
        # No stratum has enough units to spare one for the test, so draw from all units as one stratum.
        return _draw_parts(units, np.zeros_like(strata), test, validation, random)
    return unit_parts[units]


def _stratum_of_each_unit(units: ndarray, strata: ndarray, unit_count: int, random: np.random.Generator) -> ndarray:
    """A unit whose rows are of several strata takes the stratum of a random one of them."""
    rows = random.permutation(len(units)) if unit_count < len(units) else slice(None)
    unit_strata = np.empty(unit_count, np.int32)
    unit_strata[units[rows]] = strata[rows]  # The row that is written last decides.
    return unit_strata


def _line_up(shuffled: ndarray, unit_strata: ndarray, too_large: ndarray, stratum_count: int) -> ndarray:
    """Sort the shuffled units by stratum. Those too large to hold out go to their stratum's end, which is train."""
    rank = (2 * unit_strata + too_large).astype(np.min_scalar_type(2 * stratum_count))  # Small integers sort faster.
    return shuffled[np.argsort(rank[shuffled], kind="stable")]


def _cut(
    sizes: ndarray, strata: ndarray, stratum_sizes: ndarray, test: float, validation: float, random: np.random.Generator
) -> ndarray:
    """Return the part of each unit in the line: the part in which its middle row falls."""
    stratum_starts = np.cumsum(stratum_sizes) - stratum_sizes
    ends = np.cumsum(sizes) - stratum_starts[strata]  # In rows, from the start of the unit's stratum
    # Rounding each stratum up or down at random keeps the overall shares right where strata are tiny.
    middles = ends - sizes / 2 + random.uniform(-0.5, 0.5, len(stratum_sizes))[strata]
    total = stratum_sizes[strata]
    parts = np.select([middles < test * total, middles < (test + validation) * total], [TEST, VALIDATION], TRAIN)
    parts[ends == total] = TRAIN  # Every stratum keeps its last unit to learn from.
    return parts


def _shuffle_neighbourhoods(count: int, random: np.random.Generator) -> ndarray:
    """Shuffle the numbers below `count`, but keep runs of neighbours together.

    With no test rows drawn from the same table, validation stands for texts from elsewhere. Neighbouring rows often
    come from one document or thread, so validation would look too easy if it had neighbours of training rows.
    """
    length = ceil_div(count, _NEIGHBOURHOODS)
    starts = random.permutation(ceil_div(count, length)) * length
    order = (starts[:, None] + np.arange(length)).ravel()
    return order[order < count]
