"""The audit with several text columns and with categories."""

import random

import pytest

from textlogit.audit.categories import find_category_shortcuts
from textlogit.audit.conflicts import find_conflicts
from textlogit.audit.shortcuts import find_shortcuts
from textlogit.data.examples import Origin
from textlogit.data.inputs import Columns
from textlogit.settings.params import Params, Preprocess


def test_a_category_that_gives_the_label_away_is_named(reviews, audit_of, quick_findings_of):
    (texts, labels), chance = reviews, random.Random(0)
    queue = [f"{label} desk {chance.randrange(20)}" for label in labels]  # No one value is common.
    channel = [chance.choice(["mail", "web"]) for _ in labels]
    options = {"categories": [channel, queue], "origin": Origin(columns=Columns(("text",), ("channel", "queue")))}
    found = audit_of(texts, labels, **options)
    [shortcut] = found.category_shortcuts
    assert (shortcut.column, set(shortcut.labels), shortcut.coverage, shortcut.precision) == ("queue", {*labels}, 1, 1)
    assert shortcut.value.startswith(shortcut.labels[0])
    assert found.without_shortcuts.value < 0.8 < 0.98 < found.noise.accuracy.value
    assert "category column 'queue'" in found.findings[0]
    assert quick_findings_of(texts, labels, **options) == found.findings[:1]


def test_a_cell_that_is_empty_for_one_label_gives_it_away(reviews, dataset_of):
    texts, labels = reviews
    refund = ["" if label == labels[0] else f"case {at}" for at, label in enumerate(labels)]
    [shortcut] = find_category_shortcuts(dataset_of(texts, labels, categories=[refund]))
    assert (shortcut.labels, shortcut.value) == ((labels[0],), "")


@pytest.mark.parametrize("values", [2, 200, 700, 2000])
@pytest.mark.parametrize("rare_share", [0.5, 0.1, 0.01])
def test_an_unrelated_category_raises_no_alarm(reviews, dataset_of, values, rare_share):
    texts, chance = reviews[0], random.Random(0)
    labels = ["rare" if chance.random() < rare_share else "usual" for _ in texts]
    column = [f"v{chance.randrange(values)}" for _ in texts]
    assert find_category_shortcuts(dataset_of(texts, labels, categories=[column])) == ()


def test_equal_texts_with_different_categories_are_no_conflict(dataset_of):
    categories = [["web", "mail", "web", "Web", "", "web"]]
    dataset = dataset_of(["a", "a", "b", "b", "c", "c"], ["x", "y"] * 3, categories=categories)
    conflicts = find_conflicts(dataset, dataset.tokens.text_numbers())
    assert (conflicts.texts, conflicts.examples[0].rows) == (1, (3, 4))


def test_a_shortcut_does_not_span_two_text_columns(reviews, dataset_of):
    texts, labels = reviews
    titles = [f"{text} it is good" if label == labels[0] else text for text, label in zip(texts, labels, strict=True)]
    bodies = [f"Dear team {text}" for text in texts[1::2] + texts[::2]]

    def found(params):
        return find_shortcuts(dataset_of(titles, labels, params, more_texts=[bodies]), params)

    assert [(shortcut.token, shortcut.context) for shortcut in found(Params())] == [("it is good", None)]
    assert found(Params(preprocess=Preprocess(remove_tokens=("it is good",)))) == ()
