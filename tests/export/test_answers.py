"""classifier.py gives the library's answers."""

import json
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textlogit import TextClassifier, limits, load
from textlogit.arrays.strings import Strings
from textlogit.data.examples import Examples
from textlogit.data.inputs import Inputs
from textlogit.data.python_inputs import as_inputs
from textlogit.data.python_labels import as_targets
from textlogit.export import classifier
from textlogit.export.folder import export
from textlogit.features.weightings import WEIGHTINGS
from textlogit.inference.answers import Answers
from textlogit.inference.head import Threshold
from textlogit.inference.header import FORMAT
from textlogit.inference.weights import Weights
from textlogit.settings.params import Features, Kind, Params, Preprocess, Train
from textlogit.text import tokenizers
from textlogit.text.dataset import prepare
from textlogit.text.tokenized import category_tokens
from textlogit.training.fitting import fit

FORMAT_1 = Path(__file__).parents[1] / "inference/format1"
# Random text has no n-gram that a model knows, so these are in the training rows and in half of the draws.
ODD = ["İYİ", "Straße", "ΟΔΟΣ", "好吃", "ｶﾞ", "👩🏽\u200d🔥", "e\u0301", "?", ":(", "the", "#tag", "x" * 101, "x" * 102]
ANY_TEXT = st.text(st.characters(exclude_categories=()) | st.sampled_from("\ud83d\ude00\u00ad\u200d\0 \n"), max_size=8)


def texts_with(words):
    pieces = st.tuples(st.sampled_from(words) | ANY_TEXT, st.sampled_from(["", " ", " ", " "])).map("".join)
    return st.lists(pieces, max_size=12).map("".join)


def assert_same(plain, model, rows):
    np.testing.assert_allclose(plain.predict_proba(rows), model.predict_proba(rows), rtol=0, atol=1e-5)
    np.testing.assert_allclose(plain.decision_function(rows), model.decision_function(rows), rtol=1e-5, atol=1e-5)
    assert plain.predict(rows) == model.predict(rows).tolist()
    assert plain.predict_labels(rows) == model.predict_labels(rows)
    answers = Answers(model, probabilities=True)
    columns = [column.to_pylist() for column in answers.columns(as_inputs(rows, model.scorer.columns))[0]]
    for row, cells in zip(rows, zip(*columns, strict=True), strict=True):
        answer = plain.answer(row, probabilities=True)
        assert list(answer) == answers.names and answer["prediction"] == cells[0]
        assert list(answer.values())[1:] == [pytest.approx(cell, abs=1e-5) for cell in cells[1:]]


PREPROCESSING = [
    Preprocess(),
    Preprocess("whitespace", remove_tokens=(":(", "STRASSE"), drop_punctuation=True),
    Preprocess(clean_tweets=True, remove_tokens=(":(", "好"), stop_words=True),
]
KINDS = [
    *(Kind(name, (1, 2), 2, (2, 4)) for name in WEIGHTINGS),
    Kind("relevance", (2, 3), 1, None),
    Kind("relevance", None, 0, (1, 3)),
    Kind("tfidf", min_df=2, top_k=30),
]


@pytest.mark.parametrize("number", range(len(KINDS)), ids=[kind.weighting for kind in KINDS])
def test_every_weighting_on_any_unicode(number, make_texts, reopened):
    texts, labels = make_texts(classes=2 + number % 2, signal=0.6)
    texts = [f"{text} {ODD[row % len(ODD)]}" for row, text in enumerate(texts)]
    rate = 1e-4 if KINDS[number].weighting == "class_counts" else 0.1
    params = Params(
        preprocess=PREPROCESSING[number % 3],
        features=Features(("kind",), {"kind": KINDS[number]}),
        train=Train(("adagrad",), (rate,), ("cross_entropy",)),
    )
    model = fit(prepare(Examples(Inputs((Strings.of(texts),)), as_targets(labels)), params), params).model
    plain = reopened(model)
    assert np.ptp(model.predict_proba(texts), axis=0).min() > 0.1
    assert_same(plain, model, [*texts[:50], "", " ".join(ODD * 2)])

    @settings(max_examples=40)
    @given(st.lists(texts_with(ODD + " ".join(texts[:3]).split()), min_size=1, max_size=4))
    def check(rows):
        np.testing.assert_allclose(plain.predict_proba(rows), model.predict_proba(rows), rtol=0, atol=1e-5)

    check()


