import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError, UnsetMetadataPassedError
from sklearn.metrics import accuracy_score, recall_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.multiclass import type_of_target

from textlogit import InputError, TextClassifier, limits, load

CONTAINERS = {
    "tuple": tuple,
    "iterator": iter,
    "rows as lists": lambda values: [[value] for value in values],
    "rows as tuples": zip,
    "rows as arrays": lambda values: list(np.array(values)[:, None]),
    "series of rows": lambda values: pd.Series([[value] for value in values]),
    "arrow rows": lambda values: pa.array([[value] for value in values]),
    "numpy": np.array,
    "numpy objects": lambda values: np.array(values, object),
    "numpy column": lambda values: np.array(values)[:, None],
    "series": lambda values: pd.Series(values, index=range(len(values), 0, -1)),
    "series of objects": lambda values: pd.Series(values, dtype=object),
    "categories": lambda values: pd.Series(values, dtype="category"),
    "frame": lambda values: pd.DataFrame({"column": values}),
    "arrow": pa.array,
    "arrow slice": lambda values: pa.array(["before", *values], pa.large_string())[1:],
    "arrow chunks": lambda values: pa.chunked_array([values[:7], values[7:]]),
    "arrow dictionary": lambda values: pa.array(values).dictionary_encode(),
    "arrow table": lambda values: pa.table({"text": values}),
}


@pytest.fixture(scope="module")
def data(make_texts):
    return make_texts(150, signal=0.6)


@pytest.fixture(scope="module")
def fitted(data):
    return TextClassifier().fit(*data)


def test_it_learns_and_its_methods_agree(fitted, make_texts):
    texts, labels = make_texts(200, signal=0.6, seed=1)
    predicted, weights = fitted.predict(texts), np.arange(200)
    assert fitted.score(texts, labels) == accuracy_score(labels, predicted) > 0.9
    assert fitted.score(texts, labels, weights) == pytest.approx(
        accuracy_score(labels, predicted, sample_weight=weights)
    )
    for scores in fitted.predict_proba(texts), fitted.decision_function(texts):
        np.testing.assert_array_equal(fitted.classes_[scores.argmax(axis=1)], predicted)


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_every_container_gives_the_lists_model(data, fitted, container):
    model = TextClassifier().fit(*map(container, data))
    assert model.classes_.tolist() == fitted.classes_.tolist()
    np.testing.assert_array_equal(model.predict_proba(container(data[0])), fitted.predict_proba(data[0]))


def test_clone_and_pickle(data, fitted):
    original = TextClassifier(seed=3, learning_rates=[0.5], remove_tokens=("a",))
    assert clone(original).get_params() == original.get_params() and is_classifier(original)
    assert repr(original) == "TextClassifier(learning_rates=[0.5], remove_tokens=('a',), seed=3)"
    assert not hasattr(clone(fitted), "classes_")
    for protocol in 4, 5:
        copy = pickle.loads(pickle.dumps(fitted, protocol))
        np.testing.assert_array_equal(copy.predict_proba(data[0]), fitted.predict_proba(data[0]))


def test_pipeline_and_grid_search(data):
    pipeline = make_pipeline(FunctionTransformer(lambda frame: frame["body"]), TextClassifier())
    grid = {"textclassifier__learning_rates": [np.array([1e-9]), [1.0]], "textclassifier__epochs": np.arange(2, 3)}
    frame = pd.DataFrame({"body": data[0], "other": 0})
    search = GridSearchCV(pipeline, grid, cv=2, scoring="neg_log_loss", error_score="raise").fit(frame, data[1])
    assert (
        search.best_estimator_[-1].best_run_.learning_rate == search.best_params_["textclassifier__learning_rates"][0]
    )
    assert accuracy_score(data[1], search.predict(frame)) > 0.9


@pytest.mark.parametrize("scoring", [None, "roc_auc", "f1_macro"])
def test_cross_val_score_with_two_classes(make_texts, scoring):
    data = make_texts(150, classes=2, signal=0.6)
    assert cross_val_score(TextClassifier(), *data, cv=3, scoring=scoring, error_score="raise").min() > 0.8


@pytest.mark.parametrize(
    "labels",
    [[10, 2], [True, False], [2.0, -1.0], ["Yes", "yes "], [1, "1"], np.uint8([7, 3]), pd.array([5, 1], "Int64")],
    ids=lambda labels: repr(list(labels)),
)
def test_labels_come_back_as_they_were_given(labels):
    predicted = TextClassifier().fit(["good film", "bad plot"], labels).predict(["good", "bad"])
    assert repr(predicted.tolist()) == repr(labels if isinstance(labels, list) else labels.tolist())


