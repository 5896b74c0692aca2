"""Quick versions of the study in benchmarks/trust.py, on the bundled review sentences."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks import draws

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def pool():
    table = pd.read_csv(Path(__file__).parents[2] / "data/corpora/polarity.csv")
    return draws.Rows(table.text.to_numpy(object), table.label.to_numpy(object))


def drawn(experiment, pool, count, **options):
    return [experiment(pool, np.random.default_rng(seed), **options) for seed in range(count)]


def overconfidence(answers):
    given, stated, right = np.sum(answers, axis=0)
    assert given > 30
    return (stated - right) / given


def test_the_interval_covers_the_truth_when_each_row_stands_ten_times(pool):
    assert np.mean(drawn(draws.interval_covers, pool, 30, size=250, copies=10)) >= 0.9


@pytest.mark.parametrize("size", [50, 200])
def test_a_small_table_gives_true_confidences(pool, size):
    assert abs(overconfidence(drawn(draws.confident_answers, pool, 20, size=size, least=0))) < 0.08
    # So few review sentences teach too little for any answer to be right in nine of ten.
    assert sum(own.given for own in drawn(draws.confident_answers, pool, 20, size=size, least=0.9)) < 60  # Of 60,000


def test_balanced_weights_leave_the_probabilities_true(pool):
    assert abs(overconfidence(drawn(draws.rare_answers, pool, 10))) < 0.08


@pytest.mark.parametrize("change", ["added", "corrected", "reordered"])
def test_a_small_change_keeps_the_test_rows(pool, change):
    assert min(drawn(draws.staying_share, pool, 5, change=change)) >= 0.97


def test_a_rare_class_is_not_listed_as_wrong_labels(pool):
    assert np.mean(drawn(draws.suspected_share, pool, 3)) < 0.25


def test_macro_f1_as_the_metric_raises_macro_f1(pool):
    assert np.mean(drawn(draws.macro_f1_gain, pool, 4)) > 0.02


def test_foreign_test_rows_are_named(pool, make_texts):
    assert all(drawn(draws.foreign_test_is_named, pool, 2, foreign=np.array(make_texts(600)[0], object)))


def test_random_halves_raise_no_alarm(pool):
    assert np.mean(drawn(draws.halves_raise_alarm, pool, 100, size=300)) < 0.05


@pytest.mark.parametrize(
    ("kind", "level", "label"), [("precision", 0.8, None), ("precision", 0.75, "positive"), ("recall", 0.8, "positive")]
)
def test_a_promise_holds_in_nine_of_ten_draws(pool, kind, level, label):
    outcomes = drawn(draws.promise_outcome, pool, 20, size=1500, kind=kind, level=level, label=label)
    assert np.mean([own is not None and own.is_kept for own in outcomes]) >= 0.9
    assert 0.1 < np.mean([own.share_answered for own in outcomes if own]) < 0.9
