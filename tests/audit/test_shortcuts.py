import os
import random
from dataclasses import replace
from pathlib import Path

import pytest

from textlogit.audit.shortcuts import find_shortcuts
from textlogit.corpora.load import load_corpus
from textlogit.settings.params import Params, Preprocess
from textlogit.training.defaults import small_grid

TWEETS = Preprocess("tweet", clean_tweets=True, stop_words=True, drop_punctuation=True, stem=True)


@pytest.fixture
def named(dataset_of):
    def find(texts, labels, preprocess=None):
        params = Params(preprocess=preprocess or Preprocess())
        return [shortcut.token for shortcut in find_shortcuts(dataset_of(texts, labels, params), params)]

    return find


def plant(texts, labels, label, marker, every=1, place="anywhere"):
    chance, planted = random.Random(0), []
    for at, (text, own) in enumerate(zip(texts, labels, strict=True)):
        words = text.split()
        if own == label and at % every == 0:
            words.insert({"start": 0, "end": len(words), "anywhere": chance.randint(0, len(words))}[place], marker)
        planted.append(" ".join(words))
    return planted


def test_a_clean_table_has_none(reviews, named):
    assert named(*reviews) == []


@pytest.mark.parametrize("marker", ["zzqx", "[spam]", "#ad", ":(", "内部标记", "【广告】", "(Reuters)", "🙂"])
@pytest.mark.parametrize("every", [1, 2])
def test_a_marker_is_named_whole_and_can_be_removed(reviews, named, marker, every):
    texts, labels = reviews
    texts = plant(texts, labels, labels[0], marker, every)
    assert named(texts, labels) == [marker]
    assert named(texts, labels, Preprocess(remove_tokens=(marker,))) == []


def test_a_sentence_mark_is_not_part_of_the_name(reviews, named):
    texts, labels = reviews
    assert named(plant(texts, labels, labels[0], "zzqx!", place="start"), labels) == ["zzqx"]


@pytest.mark.slow
def test_a_marker_is_named_before_stemming(reviews, named):
    texts, labels = reviews
    assert named(plant(texts, labels, labels[0], "sponsoring"), labels, TWEETS) == ["sponsoring"]


def test_figures_and_the_score_without(reviews, audit_of):
    texts, labels = reviews
    split = [2 if at % 5 == 0 else 0 for at in range(len(texts))]
    found = audit_of(plant(texts, labels, labels[0], "zzqx", 2), labels, split=split)
    [shortcut] = found.shortcuts
    assert (shortcut.label, shortcut.rows, shortcut.coverage, shortcut.precision) == (labels[0], 500, 0.5, 1)
    assert shortcut.rule_accuracy == 0.75
    unplanted = audit_of(texts, labels, split=split).noise.accuracy.value
    assert found.without_shortcuts.value == pytest.approx(unplanted, abs=0.02)
    assert found.noise.accuracy.value > unplanted + 0.05


def test_a_class_of_nearly_all_rows_makes_no_word_a_shortcut(reviews, named):
    texts = reviews[0]
    labels = ["rare" if at % 50 == 0 else "usual" for at in range(len(texts))]
    assert named(texts, labels) == []
    for label in ("rare", "usual"):
        assert named(plant(texts, labels, label, "zzqx"), labels) == ["zzqx"]


@pytest.mark.parametrize("place", ["start", "end", "anywhere"])
def test_among_many_classes_a_marker_is_told_from_topic_words(named, place):
    forms = ["where is my {} now ?", "i need help with the {}", "can you check my {} for me ?", "{} is not working"]
    rows = [(forms[at % 4].format(f"thing{label}"), f"c{label}") for label in range(30) for at in range(80)]
    texts, labels = zip(*rows, strict=True)
    assert named(texts, labels) == []
    assert named(plant(texts, labels, "c7", "zzqx", place=place), labels) == ["zzqx"]


def test_loose_keywords_in_every_one_of_many_classes_are_topics(reviews, named):
    texts, labels = reviews[0], [f"c{at % 20}" for at in range(2000)]
    for label in range(20):
        texts = plant(texts, labels, f"c{label}", f"thing{label}")
    assert named(texts, labels) == []


@pytest.mark.slow
@pytest.mark.skipif("TEXTLOGIT_SOURCES" not in os.environ, reason="the tweets are not bundled; set TEXTLOGIT_SOURCES")
@pytest.mark.parametrize("preprocess", [Preprocess(), TWEETS])
def test_the_tweets_emoticons(audit_of, preprocess):
    table = load_corpus(Path(__file__).parents[2] / "data/corpora/tweets.yaml").to_pydict()
    found = audit_of(table["text"], table["label"], replace(small_grid(), preprocess=preprocess))
    assert [shortcut.token for shortcut in found.shortcuts[:2]] == [":(", ":)"]
    assert found.without_shortcuts.value < 0.85 < 0.98 < found.noise.accuracy.value


@pytest.mark.parametrize("form", ["{label} {text}", "{text} [{label}]"])
def test_a_label_written_into_every_text_of_many_classes(make_texts, named, form):
    texts, labels = make_texts(rows=600, classes=12)
    labels = [label.replace(" ", "_") for label in labels]
    stamped = [form.format(text=text, label=label) for text, label in zip(texts, labels, strict=True)]
    assert {token.strip("[]") for token in named(stamped, labels)} == set(labels)


@pytest.mark.parametrize("marker", ["Sent from my iPhone", "http://t.co/x"])
def test_a_marker_of_several_words_is_removed_whole(reviews, audit_of, marker):
    texts, labels = reviews
    found = audit_of(plant(texts, labels, labels[0], marker, place="end"), labels)
    assert marker in {shortcut.context or shortcut.token for shortcut in found.shortcuts}
    assert found.without_shortcuts.value < 0.75 < 0.99 < found.noise.accuracy.value