@pytest.mark.parametrize("container", [list, np.array, np.float32, pd.Series, pa.array])
def test_continuous_labels_are_refused_as_in_scikit_learn(fitted, container):
    labels = container([2.0, 0.5])
    assert type_of_target(np.asarray(labels)) == "continuous"
    for method in TextClassifier().fit, fitted.score:
        with pytest.raises(InputError, match=r"continuous\. labels\[1\] is 0\.5"):
            method(["a", "b"], labels)


def test_groups_may_be_fractions_or_pairs(data):
    numbers = np.arange(150) // 5
    expected = TextClassifier().fit(*data, numbers).validation_accuracy_
    for groups in numbers / 7, [("site", number) for number in numbers]:
        assert TextClassifier().fit(*data, groups).validation_accuracy_ == expected


def test_a_model_file_with_fractions_as_labels_loads(tmp_path):
    model = TextClassifier().fit(["good", "bad"], [1.0, 2.0]).model_
    model.classes_[0] = 0.5
    model.save(tmp_path / "model")
    assert load(tmp_path / "model").predict(["good", "bad"]).tolist() == [0.5, 2.0]


@pytest.fixture
def routing():
    with config_context(enable_metadata_routing=True):
        yield


def test_routing_changes_no_score(data, fitted):
    pipeline = make_pipeline(TextClassifier())
    expected = cross_val_score(pipeline, *data, cv=2)
    with config_context(enable_metadata_routing=True):
        np.testing.assert_array_equal(cross_val_score(pipeline, *data, cv=2, error_score="raise"), expected)
        assert pipeline.fit(*data).score(*data) == fitted.score(*data)


def test_requested_groups_and_weights_reach_fit_and_score(routing):
    texts, groups = np.array([f"author{row // 5} {row}" for row in range(1000)]), np.arange(1000) // 5
    labels, weights = np.random.default_rng(0).integers(2, size=200)[groups], np.arange(1000)
    model = (
        TextClassifier().set_fit_request(groups="authors", sample_weight=False).set_score_request(sample_weight=True)
    )
    params = {"groups": groups, "authors": groups, "sample_weight": weights}
    options = {"params": params, "return_estimator": True, "return_indices": True}
    found = cross_validate(make_pipeline(pickle.loads(pickle.dumps(model))), texts, labels, cv=GroupKFold(2), **options)
    for pipeline, rows, score in zip(found["estimator"], found["indices"]["test"], found["test_score"], strict=True):
        assert pipeline[-1].validation_accuracy_ < 0.9  # Without the groups, it knows every author.
        expected = accuracy_score(labels[rows], pipeline.predict(texts[rows]), sample_weight=weights[rows])
        assert score == pytest.approx(expected)


def test_requests_follow_the_signature_and_a_clone_has_its_own(routing):
    class Wider(TextClassifier):
        def fit(self, X, y, groups=None, extra=None):
            return self

    original = Wider().set_fit_request(extra=True)
    copy = clone(original).set_fit_request(groups=False)
    assert original.get_metadata_routing().fit.requests == {"groups": None, "extra": True}
    assert copy.get_metadata_routing().fit.requests == {"groups": False, "extra": True}


def test_mistakes_in_routing_raise_what_scikit_learn_raises(data, routing):
    with pytest.raises(UnsetMetadataPassedError, match=r"TextClassifier\.fit"):
        make_pipeline(TextClassifier()).fit(*data, groups=range(150))
    with pytest.raises(TypeError, match="score takes no groups; choose from sample_weight"):
        TextClassifier().set_score_request(groups=True)
    with pytest.raises(ValueError, match="alias"):
        TextClassifier().set_fit_request(groups="not a name")
    with config_context(enable_metadata_routing=False), pytest.raises(RuntimeError, match="enable_metadata_routing"):
        TextClassifier().set_fit_request(groups=True)


def test_scikit_learns_not_fitted_error_catches_ours():
    with pytest.raises(NotFittedError) as caught:
        TextClassifier().predict(["a"])
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), InputError)  # As from a parallel search.


