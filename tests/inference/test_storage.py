from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.build import examples_of, one_label
from textlogit import InputError, TextClassifier, load
from textlogit.arrays.strings import Strings
from textlogit.features.weightings import WEIGHTINGS
from textlogit.inference.head import OneLabelHead
from textlogit.inference.model import Model
from textlogit.settings.params import Kind, Params, Preprocess
from textlogit.text.dataset import prepare
from textlogit.training.runs import Run
from textlogit.training.scorers import train_scorer

FORMAT_1 = Path(__file__).with_name("format1.safetensors")
FORMAT_1_PROBABILITIES = {
    "": [0.3488452, 0.3558109, 0.2953439],
    "unknown": [0.3117211, 0.4227126, 0.2655663],
    "good good GOOD": [0.0845416, 0.0700675, 0.8453909],
    "not very good, dullish": [0.260077, 0.1393483, 0.6005747],
    "not bad": [0.5329156, 0.1991346, 0.2679498],
    "不好吃": [0.7263037, 0.1114293, 0.162267],
    "很好 👍🏽": [0.1759003, 0.1704916, 0.6536082],
    "Cafe\u0301 so so": [0.0795457, 0.8457362, 0.0747181],
    "ｇｒｅａｔ plot!": [0.1328529, 0.1677589, 0.6993882],
}
TEXT = st.text(st.sampled_from("ab c好") | st.characters(), max_size=20)
KINDS = st.builds(
    Kind,
    weighting=st.sampled_from(list(WEIGHTINGS)),
    ngram_range=st.sampled_from([None, (1, 1), (1, 3)]),
    skip=st.integers(0, 2),
    char_range=st.sampled_from([None, (1, 4)]),
    min_df=st.integers(1, 2),
)


def test_format_1_always_gives_the_same_probabilities(tmp_path):
    """Users have such files. If this fails, change the code or add a format, and never the file or its figures."""
    load(FORMAT_1).save(tmp_path / "again")
    for model in load(FORMAT_1), load(tmp_path / "again"):
        assert model.classes_.tolist() == ["negative", "neutral", "positive"]
        for text, chances in FORMAT_1_PROBABILITIES.items():
            np.testing.assert_allclose(model.predict_proba([text])[0], chances, atol=1e-5)


@settings(max_examples=60)
@given(st.lists(TEXT, min_size=3, max_size=10), st.lists(TEXT, max_size=4), KINDS, st.integers(2, 3), st.booleans())
def test_a_loaded_model_gives_the_same_probabilities_in_any_batch(tmp_path_factory, texts, new, kind, classes, spaces):
    params = Params(preprocess=Preprocess("whitespace" if spaces else "unicode", remove_tokens=("c",)))
    rows, path = np.arange(len(texts)), tmp_path_factory.getbasetemp() / "any model"
    dataset = prepare(examples_of(texts, one_label(rows % classes)), params)
    scorer = train_scorer(dataset, rows, kind, Run("adagrad", "squared_hinge", 1, 30, 1.0), params)
    model = Model(scorer, OneLabelHead(np.arange(classes)), Strings.of([]))
    model.save(path)
    loaded, batch = load(path), new + texts
    expected = model.predict_proba(batch)
    np.testing.assert_allclose(expected.sum(axis=1), 1)
    np.testing.assert_array_equal(loaded.predict_proba(batch[::-1])[::-1], expected)
    np.testing.assert_array_equal([loaded.predict_proba([text])[0] for text in batch], expected)


def test_a_batch_that_is_cut_into_pieces_keeps_its_order(make_texts):
    model, texts = load(FORMAT_1), [*make_texts(50)[0], "good 好", "bad", "", "so so " * 50_000]
    rows = np.random.default_rng(0).integers(len(texts) - 1, size=5001)
    rows[100:116] = len(texts) - 1
    np.testing.assert_array_equal(model.predict_proba([texts[row] for row in rows]), model.predict_proba(texts)[rows])


@pytest.mark.parametrize(
    "labels",
    [
        ["007", "7"],
        ["好", "a\0\n"],
        [True, False],
        [1, "1"],
        [2**70, 1],
        [-1.0, 2.0],
        np.int8([3, 4]),
        np.array(["a", "bc"]),
    ],
    ids=repr,
)
def test_labels_keep_their_type_through_the_file(tmp_path, labels):
    fitted = TextClassifier().fit(["one", "two"], labels)
    fitted.save(tmp_path / "模型 'a'")
    predicted = load(tmp_path / "模型 'a'").predict(["one", "two"])
    assert predicted.dtype == fitted.classes_.dtype
    assert repr(predicted.tolist()) == repr(labels if isinstance(labels, list) else labels.tolist())


def test_labels_that_the_file_cannot_hold_are_refused(tmp_path):
    with pytest.raises(InputError, match="only strings and numbers"):
        TextClassifier().fit(["one", "two"], [b"a", b"b"]).save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_numpys_variable_width_strings_are_labels_too(tmp_path):
    TextClassifier().fit(["a", "b"], np.array(["x", "y"], np.dtypes.StringDType())).save(tmp_path / "model")
    assert load(tmp_path / "model").classes_.tolist() == ["x", "y"]
