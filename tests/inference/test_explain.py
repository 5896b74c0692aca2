import json
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from textlogit import InputError, TextClassifier
from textlogit.arrays.strings import Strings
from textlogit.data.examples import Examples, Origin
from textlogit.data.inputs import Columns, Inputs
from textlogit.data.python_labels import as_targets
from textlogit.features.weightings import WEIGHTINGS
from textlogit.settings.params import KINDS, Features, Kind, Preprocess
from textlogit.text.dataset import prepare
from textlogit.training.defaults import small_grid
from textlogit.training.finalize import finalize
from textlogit.training.fitting import fit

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
COLUMNS = Columns(("title", "body"), ("channel", "desk"))
ROWS = [
    dict(zip(COLUMNS.names, cells, strict=True))
    for cells in [
        ("Awful film", TEXTS[5], "mail", "bad"),
        ("", "not lovely", "", "any"),
        ("superb superb", "", "a new value", "Good"),
        ("", "", "chat", ""),
    ]
]


@cache
def trained(kind=KINDS["relevance"], classes=2, preprocess=DEFAULT):
    random = np.random.default_rng(0)
    labels = list(TELLING)[:classes] * 60
    rows = [[random.choice(TELLING[label]), *random.choice(FILLERS, random.integers(7))] for label in labels]
    params = replace(small_grid(learning_rates=[1.0]), preprocess=preprocess, features=Features(("k",), {"k": kind}))
    texts = Strings.of(" ".join(random.permutation(row)) for row in rows)
    return fit(prepare(Examples(Inputs((texts,)), as_targets(labels)), params), params).model


@cache
def trained_on_columns(kind=KINDS["relevance"], form="two classes"):
    """Return a model with every role of block, whichever run validation would choose."""
    random = np.random.default_rng(0)
    labels = list(TELLING)[: 2 if form == "two classes" else 3] * 100
    others = random.permutation(labels) if form == "tags" else labels
    cells = [
        [" ".join([random.choice(TELLING[label]), *random.choice(FILLERS, 2)]) for label in labels],
        [" ".join([*random.choice(FILLERS, 4), random.choice(TELLING[label])]) for label in others],
        random.choice(["mail", "chat", ""], len(labels)).tolist(),
        [label if random.random() < 0.5 else "any" for label in labels],
    ]
    title, body, channel, desk = map(Strings.of, cells)
    targets = as_targets([{a, str(b)} for a, b in zip(labels, others, strict=True)] if form == "tags" else labels)
    examples = Examples(Inputs((title, body), (channel, desk)), targets, origin=Origin(columns=COLUMNS))
    params = replace(small_grid(learning_rates=[1.0], epochs=2), features=Features(("k",), {"k": kind}))
    done = fit(prepare(examples, params), params)
    crossed = next(result for result in done.results if result.run.cross_weight)
    return finalize(done.dataset, crossed, params).model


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


def check_column_sums(model):
    assert {block.reading.role for block in model.scorer.featurizer.blocks} == {"texts", "column", "category", "cross"}
    for row in ROWS:
        for label in model.classes_:
            found, expected = model.explain(row, label), score_of(model, row, label)
            shares, rest = [share for _, share in found.words + found.categories], found.bias + (found.encoder or 0)
            close = pytest.approx(expected, abs=1e-5 * (1 + np.abs(shares).sum()))
            assert sum(shares) + rest == close
            assert sum(found.columns.values()) + rest == close


@pytest.mark.parametrize("form", ["two classes", "three classes", "tags"])
@pytest.mark.parametrize("weighting", WEIGHTINGS)
@pytest.mark.slow
def test_shares_add_up_over_every_block(weighting, form):
    check_column_sums(trained_on_columns(Kind(weighting, (1, 2), 1, (2, 3)), form))


@pytest.mark.slow
@pytest.mark.parametrize("form", ["two classes", "tags"])
def test_shares_add_up_with_columns_and_an_encoder(form):
    pytest.importorskip("onnxruntime", reason="needs the encoder extra")
    model = trained_on_columns(replace(KINDS["embedding"], encoder_weights=(1.0,)), form)
    check_column_sums(model)
    assert model.explain(ROWS[0]).encoder


def test_each_share_stands_under_its_column():
    found = trained_on_columns().explain(
        {"title": "awful", "body": "so superb", "channel": "new", "desk": "bad"}, "bad"
    )
    assert found.word_columns == ["title", "body", "body"]
    assert found.columns["title"] > 0 > found.columns["body"]
    assert found.columns["desk"] > 0 == found.columns["channel"]
    named = [line[33:] for line in str(found).splitlines()[1:6]]
    assert named == ["title: awful", "body: so", "body: superb", "channel=new", "desk=bad"]


def test_each_tag_is_explained_by_its_own_word():
    model, row = trained_on_columns(form="tags"), {"title": "awful", "body": "weird", "channel": "", "desk": ""}
    assert model.explain(row).predicted == ["bad", "odd"]
    assert "(the prediction is bad, odd)" in str(model.explain(row, "good"))
    assert [max(model.explain(row, tag).words, key=lambda word: word[1])[0] for tag in ("bad", "odd")] == [
        "awful",
        "weird",
    ]
    assert {tag: sorted(dict(words)) for tag, words in model.strongest_words(3).items()} == TELLING


def test_tags_can_share_a_strongest_word():
    texts, tags = ["dough", "cake", "steak"], [["bread", "baking"], ["baking"], ["meat"]]
    model = TextClassifier().fit([f"{texts[row % 3]} {row}" for row in range(90)], tags * 30)
    found = {tag: sorted(dict(words)) for tag, words in model.strongest_words().items()}
    assert found == {"baking": ["cake", "dough"], "bread": ["dough"], "meat": ["steak"]}


@pytest.mark.slow
def test_the_command_takes_a_cell_for_each_column(tmp_path):
    trained_on_columns().save(tmp_path / "model")
    command = [sys.executable, "-m", "textlogit", "explain", tmp_path / "model", "awful", "film", "mail", "", "--json"]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert [(word["column"], word["word"]) for word in found["words"]] == [("title", "awful"), ("body", "film")]
    assert list(found["columns"]) == list(COLUMNS.names)


@pytest.mark.slow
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


@pytest.mark.slow
def test_the_command_prints_no_control_characters(tmp_path):
    model = trained(preprocess=Preprocess("whitespace"))
    model = replace(model, head=replace(model.head, classes=np.array(["bad\x1b[2J", "good\n"], object)))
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
