"""`Targets` against plain lists, its metrics against scikit-learn, and what a split of them must keep."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics as reference

from textlogit.arrays.strings import Strings
from textlogit.data.examples import TEST, TRAIN, VALIDATION, Examples
from textlogit.data.inputs import Inputs
from textlogit.data.targets import Targets
from textlogit.settings.params import Params
from textlogit.text.dataset import prepare
from textlogit.training import metrics

CLASSES = 5
LABELS = st.sets(st.integers(0, CLASSES - 1)).map(sorted)
ROWS = st.lists(LABELS, min_size=1, max_size=30)
PAIRS = st.lists(st.tuples(LABELS, LABELS), min_size=1, max_size=30)


def matrix_of(rows, classes=CLASSES):
    return np.array([[label in row for label in range(classes)] for row in rows], bool).reshape(-1, classes)


def targets_of(rows, classes=CLASSES):
    return Targets.from_indicator(np.arange(classes), matrix_of(rows, classes))


@given(ROWS, st.data())
def test_targets_behave_as_lists(rows, data):
    targets, uses = targets_of(rows), Counter(label for row in rows for label in row)
    assert (len(targets), targets.to_lists()) == (len(rows), rows)
    assert targets.indicator().tolist() == matrix_of(rows).tolist()
    assert targets.labels_per_row().tolist() == list(map(len, rows))
    assert targets.rows_per_class().tolist() == [uses[label] for label in range(CLASSES)]
    assert targets.sum_by_row(targets.labels).tolist() == list(map(sum, rows))
    assert targets.with_class_for_none().to_lists() == [row or [CLASSES] for row in rows]
    assert targets.of_first_classes(3).to_lists() == [[label for label in row if label < 3] for row in rows]
    places = data.draw(st.lists(st.integers(0, len(rows) - 1)))
    assert targets.take(np.array(places, np.int64)).to_lists() == [rows[at] for at in places]


@given(ROWS, st.lists(st.integers(0, CLASSES - 1)))
def test_joined_targets_keep_their_rows(rows, y):
    joined = Targets.join([targets_of(rows), targets_of([[label] for label in y])])
    assert joined.to_lists() == rows + [[label] for label in y]


@given(PAIRS)
def test_found_in(pairs):
    ours, theirs = map(targets_of, zip(*pairs, strict=True))
    assert ours.found_in(theirs).tolist() == [label in other for own, other in pairs for label in own]


@given(ROWS)
def test_members_list_each_class_s_rows_with_their_weights(rows):
    members = targets_of(rows).members(np.arange(len(rows)) + 0.5)
    for label in range(CLASSES):
        span, expected = slice(*members.indptr[label : label + 2]), [at for at, row in enumerate(rows) if label in row]
        assert members.indices[span].tolist() == expected
        assert members.data[span].tolist() == [at + 0.5 for at in expected]


def reference_score(name, truth, predicted, weights=None):
    if name == "accuracy":
        return reference.accuracy_score(truth, predicted, sample_weight=weights)
    labels = np.flatnonzero(truth.any(axis=0)) if name == "macro_f1" else None
    average = name.removesuffix("_f1")
    return reference.f1_score(truth, predicted, labels=labels, average=average, sample_weight=weights, zero_division=0)


@pytest.mark.parametrize("name", ["accuracy", "micro_f1", "macro_f1"])
@given(pairs=PAIRS, data=st.data())
def test_scores_and_each_row_s_influence_match_scikit_learn(name, pairs, data):
    truth, predicted = zip(*pairs, strict=True)
    assume(any(truth))
    measure, matrices = (
        getattr(metrics, name)(targets_of(truth), targets_of(predicted)),
        (matrix_of(truth), matrix_of(predicted)),
    )
    expected = reference_score(name, *matrices)
    assert measure.value == pytest.approx(expected)
    # A row's influence is the slope of the score in that row's weight.
    row, step = data.draw(st.integers(0, len(pairs) - 1)), 1e-6
    nudged = reference_score(name, *matrices, 1 + step * (np.arange(len(pairs)) == row))
    assert measure.influence[row] == pytest.approx((nudged - expected) / step, abs=1e-5)
    low, high = metrics.interval(measure, None, sum(map(len, truth)))
    assert 0 <= low < high <= 1 and low - 1e-9 <= expected <= high + 1e-9


@pytest.mark.parametrize("name", ["accuracy", "micro_f1", "macro_f1"])
def test_intervals_match_a_bootstrap_of_scikit_learn_s_scores(name):
    random, rows = np.random.default_rng(0), 600
    truth = random.random((rows, CLASSES)) < np.linspace(0.1, 0.5, CLASSES)
    predicted = truth ^ (random.random(truth.shape) < 0.3 * random.random((rows, 1)))
    resamples = random.multinomial(rows, np.full(rows, 1 / rows), 200)
    spread = np.std([reference_score(name, truth, predicted, weights) for weights in resamples])
    measure = getattr(metrics, name)(*(Targets.from_indicator(np.arange(CLASSES), own) for own in (truth, predicted)))
    low, high = metrics.interval(measure, None, int(truth.sum() + predicted.sum()))
    assert high - low == pytest.approx(2 * 1.96 * spread, rel=0.15)  # The bootstrap's own error is 5%.


def split_of(rows, texts, groups, seed, classes=CLASSES):
    examples = Examples(Inputs((Strings.of(map(str, texts)),)), targets_of(rows, classes), groups=groups)
    return prepare(examples, Params(seed=seed)).split


@given(st.lists(st.tuples(LABELS, st.integers(0, 99), st.integers(0, 99)), min_size=1, max_size=60), st.integers(0, 99))
def test_a_split_keeps_units_together_and_trains_on_every_label(table, seed):
    rows, texts, groups = zip(*table, strict=True)
    texts, groups = (np.unique(numbers, return_inverse=True)[1] for numbers in (texts, groups))
    parts = split_of(rows, texts, groups, seed)
    assert len(parts) == len(rows) and set(parts) <= {TRAIN, VALIDATION, TEST}
    for numbers in (texts, groups):
        assert len(set(zip(numbers, parts, strict=True))) == len(set(numbers))
    assert {label for row, part in zip(rows, parts, strict=True) if part == TRAIN for label in row} == set().union(
        *rows
    )


@given(st.lists(st.integers(2, 6), min_size=1, max_size=8), st.integers(0, 999))
def test_rare_labels_are_on_both_sides(sizes, seed):
    common = [[0], [1], [0, 1], []] * 50
    rows = common + [[at % 2, label] for label, size in enumerate(sizes, 2) for at in range(size)]
    parts = split_of(rows, np.arange(len(rows)), None, seed, classes=len(sizes) + 2)
    for side in (TRAIN, TEST):
        assert matrix_of(rows, len(sizes) + 2)[parts == side].any(axis=0).all()
    assert np.mean(parts == TEST) == pytest.approx(0.2, abs=0.05)