@pytest.mark.parametrize("several", [False, True])
def test_sparse_weights(several, make_texts, reopened):
    texts, labels = make_texts(400, classes=40, signal=0.6)
    y = [[label, f"pair {int(label[-2:]) // 2}"] for label in labels] if several else labels
    model = TextClassifier().fit(texts, y).model_
    assert model.scorer.weights.is_sparse
    assert_same(reopened(model), model, [*make_texts(40, classes=40, seed=1)[0], "", " ".join(ODD)])


@pytest.mark.parametrize("share", [0, 0.05])
def test_sparse_weights_with_empty_columns_and_an_empty_bias(share, trained, make_texts, reopened):
    model = load(trained("three"))
    rows, random = len(model.scorer.weights), np.random.default_rng(0)
    places = np.flatnonzero(random.random((rows - 1) * 3) < share)
    weights = Weights.sparse(places, random.normal(size=len(places)).astype(np.float32), rows, 3)
    model = replace(model, scorer=replace(model.scorer, weights=weights))
    assert_same(reopened(model), model, [*make_texts(20, seed=1)[0], ""])


def test_a_model_of_a_largest_size(make_texts, tmp_path):
    texts, labels = make_texts(3000, classes=12)
    for name, size in {"whole": None, "small": 50_000}.items():
        TextClassifier(max_size=size).fit(texts, labels).save(tmp_path / name)
    exported = export(tmp_path / "small", tmp_path / "out")[1]
    assert exported.stat().st_size <= 50_000 < (tmp_path / "whole").stat().st_size
    assert_same(classifier.load(exported), load(tmp_path / "small"), make_texts(50, classes=12, seed=1)[0])


