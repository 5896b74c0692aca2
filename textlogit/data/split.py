"""Dividing rows into train, validation and test, so that related rows stay on one side.

A unit is a set of rows that stay together. A stratum is a set of units that is divided in the wanted shares: a class,
or the whole table where the split is not stratified or rows have several labels.
"""

import zlib
from typing import NamedTuple, Protocol

import numpy as np
from numpy import ndarray

from textlogit.arithmetic import ceil_div
from textlogit.arrays.ragged import offsets_of
from textlogit.data.examples import TEST, TRAIN, VALIDATION, Examples
from textlogit.data.targets import Targets
from textlogit.errors import InputError
from textlogit.settings.params import Split

_NEIGHBOURHOODS = 500  # Runs of neighbouring units, where validation is drawn alone


class Texts(Protocol):
    """Tells which rows have equal texts: by numbers from 0, and by keys that do not depend on the other rows."""

    def text_numbers(self) -> ndarray: ...

    def text_keys(self) -> ndarray: ...


class _Lots(NamedTuple):
    """What chance decides in a split."""

    shuffled: ndarray  # The units in a random order
    unit_strata: ndarray  # For a unit whose rows are of several strata, that of a random one
    rounding: ndarray  # For each stratum, from -0.5 to 0.5 rows. It keeps the shares right where strata are tiny.


def split_rows(examples: Examples, texts: Texts, settings: Split, seed: int) -> ndarray:
    """Return each row's part. A given split is obeyed; validation rows that it lacks come out of its train rows."""
    given = examples.given_split
    if given is not None and not (given == TRAIN).any():
        raise InputError("the split column has no 'train' rows; mark the rows to learn from")
    test = settings.test if given is None or examples.origin.lacks_test else 0
    validation = 0 if given is not None and (given == VALIDATION).any() else settings.validation
    if given is not None and not test and not validation:
        return given
    units = related_rows(texts.text_numbers(), examples.groups) if settings.keep_together else np.arange(len(examples))
    targets, parts = examples.targets, np.full(len(examples), TRAIN, np.int8) if given is None else given.copy()
    rows = np.flatnonzero(parts == TRAIN)
    if given is not None:
        units = np.unique(units[rows], return_inverse=True)[1]
        targets = targets.take(rows).of_first_classes(examples.taught_classes)  # The test's labels must not matter.
    tickets = _scrambled(texts.text_keys()[rows], seed) if test and settings.keep_together else None
    random, sizes = np.random.default_rng([seed, 2]), np.bincount(units)

    def draw(strata: ndarray, names: ndarray) -> tuple[ndarray, _Lots]:
        if tickets is None:
            lots = _random_lots(units, strata, random, keep_neighbours=not test)
        else:
            lots = _lasting_lots(units, strata, tickets, _scrambled(_keys_of(names), seed))
        return _draw_parts(sizes, lots, test, validation)[units], lots

    one_stratum, by_class = (np.zeros(len(rows), np.int32), np.array([""])), settings.stratify and targets.exclusive
    drawn, lots = draw(targets.y, targets.classes) if by_class else draw(*one_stratum)
    if by_class and test and not (drawn == TEST).any() and sizes.max() > 1:  # No class had a unit to spare.
        drawn, lots = draw(*one_stratum)
    places = np.arange(len(rows)) if targets.exclusive else np.argsort(lots.shuffled)[units]
    by_lot = np.argsort(places, kind="stable")  # With several labels, the lots also decide which units are moved.
    drawn, units, targets = drawn[by_lot], units[by_lot], targets.take(by_lot)
    _train_on_every_class(drawn, units, targets)
    if test and settings.stratify and not targets.exclusive:
        _test_rare_labels(drawn, units, targets, most_rows=test * len(rows))
    parts[rows[by_lot]] = drawn
    return parts


def _train_on_every_class(parts: ndarray, units: ndarray, targets: Targets) -> None:
    """Move a unit to train for each class that has no row there, as when its units were drawn with other classes."""
    rows_of_labels = targets.rows_of_labels()
    in_train = np.bincount(targets.labels[parts[rows_of_labels] == TRAIN], minlength=len(targets.classes))
    for label in np.flatnonzero((targets.rows_per_class() > 0) & (in_train == 0)):
        if not (parts[rows := rows_of_labels[targets.labels == label]] == TRAIN).any():
            parts[units == units[rows[0]]] = TRAIN


