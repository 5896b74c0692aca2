from dataclasses import replace

import numpy as np
import pytest

from tests.build import params_of, table_of
from textlogit import InputError, TextClassifier, load
from textlogit.data.examples import TEST, TRAIN
from textlogit.evaluation.evaluate import evaluate_fit
from textlogit.features.weightings import WEIGHTINGS
from textlogit.inference.storage import encoded
from textlogit.settings.params import KINDS, Kind
from textlogit.settings.sizes import bytes_of
from textlogit.text.dataset import prepare
from textlogit.training import heads
from textlogit.training.fitting import fit, fit_and_test
from textlogit.training.mixing import Mixing
from textlogit.training.runs import Run
from textlogit.training.scorers import score_rows, train_scorer
from textlogit.training.shrinking import USUAL_COARSENESS, rounded

SIZE = 50_000


def fitted(examples, kind=KINDS["relevance"], how=fit, **options):
    """Return a fit within SIZE, of a table whose model would be larger."""
    params = params_of(kind, max_size=SIZE, **options)
    dataset = prepare(examples, params)
    done = how(dataset, params)
    unbounded = train_scorer(dataset, dataset.rows(TRAIN), kind, done.results[done.winner].run, params)
    assert len(encoded(done.model)) <= SIZE < len(encoded(replace(done.model, scorer=rounded(unbounded))))
    return done


@pytest.mark.parametrize("classes", [2, 5, 40])
def test_rounding_moves_scores_little_and_in_proportion_to_the_coarseness(sparse_weights, make_dataset, classes):
    dataset, kind = make_dataset(rows=600, classes=classes), KINDS["relevance"]
    rows = dataset.rows(TRAIN)
    scorer = train_scorer(dataset, rows, kind, Run("adagrad", "squared_hinge", 1, 1, 1.0), params_of(kind))
    exact = score_rows(scorer, dataset, rows)
    usual, coarse = rounded(scorer), rounded(scorer, 8 * USUAL_COARSENESS)
    errors = [np.std(score_rows(own, dataset, rows) - exact) / np.std(exact) for own in (usual, coarse)]
    # An error that is uniform over a step has the deviation step / √12.
    assert 0 < errors[0] < USUAL_COARSENESS / 12**0.5 and 3 < errors[1] / errors[0] < 16
    mantissas = np.frexp(usual.weights.numbers)[0] * 2**8
    np.testing.assert_array_equal(mantissas, np.round(mantissas))
    np.testing.assert_allclose(usual.weights.bias, scorer.weights.bias, rtol=2**-8)
    np.testing.assert_array_equal(score_rows(scorer, dataset, rows), exact)


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_the_file_is_within_the_size_and_its_score_is_the_test_score(make_texts, tmp_path, weighting):
    done = fitted(table_of(*make_texts(2600, 4, signal=0.5), "plain"), Kind(weighting, (1, 3), 2))
    done.model.save(tmp_path / "model")
    assert (tmp_path / "model").stat().st_size <= SIZE
    rows, dataset = done.dataset.rows(TEST), done.dataset
    chances, y = load(tmp_path / "model").predict_proba(dataset.texts.take(rows)), dataset.targets.y[rows]
    scores = evaluate_fit(done).scores
    assert scores["accuracy"] == pytest.approx(np.mean(chances.argmax(axis=1) == y))
    assert scores["log_loss"] == pytest.approx(-np.log(chances[np.arange(len(y)), y]).mean())
    assert scores["accuracy"] > (0.3 if weighting == "class_counts" else 0.8)  # Raw class counts are a weak feature.


@pytest.mark.slow
@pytest.mark.parametrize(
    ("form", "classes", "options"),
    [
        ("plain", 5, {"precision": 0.9}),
        ("plain", 2, {"recall": {"class 01": 0.9}}),
        ("weights", 5, {"class_weight": "balanced", "metric": "macro_f1"}),
        ("columns", 3, {}),
        ("tags", 5, {"precision": 0.8}),
        ("plain", 40, {}),
    ],
    ids=str,
)
def test_a_cross_validated_table_is_within_the_size(sparse_weights, make_texts, form, classes, options):
    done = fitted(table_of(*make_texts(1800, classes, signal=0.5), form), how=fit_and_test, **options)
    assert done.is_cross_validated and bool(done.model.head.promised) == bool({"precision", "recall"} & set(options))
    assert evaluate_fit(done).scores["macro_f1"] > 0.7


def test_a_model_with_mixed_classes_and_all_rows_is_within_the_size(monkeypatch, make_texts):
    mixing, used = Mixing(np.eye(4) + 0.01 * np.arange(16).reshape(4, 4), np.zeros(4)), []
    monkeypatch.setattr(heads, "fit_mixing", lambda *_: used.append(mixing) or mixing)  # It fills in weights of 0.
    done = fitted(table_of(*make_texts(2600, 4, signal=0.5), "plain"), all_rows=True)
    assert used and done.model is not done.tested[0].model


@pytest.mark.parametrize(("letters", "length"), [("абвгдежзиклмнопрст", 9), ("abcdefghijklmnop", 80)])
def test_long_words_leave_room_for_the_weights(letters, length):
    """The profile has 500 words as JSON, where each Cyrillic letter takes six bytes."""
    random = np.random.default_rng(0)
    words, y = np.array(list(map("".join, random.choice(list(letters), (1200, length))))), np.arange(3000) % 3
    texts = [" ".join([*random.choice(words[:900], 8), *random.choice(words[900 + label :: 3], 2)]) for label in y]
    classifier = TextClassifier(max_size="50kB").fit(texts[:2500], y[:2500])
    assert len(encoded(classifier.model_)) <= SIZE
    assert classifier.score(texts[2500:], y[2500:]) > 0.9


def test_a_size_that_is_ample_gives_up_no_ngram(make_texts):
    bounded, free = (TextClassifier(max_size=size).fit(*make_texts()).model_.scorer for size in ("1GB", None))
    np.testing.assert_array_equal(bounded.weights.numbers, free.weights.numbers)


@pytest.mark.parametrize(
    ("size", "expected"),
    [("1MB", 10**6), ("1 MiB", 2**20), ("500kb", 500_000), ("1.5M", 1_500_000), (50_000, 50_000), ("2GB", 2 * 10**9)],
)
def test_sizes_are_read_as_people_write_them(size, expected):
    assert bytes_of(size) == expected


@pytest.mark.parametrize("size", ["", "big", "1TB", "-1MB", "1,5MB", "49kB", "9" * 400, 0, 1, -(10**6), True, [10**6]])
def test_a_bad_size_is_refused(size):
    with pytest.raises(InputError, match="max_size"):
        TextClassifier(max_size=size).fit(["a", "b"], [0, 1])


def test_classes_that_alone_fill_the_size_are_refused():
    labels = [f"{number:0100}" for number in range(400)]
    with pytest.raises(InputError, match=r"400 classes do not fit .*allow a larger file"):
        TextClassifier(max_size=SIZE).fit(labels, labels)
