"""Which rows are gathered, within which bounds, and what the user is told."""

import numpy as np
import pytest

from tests.build import examples_of
from tests.teaching.topics import texts_and_labels
from textlogit import limits
from textlogit.arrays.strings import Strings
from textlogit.data.examples import Unlabelled
from textlogit.data.inputs import Inputs
from textlogit.data.python_labels import as_targets
from textlogit.messages import ignore
from textlogit.teaching.gathering import with_pool
from textlogit.teaching.neighbours import nearest, smoothed, unit
from textlogit.text.dataset import prepare
from textlogit.training.defaults import small_grid


def pool_of(others, labelled=30, tell=ignore, split=None, **settings):
    texts, labels = texts_and_labels(labelled)
    unlabelled = Unlabelled(Inputs((Strings.of(others),)), np.arange(len(others))) if others else None
    examples, params = (
        examples_of(texts, as_targets(labels), unlabelled=unlabelled, given_split=split),
        small_grid(**settings),
    )
    return with_pool(prepare(examples, params), params, tell).pool


def some_texts(rows):
    return texts_and_labels(rows, seed=1)[0]


@pytest.mark.parametrize(
    ("labelled", "unlabelled", "most", "expected"),
    [(30, 49, "auto", 0), (30, 50, "auto", 50), (200, 70, "auto", 0), (200, 100, "auto", 100), (30, 200, 0, 0),
     (30, 200, 60, 60), (30, 700, "auto", 500), (30, 700, 600, 600), (30, 200, 10**9, 200)],
)  # fmt: skip
def test_how_many_rows_are_tried_without_a_teacher(labelled, unlabelled, most, expected):
    assert len(pool_of(some_texts(unlabelled), labelled, max_unlabelled=most) or ()) == expected


def test_repeated_and_empty_rows_count_once_or_not_at_all():
    others = some_texts(60)
    pool = pool_of([*others, "", " ", *map(str.upper, others), *texts_and_labels(30)[0]])
    assert pool.inputs.texts[0].to_list() == others
    assert pool_of(["the same"] * 100) is None


@pytest.mark.slow
def test_a_teacher_and_its_student_read_bounded_amounts_of_long_texts(teacher, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TEACHER_CHARACTERS", 100)
    monkeypatch.setattr(limits, "MAX_POOL_BYTES", 3_000)
    long = [f"{text} " * 50 for text in some_texts(100)]
    assert {len(text) for text in long} == {2_100}
    assert pool_of(long, teacher=teacher).unlabelled == 3_000 // 100
    monkeypatch.setattr(limits, "MAX_POOL_BYTES_WITHOUT_TEACHER", 21_000)
    pool = pool_of(long, teacher=teacher)
    assert pool.unlabelled == 10 < len(pool)
    assert sum(map(len, pool.inputs.texts[0].to_list()[10:])) <= 3_000


@pytest.mark.slow
def test_a_made_up_row_has_no_piece_of_a_removed_phrase(teacher):
    pool = pool_of(
        [f"{text} Sent from my phone" for text in some_texts(60)], teacher=teacher, remove_tokens=["sent from my phone"]
    )
    assert len(pool) > pool.unlabelled == 60
    assert not {"sent", "from", "my", "phone"} & {word for row in pool.tokenized.joined.to_lists() for word in row}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("unlabelled", "options", "expected"),
    [
        (60, {}, "30 labelled rows, 60 unlabelled rows"),
        (0, {}, "30 labelled rows"),
        (60, {"max_unlabelled": 0}, "30 labelled rows, 0 of 60 unlabelled rows"),
        (0, {"split": np.repeat(np.int8([0, 1, 2]), [18, 6, 6])}, "24 train and validation rows"),
    ],
)
def test_the_teacher_says_what_it_reads(teacher, unlabelled, options, expected):
    lines = []
    pool_of(some_texts(unlabelled), tell=lines.append, teacher=teacher, **options)
    assert lines[0] == f"The teacher reads {expected}, made-up rows and single words."
    assert lines[1].startswith("Encoded ")


def test_neighbours_are_scikit_learns(extra):
    from sklearn.neighbors import NearestNeighbors

    vectors, crowd = np.split(unit(np.random.default_rng(0).normal(size=(1_200, 8))), [1_100])  # Over one block
    places = NearestNeighbors(n_neighbors=5, metric="cosine").fit(crowd).kneighbors(vectors, return_distance=False)
    np.testing.assert_array_equal(nearest(vectors, crowd, 5), np.sort(places))
    half_way = (vectors + crowd[places].mean(axis=1)) / 2
    np.testing.assert_allclose(smoothed(vectors, crowd, 5) * np.linalg.norm(half_way, axis=1)[:, None], half_way)
