import json
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from textlogit import InputError, TextClassifier
from textlogit.arrays.strings import Strings
from textlogit.data.python_inputs import as_labels
from textlogit.settings.params import KINDS, Features, Kind, Preprocess
from textlogit.text.dataset import prepare
from textlogit.training.fitting import fit, small_grid

TELLING = {"bad": ["awful", "boring", "差"], "good": ["lovely", "superb", "赞"], "odd": ["strange", "weird", "怪"]}
FILLERS = ["the", "film", "is", "not", "a", "banana", "Running", ",", ":)", "Café"]
TEXTS = [
    "",
    "  ",
    "awful",
    "zzz",
    "not lovely",
    "The film, the film is not not not a banana banana :) unlovely 差赞 CAFÉ running",
    "superb " * 50 + "x" * 300,
]
MORE_KINDS = {
    "binary_characters": Kind("binary", (1, 3), 2, (1, 4)),
    "counted_characters": Kind("counts", (2, 3), 1, (2, 3)),
    "class_characters": Kind("class_counts", (1, 2), 1, (2, 4)),
    "only_characters": Kind("relevance", None, 0, (2, 4)),
    "far_pairs": Kind("relevance", (1, 4), 8),
    "top_k": Kind("relevance", (1, 2), 2, (3, 5), top_k=60),
    "min_df": Kind("tfidf", (1, 2), 2, (2, 5), min_df=8),
}
DEFAULT = Preprocess()


@cache
def trained(kind=KINDS["relevance"], classes=2, preprocess=DEFAULT):
    random = np.random.default_rng(0)
    labels = list(TELLING)[:classes] * 60
    rows = [[random.choice(TELLING[label]), *random.choice(FILLERS, random.integers(7))] for label in labels]
    params = replace(small_grid(learning_rates=[1.0]), preprocess=preprocess, features=Features(("k",), {"k": kind}))
    names, y = as_labels(labels)
    return fit(prepare(Strings.of(" ".join(random.permutation(row)) for row in rows), y, names, params), params).model


def score_of(model, text, label):
    scores, at = model.decision_function([text])[0], list(model.classes_).index(label)
    return float(scores[at] if np.ndim(scores) else scores if at else -scores)


def check_sums(model):
    for text in TEXTS:
        for label in model.classes_:
            found, expected = model.explain(text, label), score_of(model, text, label)
            terms = [share for _, share in found.words] + [found.bias, found.encoder or 0]
            assert sum(terms) == pytest.approx(expected, abs=1e-5 * (1 + np.abs(terms).sum()))
            assert found.score == expected
        found = model.explain(text)
        assert found.label == found.predicted == model.predict([text])[0]
        assert found.probability == pytest.approx(model.predict_proba([text]).max())


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", [*(name for name in KINDS if name != "embedding"), *MORE_KINDS])
def test_shares_add_up_to_the_score(name, classes):
    check_sums(trained((KINDS | MORE_KINDS)[name], classes))


@pytest.mark.parametrize(
    "preprocess",
    [
        Preprocess("whitespace"),
        Preprocess("tweet", clean_tweets=True, stop_words=True, drop_punctuation=True, stem=True),
        Preprocess(remove_tokens=(":)", "not a")),
    ],
)
def test_shares_add_up_with_every_tokenizer(preprocess):
    check_sums(trained(preprocess=preprocess))


@pytest.mark.parametrize("ngrams", [True, False])
def test_the_encoder_is_one_term(ngrams):
    pytest.importorskip("onnxruntime", reason="needs the encoder extra")
    kind = KINDS["relevance"] if ngrams else Kind("relevance", None)
    model = trained(replace(kind, encoder="Xenova/all-MiniLM-L6-v2", encoder_weights=(1.0,)))
    check_sums(model)
    assert model.explain("dreadful", "bad").encoder > 0
    assert "(encoder)" in str(model.explain("dreadful"))
    assert "awful" in dict(model.strongest_words(3)["bad"])


@pytest.mark.parametrize("weighting", ["counts", "class_counts"])
def test_a_pair_is_divided_between_its_words(weighting):
    """Counts are additive, so the scores of shorter texts give each word's and each pair's weight."""
    model = trained(Kind(weighting, (1, 2), 0, (2, 3)))

    def gain(text):
        return score_of(model, text, "good") - score_of(model, "", "good")

    def pair(first, second):
        return gain(f"{first} {second}") - gain(first) - gain(second)

    left, right = pair("not", "lovely"), pair("lovely", "film")
    assert left and right
    expected = [gain("not") + left / 2, gain("lovely") + (left + right) / 2, gain("film") + right / 2]
    words, shares = zip(*model.explain("Not lovely film", "good").words, strict=True)
    assert words == ("not", "lovely", "film")
    assert shares == pytest.approx(expected, rel=1e-4, abs=1e-5)


def test_an_unseen_word_gets_the_share_of_its_characters():
    shares = dict(trained().explain("the qqq awfully film", "bad").words)
    assert shares["qqq"] == 0
    assert max(shares, key=shares.get) == "awfully"


@pytest.mark.parametrize("name", ["relevance", "tfidf", "bigrams"])
@pytest.mark.parametrize("classes", [2, 3])
def test_strongest_words_are_the_planted_ones(name, classes):
    found = trained(KINDS[name], classes).strongest_words(3)
    assert {label: sorted(dict(words)) for label, words in found.items()} == dict(list(TELLING.items())[:classes])


def test_the_estimator_explains_labels_in_their_own_type():
    estimator = TextClassifier().fit(["good one", "bad one", "good two", "bad two"] * 5, [1, 0] * 10)
    assert estimator.explain("good").label == 1
    assert estimator.explain("good", label=0).score == -estimator.explain("good").score
    assert [words[0][0] for words in estimator.strongest_words(1).values()] == ["bad", "good"]


def test_a_model_that_kept_no_words_lists_none():
    assert TextClassifier().fit(["a", "b"], ["x", "y"]).strongest_words() == {"x": [], "y": []}


def test_bad_arguments_are_refused():
    with pytest.raises(InputError, match="one string"):
        trained().explain(["a", "b"])
    with pytest.raises(InputError, match="no label 'fine'; choose from 'bad', 'good'"):
        trained().explain("a", "fine")
    with pytest.raises(InputError, match="from 1 up"):
        trained().strongest_words(0)


def test_the_command_prints_no_control_characters(tmp_path):
    model = replace(trained(preprocess=Preprocess("whitespace")), classes_=np.array(["bad\x1b[2J", "good\n"], object))
    model.save(tmp_path / "model")

    def explain(*arguments):
        command = [sys.executable, "-m", "textlogit", "explain", tmp_path / "model", *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout

    shown, listed = explain("awful \x1b[31m\u202e\x9b"), explain("--top", "2")
    assert shown.startswith("bad\\x1b[2J, with probability")
    assert "\\x1b[31m\\u202e\\x9b" in shown
    assert len(listed.splitlines()) == 2
    assert (shown + listed).replace("\n", "").isprintable()
    found = json.loads(explain("superb film", "--json"))
    assert [word["word"] for word in found["words"]] == ["superb", "film"]
    assert found["score"] == score_of(model, "superb film", "good\n")
    assert [len(entry["words"]) for entry in json.loads(explain("--top", "2", "--json"))] == [2, 2]
