"""Dividing rows into train, validation and test, so that related rows stay on one side.

A unit is a set of rows that stay together. A stratum is a set of units that is divided in the wanted shares: a class,
or the whole table where the split is not stratified.
"""

from collections.abc import Callable

import numpy as np
from numpy import ndarray

from textlogit.arithmetic import ceil_div
from textlogit.arrays.ragged import offsets_of
from textlogit.data.examples import TEST, TRAIN, VALIDATION, Examples
from textlogit.data.targets import Targets
from textlogit.errors import InputError
from textlogit.settings.params import Split

_NEIGHBOURHOODS = 500  # Runs of neighbouring units, where validation is drawn alone


def split_rows(examples: Examples, text_numbers: Callable[[], ndarray], settings: Split, seed: int) -> ndarray:
    """Return each row's part. `text_numbers` gives equal texts equal numbers, and is called only if rows are drawn.

    A given split is obeyed. If it has no validation rows, some come out of its training rows.
    """
    given = examples.given_split
    if given is not None and not (given == TRAIN).any():
        raise InputError("the split column has no 'train' rows; mark the rows to learn from")
    test = settings.test if given is None or examples.origin.lacks_test else 0
    validation = 0 if given is not None and (given == VALIDATION).any() else settings.validation
    if given is not None and not test and not validation:
        return given
    units = related_rows(text_numbers(), examples.groups) if settings.keep_together else np.arange(len(examples))
    targets, parts = examples.targets, np.full(len(examples), TRAIN, np.int8) if given is None else given.copy()
    rows = np.flatnonzero(parts == TRAIN)
    if given is not None:
        units, targets = np.unique(units[rows], return_inverse=True)[1], targets.take(rows)
    strata = _strata(targets) if settings.stratify else np.zeros(len(rows), np.int32)
    drawn = _draw_parts(units, strata, test, validation, np.random.default_rng([seed, 2]))
    _train_on_every_class(drawn, units, targets)
    if test and settings.stratify and not targets.exclusive:
        _test_rare_labels(drawn, units, targets, most_rows=test * len(rows))
    parts[rows] = drawn
    return parts


def _strata(targets: Targets) -> ndarray:
    """A row with several labels counts as its rarest one. Those with none are a stratum of their own."""
    if targets.exclusive:
        return targets.y
    ranks = np.argsort(np.argsort(targets.rows_per_class(), kind="stable")).astype(np.int32)
    strata = np.full(len(targets), len(ranks), np.int32)
    np.minimum.at(strata, targets.rows_of_labels(), ranks[targets.labels])
    return strata


def _train_on_every_class(parts: ndarray, units: ndarray, targets: Targets) -> None:
    """Move a unit to train for each class that has no row there, as when its units were drawn with other classes."""
    rows_of_labels = targets.rows_of_labels()
    in_train = np.bincount(targets.labels[parts[rows_of_labels] == TRAIN], minlength=len(targets.classes))
    for label in np.flatnonzero((targets.rows_per_class() > 0) & (in_train == 0)):
        if not (parts[rows := rows_of_labels[targets.labels == label]] == TRAIN).any():
            parts[units == units[rows[0]]] = TRAIN


def _test_rare_labels(parts: ndarray, units: ndarray, targets: Targets, most_rows: float) -> None:
    """Move a unit from train to test for each label that has no row there, unless a label would lose its last.

    The commoner labels come first, and no more than half of `most_rows` are moved.
    """
    members, classes = targets.members(), len(targets.classes)
    in_train, in_test = (targets.take(np.flatnonzero(parts == part)).rows_per_class() for part in (TRAIN, TEST))
    by_unit, unit_starts, room = np.argsort(units, kind="stable"), offsets_of(np.bincount(units)), most_rows / 2
    for label in np.argsort(-in_train, kind="stable"):
        if in_test[label] or in_train[label] < 2:
            continue
        rows = members.indices[members.indptr[label] : members.indptr[label + 1]]
        for unit in dict.fromkeys(units[rows[parts[rows] == TRAIN]].tolist()):
            own = by_unit[unit_starts[unit] : unit_starts[unit + 1]]
            moved = np.bincount(targets.take(own).labels, minlength=classes)
            if len(own) <= room and not ((moved > 0) & (moved == in_train)).any():
                parts[own], in_train, in_test, room = TEST, in_train - moved, in_test + moved, room - len(own)
                break


def related_rows(texts: ndarray, groups: ndarray | None) -> ndarray:
    """Number the sets of rows that equal texts or a common group tie together. `texts` numbers the equal texts."""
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
