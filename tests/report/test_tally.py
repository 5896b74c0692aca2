import json
from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix

from textlogit.data.targets import Targets
from textlogit.evaluation.evaluate import Evaluation
from textlogit.evaluation.tally import Tally, classes_json

CLASSES = np.array(list("abcde"))  # The model lacks the last.


def sets_of(rows, classes):
    return Targets.from_indicator(classes, np.array([[at in row for at in range(len(classes))] for row in rows]))


def through_json(truth, predicted):
    values = classes_json(Evaluation(np.arange(len(truth)), truth, predicted, None, {}, {}, {}))
    return Tally.from_json(json.loads(json.dumps(values)))


@given(st.lists(st.tuples(st.sets(st.integers(0, 4)), st.sets(st.integers(0, 3))), min_size=1))
def test_tags_are_counted_as_plain_sets_count_them(rows):
    true, answers = zip(*rows, strict=True)
    tally = through_json(sets_of(true, CLASSES), sets_of(answers, CLASSES[:4]))
    assert not tally.exclusive
    assert tally.right.tolist() == [sum(at in t & p for t, p in rows) for at in range(5)]
    assert tally.missing.tolist() == [sum(at in t - p for t, p in rows) for at in range(5)]
    assert tally.extra.tolist() == [sum(at in p - t for t, p in rows) for at in range(5)]
    swaps = Counter((missing, extra) for t, p in rows for missing in t - p for extra in p - t)
    assert {(missing, extra): count for missing, extra, count in tally.swaps.tolist()} == swaps


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 3)), min_size=1))
def test_one_label_gives_the_confusion_matrix(rows):
    true, answers = np.array(rows).T
    tally = through_json(Targets(CLASSES, true), Targets(CLASSES[:4], answers))
    assert tally.exclusive
    np.testing.assert_array_equal(tally.matrix(), confusion_matrix(true, answers, labels=range(5)))


def test_a_row_with_no_answer_is_missed_but_not_confused():
    tally = through_json(Targets(CLASSES, np.array([0, 0, 1])), sets_of([{0}, set(), {2}], CLASSES))
    assert (tally.missing.tolist(), tally.swaps.tolist()) == ([1, 1, 0, 0, 0], [[1, 2, 1]])


def test_without_test_rows_there_is_nothing_to_count():
    assert Tally.from_json(classes_json(None)) is None
