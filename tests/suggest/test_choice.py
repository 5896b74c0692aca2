"""The choice of rows, against plain linear algebra and tables whose best rows are known."""

import numpy as np
import pytest

from textlogit.arrays.strings import Strings
from textlogit.data.examples import TEST, TRAIN, Examples
from textlogit.data.inputs import Inputs
from textlogit.data.python_labels import as_targets
from textlogit.suggest import batch, choice
from textlogit.suggest.choice import choose_rows, train_guide
from textlogit.suggest.likeness import likeness
from textlogit.text.tokens import Tokens
from textlogit.training.defaults import small_grid

PARAMS = small_grid()


def inputs(texts):
    return Inputs((Strings.of(texts),))


def chosen(pool, texts, labels, count):
    guide = train_guide(Examples(inputs(texts), as_targets(labels)), PARAMS)
    return choose_rows(inputs(pool), inputs(texts), guide, count, PARAMS)


def test_each_pick_removes_the_most_variance_from_a_posterior_computed_afresh():
    random = np.random.default_rng(0)
    X, doubts, labelled = random.normal(size=(45, 12)) / 3, random.random(40), 5
    prior = X @ X.T

    def variances(seen):
        inverse = np.linalg.inv(prior[np.ix_(seen, seen)] + batch.NOISE * np.eye(len(seen)))
        return np.diag(prior - prior[:, seen] @ inverse @ prior[seen])[labelled:]

    seen = list(range(labelled))
    for _ in range(15):
        gains = {}
        for row in set(range(labelled, 45)) - set(seen):
            removed = doubts * (variances(seen) - variances([*seen, row]))
            gains[row] = (doubts * variances(seen))[row - labelled] * np.delete(removed, row - labelled).sum()
        seen.append(max(gains, key=gains.get))
    covariance = batch.after_labelling(prior, labelled)
    picks = batch.pick_batch(covariance, doubts, np.zeros(40, int), np.zeros(1), 15)
    assert (picks + labelled).tolist() == seen[labelled:]


def test_of_equally_useful_rows_the_rare_class_comes_first():
    covariance, classes = np.eye(6) + 0.1, np.array([0, 0, 0, 1, 1, 2])
    picks = batch.pick_batch(covariance, np.ones(6), classes, np.array([90, 9, 0]), 3)
    assert classes[picks].tolist() == [2, 1, 1]


def test_likeness_is_a_cosine_that_follows_shared_words():
    texts = ["my card was refused", "my card was refused", "my card was stolen", "zzz qqq", ""]
    cosines = likeness(Tokens.of([text.split() for text in texts]))
    assert cosines[0, 1] == pytest.approx(1, abs=1e-5) and 0.2 < cosines[0, 2] < 0.8
    assert cosines[0, 3] == pytest.approx(0, abs=0.05) and np.linalg.eigvalsh(cosines).min() > -1e-5


def test_doubtful_rows_come_before_clear_ones(make_texts):
    texts, labels = make_texts(rows=500, signal=0.9)
    doubtful = make_texts(rows=60, signal=0, seed=1)[0]
    assert (chosen(texts[300:] + doubtful, texts[:300], labels[:300], 20) >= 200).sum() >= 17


def test_an_unseen_topic_is_found_but_does_not_fill_the_batch(make_texts):
    texts, labels = make_texts(rows=600)
    unseen = [f"my invoice is wrong, number {number}" for number in range(40)]
    assert 1 <= (chosen(texts[100:] + unseen, texts[:100], labels[:100], 20) >= 500).sum() <= 4


def test_test_labels_have_no_say(make_texts):
    texts, labels = make_texts(rows=150)
    split = np.repeat(np.array([TRAIN, TEST], np.int8), [100, 50])
    one, other = (
        train_guide(Examples(inputs(texts), as_targets(own), given_split=split), PARAMS)
        for own in (labels, labels[:100] + labels[:50])
    )
    np.testing.assert_array_equal(one.model.predict_proba(texts), other.model.predict_proba(texts))
    assert one.class_rows.tolist() == np.unique(labels[:100], return_counts=True)[1].tolist()


def test_a_large_pool_is_sampled_and_many_rows_come_in_batches(make_texts, monkeypatch):
    for name, value in {"_MOST_SCORED_ROWS": 200, "_CANDIDATES": 40, "_BATCH": 10, "_MOST_VARIED": 30}.items():
        monkeypatch.setattr(choice, name, value)
    sizes = []
    monkeypatch.setattr(choice, "likeness", lambda tokens: sizes.append(len(tokens)) or likeness(tokens))
    texts, labels = make_texts(rows=1_000)
    pool = texts[50:] * 2
    assert len({pool[place] for place in chosen(pool, texts[:50], labels[:50], 70)}) == 70
    assert sizes == [90, 100, 110]
