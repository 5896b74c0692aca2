import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.build import examples_of, one_label
from textlogit.data.examples import TEST, TRAIN, VALIDATION
from textlogit.data.python_labels import as_targets
from textlogit.errors import InputError
from textlogit.settings.params import Params, Split
from textlogit.text.dataset import prepare, split_notes

ROWS = st.lists(st.tuples(st.integers(0, 60), st.integers(0, 3), st.integers(0, 60)), min_size=1, max_size=60)
SETTINGS = st.builds(Split, st.sampled_from([0, 0.1, 0.4]), st.sampled_from([0, 0.2, 0.5]), st.booleans())


def split(texts, y, settings=None, seed=0, **columns):
    examples = examples_of(map(str, texts), one_label(y), **columns)
    return prepare(examples, Params(seed=seed, split=settings or Split())).split


def last_note(texts, labels, **columns):
    notes = []
    notes += split_notes(prepare(examples_of(texts, as_targets(labels), **columns), Params()), Params())
    return notes[-1]


def stay_together(keys, parts):
    return len(set(zip(keys, parts, strict=True))) == len(set(keys))


@given(ROWS, SETTINGS, st.integers(0, 99), st.booleans())
def test_no_text_or_group_is_on_two_sides(rows, settings, seed, grouped):
    texts, y, groups = np.array(rows).T
    written = [f"Text {text}" if at % 2 else f" text  {text}" for at, text in enumerate(texts)]
    parts = split(written, y, settings, seed, groups=groups if grouped else None)
    assert stay_together(texts, parts)
    assert not grouped or stay_together(groups, parts)
    assert TRAIN in parts
    assert settings.test or TEST not in parts
    assert settings.validation or VALIDATION not in parts


@given(st.lists(st.integers(0, 9), min_size=1, max_size=40), st.integers(0, 99))
def test_every_class_keeps_a_training_row(y, seed):
    assert set(np.array(y)[split(range(len(y)), y, Split(0.3, 0.5), seed) == TRAIN]) == set(y)


def test_each_class_is_cut_at_the_wanted_shares():
    y = np.repeat([0, 1, 2], [1000, 200, 30])
    parts = split(range(len(y)), y, Split(validation=0.1, test=0.2))
    for label, size in enumerate(np.bincount(y)):
        np.testing.assert_allclose(np.bincount(parts[y == label]), np.array([0.7, 0.1, 0.2]) * size, atol=1)


def test_the_seed_decides():
    first, again, other = (split(range(100), np.arange(100) % 2, seed=seed) for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()


def test_one_huge_group_goes_to_train():
    groups = np.maximum(np.arange(200) - 119, 0)
    for seed in range(10):
        parts = split(range(200), np.arange(200) % 2, seed=seed, groups=groups)
        assert (parts[groups == 0] == TRAIN).all() and TEST in parts


def test_equal_texts_may_part_when_asked():
    assert set(split(["same"] * 50, np.arange(50) % 2, Split(keep_together=False))) == {TRAIN, VALIDATION, TEST}


def test_a_whole_given_split_is_obeyed():
    given = np.arange(30, dtype=np.int8) % 3
    np.testing.assert_array_equal(split(["same"] * 30, np.arange(30) % 2, given_split=given), given)


def test_missing_validation_rows_come_out_of_train_by_group():
    given, groups = np.repeat(np.int8([TRAIN, TEST]), [200, 50]), np.arange(250) // 2
    parts = split(range(250), groups % 2, given_split=given, groups=groups)
    assert np.bincount(parts).tolist() == [180, 20, 50]
    assert (parts[200:] == TEST).all() and stay_together(groups, parts)


def test_a_given_split_needs_training_rows():
    with pytest.raises(InputError, match="no 'train' rows"):
        split("ab", [0, 1], given_split=np.int8([TEST, VALIDATION]))


def test_validation_alone_is_drawn_in_runs_of_neighbours():
    held_out = split(range(10_000), np.arange(10_000) % 2, Split(test=0)) == VALIDATION
    assert abs(held_out.sum() - 1_000) <= 2
    assert (held_out[1:] & held_out[:-1]).sum() > 900  # Rows drawn one by one would give about 100.


@pytest.mark.parametrize("seed", range(12))
def test_a_rare_class_inside_one_group_is_trained_on(seed):
    y, groups = np.arange(300) % 2, np.arange(300) // 10
    y[5:8] = 2
    assert (split(range(300), y, Split(0.3, 0.3), seed, groups=groups)[:10] == TRAIN).all()


def test_the_notes_say_why_nothing_was_held_out_and_which_label_is_untaught():
    texts, labels = ["thanks" if row % 10 == 0 else str(row) for row in range(100)], ["a"] * 50 + ["b"] * 50
    assert "tie up to 100 rows together" in last_note(texts, labels, groups=np.arange(100) // 10)
    assert "label 'b'" in last_note(texts, labels, given_split=np.int8([TRAIN] * 50 + [TEST] * 50))


def test_the_notes_say_when_no_text_has_a_token():
    assert "No text has a word" in last_note(["\u200b", " "], ["a", "b"])