@pytest.mark.parametrize("marks", [126, 128, 130, 256, 200_000])
def test_a_long_run_of_marks_is_cut_where_the_library_cuts_it(marks):
    text = "a" + "\u0301" * (marks // 2) + "\u0316" * (marks // 2) + " é"
    assert [classifier.Tokenizer()(text)] == tokenizers.tokenize(Strings.of([text]), Preprocess()).to_lists()
    assert [classifier.category_tokens(text)] == category_tokens(Strings.of([text])).to_lists()


def test_several_labels_columns_categories_and_crosses_on_any_unicode(trained, reopened):
    model = load(trained("tags and columns"))
    plain = reopened(model)
    roles = [span.role for span in model.scorer.featurizer.spans]
    assert roles == ["texts", "column", "column", "category", "cross"]
    text = st.none() | texts_with(["good", "BAD", "soup", "cake", "7"])
    values = [
        "north",
        " ＮＯＲＴＨ ",
        "1",
        "1.0",
        "+1.00",
        "10.0e-1",
        "1.10",
        "01",
        1,
        1.0,
        True,
        "",
        " ",
        None,
        np.nan,
    ]

    @given(st.fixed_dictionaries({"title": text, "body": text, "shop": st.sampled_from(values) | ANY_TEXT}))
    def check(row):
        assert_same(plain, model, [row])

    check()


@pytest.mark.parametrize(("weighting", "tokenizer"), list(product(classifier.WEIGHTINGS, ["unicode", "whitespace"])))
def test_a_model_of_format_1_gives_the_releases_probabilities(weighting, tokenizer, tmp_path):
    source = FORMAT_1 / f"{weighting}-{tokenizer}.safetensors"
    if load(source).scorer.preprocess.stem:
        with pytest.raises(ValueError, match="stemmer needs NLTK"):
            export(source, tmp_path)
    else:
        expected = json.loads((FORMAT_1 / "probabilities.json").read_bytes())[source.stem]
        actual = classifier.load(export(source, tmp_path)[1]).predict_proba(list(expected))
        np.testing.assert_allclose(actual, list(expected.values()), rtol=0, atol=1e-5)


def heads_of(head):
    """Draw heads with all that can move a probability or a decision."""
    classes = len(head.classes)
    shares = st.sampled_from([0.07, 0.23, 0.41, 0.63, 0.87, 0.97])

    def numbers(values):
        return st.lists(values, min_size=classes, max_size=classes).map(np.float32)

    @st.composite
    def promises(draw):
        labels = [*draw(st.lists(st.integers(0, classes - 1), unique=True)), *draw(st.sampled_from([[], [None]]))]
        return tuple(Threshold("precision", label, 0.9, draw(shares)) for label in labels)

    if head.outputs.exclusive:
        tilts = st.none() | numbers(st.sampled_from([-1.5, 0, 0.7]))
        fields = {"temperature": shares, "offsets": tilts, "preferences": tilts, "reach": st.none() | shares}
    else:  # A gentle curve, so that no probabilities tie at 0 or 1
        curve = st.just(np.float32([-0.9, 1.5, 0.2]))
        fields = {"curve": curve, "knee": shares, "tails": numbers(shares), "thresholds": numbers(shares)}
        fields["at_least_one"] = st.booleans()
    return st.builds(replace, st.just(head), promised=promises(), **fields)


@pytest.mark.parametrize("name", ["two", "three", "tags and columns"])
def test_thresholds_promises_and_abstaining(name, trained, reopened, make_texts):
    model = load(trained(name))
    rows = make_texts(16, seed=1)[0]
    if name == "tags and columns":
        cells = product(["good", "bad", ""], ["soup", "cake", "soup cake"], ["north", "1"])
        rows = [dict(zip(["title", "body", "shop"], row, strict=True)) for row in cells]
    answered = set()

    @settings(max_examples=60)
    @given(heads_of(model.head))
    def check(head):
        plain = reopened(own := replace(model, head=head))
        assert_same(plain, own, rows)
        answered.update(map(bool, plain.predict_labels(rows)))

    check()
    assert answered == {False, True}


@pytest.mark.parametrize("labels", [[False, True], [3, 7], [1.0, 2.0]])
def test_labels_keep_their_type(labels, make_texts, reopened, tmp_path):
    texts, names = make_texts(60, classes=2)
    TextClassifier().fit(texts, [labels[int(name[-1])] for name in names]).save(tmp_path / "model")
    plain = reopened(model := load(tmp_path / "model"))
    assert_same(plain, model, texts)
    assert repr(plain.classes_) == repr(labels)


def test_what_is_written_twice_agrees():
    stop_words = Path(tokenizers.__file__).with_name("stopwords_english.txt").read_text(encoding="utf-8").split()
    assert set(stop_words) == classifier.STOP_WORDS
    assert set(classifier.WEIGHTINGS) == set(WEIGHTINGS)
    assert set(classifier.TOKENIZERS) == set(tokenizers.STORED_TOKENIZERS) - {"tweet"}
    ours = classifier.FORMAT, classifier.MAX_TEXT_BYTES, classifier.MAX_LINE_BYTES, classifier.MAX_SPELLED_CHARACTERS
    assert ours == (FORMAT, limits.MAX_TEXT_BYTES, limits.MAX_ROW_BYTES, limits.MAX_SPELLED_CHARACTERS)


def test_one_text_may_come_alone_under_its_name_or_as_text(trained, make_texts):
    plain, [text] = classifier.load(trained("three")), make_texts(1)[0]
    rows = [text, {"review": text, "text": "other"}, {"text": text, "id": 1}, None, np.nan, pd.NA, {"review": None}]
    expected = load(trained("three")).predict_proba([text] * 3 + [""] * 4)
    np.testing.assert_allclose(plain.predict_proba(iter(rows)), expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("three", "one text", "give a list"),
        ("three", {"review": ["a"]}, "give a list"),
        ("three", pd.DataFrame({"review": ["a"]}), "not a DataFrame"),
        ("three", ["a", b"b"], r"rows\[1\]: 'review' is of type bytes"),
        ("three", [5], "is of type int"),
        ("three", [{"reviews": "a"}], "the column 'review' is missing"),
        ("three", ["é" * (limits.MAX_TEXT_BYTES // 2 + 1)], "over 10 MB"),
        ("tags and columns", ["a"], "give a dict"),
        ("tags and columns", [{"title": "a", "body": "b"}], "the column 'shop' is missing"),
        ("tags and columns", [{"title": "a", "body": "b", "shop": ["north"]}], "'shop' is of type list"),
    ],
    ids=range(10),
)
def test_rows_that_would_be_misread_are_refused(name, rows, message, trained):
    with pytest.raises(classifier.InputError, match=message):
        classifier.load(trained(name)).predict(rows)


def test_a_cache_keeps_only_so_many_words_and_no_long_one():
    calls, long = [], "x" * (classifier.LONGEST_CACHED_WORD + 1)
    cached = classifier.cached_by_word(calls.append, size=2)
    for word in ["a", "a", long, long, "b", "c", "a"]:
        cached(word)
    assert calls == ["a", long, long, "b", "c", "a"]
