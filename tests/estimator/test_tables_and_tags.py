"""DataFrames, several labels and weights in Python, with scikit-learn's tools."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer

from textlogit import TextClassifier, load
from textlogit.errors import InputError

WORDS = {"bread": "dough", "eggs": "yolk", "fish": "salmon"}  # Each tag's word
FILLERS = ["how", "long", "can", "keep", "best", "way", "make", "cook", "warm", "cold", "pan", "oven"]
_random = np.random.default_rng(0)
TAGS = [[tag for tag in WORDS if _random.random() < 0.4] for _ in range(300)]
TEXTS = [" ".join([*_random.choice(FILLERS, 4), *map(WORDS.get, own)]) for own in TAGS]
MATRIX = MultiLabelBinarizer().fit_transform(TAGS)
FRAME = pd.DataFrame({"title": TEXTS[::-1], "body": TEXTS, "shop": np.arange(300) % 3})
NAMED = {
    "lists": TAGS,
    "sets": list(map(set, TAGS)),
    "series": pd.Series(TAGS, index=range(300, 0, -1)),
    "arrow": pa.array(TAGS),
    "frame": pd.DataFrame(MATRIX.astype(bool), columns=list(WORDS)),
}
NUMBERED = {"array": MATRIX, "sparse": csr_array(MATRIX), "rows": MATRIX.tolist(), "cells": pd.Series(list(MATRIX))}


@pytest.fixture(scope="module")
def fitted():
    return TextClassifier().fit(TEXTS, TAGS)


@pytest.mark.parametrize("form", NAMED | NUMBERED)
def test_every_form_of_tags_gives_the_same_model(fitted, form):
    y = (NAMED | NUMBERED)[form]
    model = TextClassifier().fit(TEXTS, y)
    assert model.classes_.tolist() == (list(WORDS) if form in NAMED else [0, 1, 2])
    if form in NUMBERED:  # A model learns from the labels' names too, so only one of numbers can be the same.
        fitted = TextClassifier().fit(TEXTS, [set(np.flatnonzero(row).tolist()) for row in MATRIX])
    np.testing.assert_array_equal(model.predict_proba(TEXTS), fitted.predict_proba(TEXTS))
    assert model.score(TEXTS, y) == 1


def test_predict_gives_a_matrix_and_predict_labels_lists(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    for model in (fitted, load(tmp_path / "model")):
        assert f1_score(MATRIX, model.predict(TEXTS), average="micro") == 1
        assert model.predict_labels(TEXTS) == TAGS
        assert model.predict([]).shape == model.predict_proba([]).shape == (0, 3)


def test_score_is_scikit_learn_s_subset_accuracy(fitted):
    truth, weights = MATRIX.copy(), np.arange(300)
    truth[::7, 0] ^= 1
    expected = accuracy_score(truth, fitted.predict(TEXTS), sample_weight=weights)
    assert fitted.score(TEXTS, truth, weights) == pytest.approx(expected) and expected < 0.9


@pytest.mark.parametrize("scoring", [None, "f1_micro", "f1_macro", "roc_auc", "average_precision"])
def test_cross_validation_of_a_frame_with_tags(scoring):
    model = TextClassifier(text=["title", "body"], category="shop")
    assert cross_val_score(model, FRAME, MATRIX, cv=2, scoring=scoring, error_score="raise").min() > 0.9


def test_a_pipeline_cross_predicts_probabilities():
    pipeline = make_pipeline(FunctionTransformer(lambda frame: frame[["body"]]), TextClassifier())
    chances = cross_val_predict(pipeline, FRAME, MATRIX, cv=2, method="predict_proba")
    np.testing.assert_array_equal(chances > 0.5, MATRIX)


def test_columns_are_found_by_name_in_any_kind_of_table():
    model = TextClassifier(category="shop").fit(FRAME, TAGS)
    expected = model.predict_proba(FRAME)
    turned = FRAME[["shop", "body", "title"]].assign(id=1, shop=FRAME.shop.astype(float))
    for table in (turned, FRAME.astype("category"), pa.table(FRAME), FRAME.to_dict("list"), FRAME.to_dict("records")):
        np.testing.assert_array_equal(model.predict_proba(table), expected)
    assert model.predict_labels([{"title": None, "body": "how long keep yolk", "shop": "new"}]) == [["eggs"]]
    with pytest.raises(InputError, match="lacks the column 'title'"):
        model.predict(FRAME.drop(columns="title"))
    with pytest.raises(InputError, match="pass a DataFrame"):
        model.predict(TEXTS)
    with pytest.raises(InputError, match="row 1 is not a record"):
        model.predict([{"title": "a", "body": "b", "shop": 1}, None])


def test_a_column_that_is_no_text_is_named():
    with pytest.raises(InputError, match=r"X\['shop'\]\[0\] is of type int"):
        TextClassifier().fit(FRAME, TAGS)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([["a"], ["a", None]], r"labels\[1\] lists a missing value"),
        ([["a", "b"], None], r"labels\[1\] is not a list"),
        (pd.DataFrame({"a": [1, None], "b": [1, 0]}, dtype="Int64"), "matrix of 0 and 1"),
        (np.array([[0, 2], [1, 0]]), "matrix of 0 and 1"),
    ],
)
def test_refused_tags(y, message):
    with pytest.raises(InputError, match=message):
        TextClassifier().fit(TEXTS[:2], y)


@pytest.mark.parametrize("y", [MATRIX, MATRIX[:, 0]], ids=["tags", "one label"])
def test_weight_zero_is_no_row_and_the_unit_changes_nothing(y):
    texts, weights = np.array(TEXTS), np.arange(300) % 4

    def scores(rows, weights):
        return TextClassifier().fit(texts[rows], y[rows], sample_weight=weights[rows]).decision_function(TEXTS)

    expected = scores(slice(None), weights)
    np.testing.assert_array_equal(scores(weights > 0, weights), expected)
    np.testing.assert_allclose(scores(slice(None), weights * 0.001), expected, atol=1e-4)


def test_the_heavier_of_two_contrary_rows_wins():
    texts, labels = [f"{text} odd" for text in TEXTS] * 2, ["a"] * 300 + ["b"] * 300
    for heavy in "ab":
        weights = [5 if label == heavy else 1 for label in labels]
        assert set(TextClassifier().fit(texts, labels, sample_weight=weights).predict(texts)) == {heavy}