def _test_rare_labels(parts: ndarray, units: ndarray, targets: Targets, most_rows: float) -> None:
    """Move a unit to test for each label that has no row there, unless a label would lose its last training row.

    The commoner labels come first, and no more than half of `most_rows` are moved.
    """
    members, classes = targets.members(), len(targets.classes)
    in_train, in_test = (targets.take(np.flatnonzero(parts == part)).rows_per_class() for part in (TRAIN, TEST))
    by_unit, unit_starts, room = np.argsort(units, kind="stable"), offsets_of(np.bincount(units)), most_rows / 2
    for label in np.argsort(-in_train, kind="stable"):
        if in_test[label]:
            continue
        rows = members.indices[members.indptr[label] : members.indptr[label + 1]]
        for unit in dict.fromkeys(units[rows[np.argsort(parts[rows], kind="stable")]].tolist()):  # Train's come first.
            own = by_unit[unit_starts[unit] : unit_starts[unit + 1]]
            moved = np.bincount(targets.take(own).labels, minlength=classes)
            lost = moved * (parts[own[0]] == TRAIN)
            if len(own) <= room and not ((lost > 0) & (lost == in_train)).any():
                parts[own], in_train, in_test, room = TEST, in_train - lost, in_test + moved, room - len(own)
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


def _lasting_lots(units: ndarray, strata: ndarray, tickets: ndarray, stratum_tickets: ndarray) -> _Lots:
    """Draw by each row's ticket, which comes from its text, so that changing some rows moves hardly any others.

    A unit is its row with the lowest ticket.
    """
    rows = np.lexsort((strata, tickets))
    leaders = rows[np.unique(units[rows], return_index=True)[1]]
    return _Lots(np.argsort(tickets[leaders], kind="stable"), strata[leaders], stratum_tickets / 2.0**64 - 0.5)


def _random_lots(units: ndarray, strata: ndarray, random: np.random.Generator, keep_neighbours: bool) -> _Lots:
    count = int(units.max()) + 1
    rows = random.permutation(len(units)) if count < len(units) else slice(None)
    unit_strata = np.empty(count, np.int32)
    unit_strata[units[rows]] = strata[rows]  # The row that is written last decides.
    shuffled = _shuffle_neighbourhoods(count, random) if keep_neighbours else random.permutation(count)
    return _Lots(shuffled, unit_strata, random.uniform(-0.5, 0.5, int(unit_strata.max()) + 1))


def _keys_of(names: ndarray) -> ndarray:
    return np.array([zlib.crc32(ascii(str(name)).encode()) for name in names], np.uint64)


def _scrambled(keys: ndarray, seed: int) -> ndarray:
    """Return a random 64-bit number for each key, which depends on nothing but the key and the seed."""
    for factor in np.random.default_rng([seed, 2]).integers(2**64, size=3, dtype=np.uint64):
        keys = (keys + np.uint64(1)) * (factor | np.uint64(1))
        keys ^= keys >> np.uint64(32)
    return keys


def _draw_parts(sizes: ndarray, lots: _Lots, test: float, validation: float) -> ndarray:
    """Return each unit's part. Each stratum's units stand in a line, which is cut into test, validation and train."""
    stratum_sizes = np.bincount(lots.unit_strata, sizes)
    too_large = sizes > np.maximum(max(test, validation) * stratum_sizes, 1)[lots.unit_strata]
    line = _line_up(lots.shuffled, lots.unit_strata, too_large, len(stratum_sizes))
    parts = np.empty(len(line), np.int8)
    parts[line] = _cut(sizes[line], lots.unit_strata[line], stratum_sizes, test, validation, lots.rounding)
    return parts


def _line_up(shuffled: ndarray, unit_strata: ndarray, too_large: ndarray, stratum_count: int) -> ndarray:
    """Sort the shuffled units by stratum. Those too large to hold out go to their stratum's end, which is train."""
    rank = (2 * unit_strata + too_large).astype(np.min_scalar_type(2 * stratum_count))  # Small integers sort faster.
    return shuffled[np.argsort(rank[shuffled], kind="stable")]


def _cut(
    sizes: ndarray, strata: ndarray, stratum_sizes: ndarray, test: float, validation: float, rounding: ndarray
) -> ndarray:
    """Return the part of each unit in the line: the part in which its middle row falls."""
    stratum_starts = np.cumsum(stratum_sizes) - stratum_sizes
    ends = np.cumsum(sizes) - stratum_starts[strata]  # In rows, from the start of the unit's stratum
    middles = ends - sizes / 2 + rounding[strata]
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