def test_it_works_without_scikit_learn():
    code = """
import sys, textlogit
sys.modules["sklearn"] = None
model = textlogit.TextClassifier()
try:
    model.predict(["a"])
except textlogit.InputError as error:
    print(type(error).__name__, model.fit(["a", "b"], [0, 1]).score(["a"], [0]))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["NotFittedError", "1.0"]


@pytest.mark.parametrize("seed", range(5))
def test_twenty_rows_with_a_class_of_one_row(make_texts, seed):
    texts, labels = make_texts(19, classes=2, signal=0.8, seed=seed)
    texts, labels = [*texts, "quite unlike the others"], [*labels, "rare"]
    assert TextClassifier(seed=seed).fit(texts, labels).predict(texts).tolist() == labels


def test_class_weights_find_more_of_a_rare_class(make_texts):
    texts, labels = make_texts(1200, classes=12, signal=0.15)
    y = np.array(labels) == labels[0]
    models = (TextClassifier(class_weight=weight).fit(texts[:400], y[:400]) for weight in (None, "balanced"))
    plain, balanced = (recall_score(y[400:], model.predict(texts[400:])) for model in models)
    assert balanced > plain


def test_rows_of_one_group_are_not_held_out_from_each_other():
    texts, groups = [f"author{row // 5} {row}" for row in range(1000)], np.arange(1000) // 5
    labels = np.random.default_rng(0).integers(2, size=200)[groups]
    assert TextClassifier().fit(texts, labels).validation_accuracy_ > 0.95
    assert TextClassifier().fit(texts, labels, groups).validation_accuracy_ < 0.8


def test_texts_that_are_all_empty_give_the_commonest_label():
    assert TextClassifier().fit([""] * 20, ["a"] * 5 + ["b"] * 15).predict(["", "word"]).tolist() == ["b", "b"]


@pytest.mark.parametrize("texts", [[None, float("nan"), " "], pd.Series([None, "", None], dtype="string"), pa.nulls(3)])
def test_a_missing_text_is_an_empty_one(fitted, texts):
    np.testing.assert_array_equal(fitted.predict_proba(texts), fitted.predict_proba([""] * 3))


@pytest.mark.parametrize(
    "nothing", [[], np.array([]), pd.Series([], dtype="string"), pa.chunked_array([], pa.string())]
)
def test_no_texts_give_no_predictions(fitted, nothing):
    assert fitted.predict(nothing).shape == (0,) and fitted.predict_proba(nothing).shape == (0, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("ab", [0, 1]), "texts must be a list .* not one string"),
        ((["a", "b"], "xy"), "labels must be a list .* not one string"),
        (({"a", "b"}, [0, 1]), "not set"),
        ((["a", 7], [0, 1]), r"texts\[1\] is of type int"),
        ((np.array([["a", "b"], ["c", "d"]]), [0, 1]), "one column"),
        ((["a", "b", "c"], [0, 1]), "3 texts but 2 labels"),
        ((["a", "b"], [0, 1], [0]), "2 texts but 1 groups"),
        ((["a", "b"], [0, 1], [0, None]), r"groups\[1\] is missing"),
        ((["a", "b", "c"], ["x", None, "y"]), r"labels\[1\] is missing"),
        ((["a", "b", "c"], np.array([0, 1, np.nan])), r"labels\[2\] is missing"),
        ((["a", "b"], [[[0], [1]], [[1]]]), "one string or number"),
        (([["a", "b"], ["c", "d"]], [0, 1]), r"texts\[0\] is a row of length 2; pass one column"),
        ((["a", "b"], [1.0, float("inf")]), r"labels\[1\] is inf"),
        ((["a", "b"], [1, 1]), "1 distinct"),
        (([], []), "0 distinct"),
        ((["a"] * (limits.MAX_CLASSES + 1), range(limits.MAX_CLASSES + 1)), "distinct values; give 2 to"),
        ((["a", "b" * (limits.MAX_TEXT_BYTES + 1)], [0, 1]), r"texts\[1\] is over"),
    ],
)
def test_bad_data_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        TextClassifier().fit(*arguments)


def test_bad_use_is_refused(data, fitted):
    for call, message in [
        (lambda: fitted.predict("one text"), "not one string"),
        (lambda: fitted.predict(["a"] * 4000 + [b"b"]), r"texts\[4000\] is of type bytes"),
        (lambda: fitted.score(data[0], data[1][:1]), "150 texts but 1 labels"),
        (lambda: fitted.score(*data, sample_weight=[1]), "150 texts but 1 weights"),
        (lambda: TextClassifier().predict(["a"]), "not fitted"),
        (lambda: TextClassifier().set_params(rate=1), "unknown parameter rate; choose from .*learning_rates"),
        (lambda: TextClassifier(metric="auc").fit(*data), "'auc'.*accuracy or micro_f1 or macro_f1"),
        (lambda: TextClassifier(remove_tokens="word").fit(*data), "remove_tokens.*a list"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_fitting_and_predicting_import_no_heavy_library(fitted):
    code = (
        "import sys, textlogit; textlogit.TextClassifier().fit(['a', 'b'], [0, 1]).predict(['a']); print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "numba" in modules
    assert not {"pandas", "sklearn", "nltk", "matplotlib", "distributed", "onnxruntime", "dvc"} & set(modules)


def test_loading_and_the_commands_do_not_import_scikit_learn(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    code = (
        "import sys, textlogit; textlogit.load(sys.argv[1]).predict(['a']);"
        "from textlogit.cli import audit, explain, init, predict, run, train; print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code, tmp_path / "model"], text=True).split()
    assert "textlogit.cli.train" in modules and "sklearn" not in modules
