"""Tables whose scores mislead, and what `train` and `audit` say of them."""

import random
import re
import shlex

import pytest

from textlogit.audit.numbers import find_number_shortcuts


def noise(rows, seed=0):
    """Texts that say nothing, though they use the words that the markers are made of."""
    chance = random.Random(seed)
    words = [f"w{at}" for at in range(300)] + "i rate it good would not see again".split()  # noqa: SIM905
    return [" ".join(chance.choices(words, k=12)) for _ in range(rows)]


def ending_in(*endings, rows=600):
    return [f"{text} {endings[at % 2]}" for at, text in enumerate(noise(rows))], ["a", "b"] * (rows // 2)


@pytest.mark.parametrize(
    "endings", [("i rate it bad", "i rate it good"), ("I would not see it again.", "I would see it again.")]
)
def test_both_closing_phrases_are_named(audit_of, endings):
    found = audit_of(*ending_in(*endings))
    assert sorted(shortcut.context or shortcut.token for shortcut in found.shortcuts) == sorted(endings)
    assert found.without_shortcuts.value < 0.65 < 0.99 < found.noise.accuracy.value


def test_a_phrase_and_a_word_that_mark_the_same_rows_are_both_named(audit_of):
    texts, labels = ending_in("i would not see again", "")
    texts = [f"zzqx {text}" if label == "a" else text for text, label in zip(texts, labels, strict=True)]
    named = {shortcut.context or shortcut.token for shortcut in audit_of(texts, labels).shortcuts}
    assert named == {"zzqx", "i would not see again"}


@pytest.mark.slow
def test_the_printed_flags_remove_the_shortcuts(command, tmp_path):
    rows = map(",".join, zip(*ending_in("i rate it bad -_-", "i rate it good"), strict=True))
    (tmp_path / "table.csv").write_text("\n".join(["text,label", *rows]))
    done = command("audit", tmp_path / "table.csv")
    flags = re.search("add (--remove-token.*)", done.stdout + done.stderr)[1]
    done = command("audit", tmp_path / "table.csv", *shlex.split(flags))
    said = done.stdout + done.stderr
    assert "Shortcut" not in said
    assert "not clearly above" in said


@pytest.mark.parametrize(
    ("form", "ranges", "names"),
    [
        ("ref {}", [(100_000, 200_000), (800_000, 900_000)], {"1#####", "8#####"}),
        ("INV{}", [(51_000, 53_000), (53_000, 54_000)], {"51###, 52###", "53###"}),
    ],
)
def test_a_range_of_numbers_is_named_with_advice_that_works(audit_of, quick_findings_of, form, ranges, names):
    chance, labels = random.Random(0), ["a", "b"] * 300
    texts = [f"{text} {form.format(chance.randrange(*ranges[at % 2]))}" for at, text in enumerate(noise(600))]
    split = [0] * 420 + [1] * 60 + [2] * 120  # A drawn split would change with the texts.
    found = audit_of(texts, labels, split=split)
    assert {shortcut.token for shortcut in found.number_shortcuts} == names
    assert found.without_shortcuts.value < 0.65 < found.noise.accuracy.value
    pattern = re.search(r"regular expression is (\S+)\.", " ".join(quick_findings_of(texts, labels)))[1]
    assert (
        audit_of([re.sub(pattern, "", text) for text in texts], labels, split=split).noise.accuracy
        == found.without_shortcuts
    )


@pytest.mark.parametrize("copies", [1, 10])
def test_numbers_that_are_unrelated_to_the_label_raise_no_alarm(dataset_of, copies):
    chance = random.Random(0)
    texts = [f"{text} ref {chance.randrange(10**6)}" for text in noise(600 // copies)] * copies
    assert find_number_shortcuts(dataset_of(texts, ["a", "b"] * 300)) == ()


def test_train_says_that_nearly_equal_texts_leak(quick_findings_of):
    chance, copies = random.Random(0), 5
    texts = [f"{text} ticket {chance.randrange(10**6)}" for text in noise(100) * copies]
    [finding] = quick_findings_of(texts, ["a", "b"] * 250, split=[0] * 400 + [2] * 100)
    assert finding.startswith("Leak: training has seen 100 of 100 test rows (100 nearly equal")


def test_a_rare_class_is_not_suspect_for_being_rare(reviews, audit_of):
    texts, labels = reviews
    chosen = [at for at, label in enumerate(labels) if label == labels[0] or at % 40 == 0]
    found = audit_of([texts[at] for at in chosen], [labels[at] for at in chosen])
    assert len(chosen) == 1025
    assert sum(suspect.label != labels[0] for suspect in found.suspect_labels) <= 25 / 3


def test_a_wrong_label_in_a_rare_class_is_still_found(audit_of):
    chance = random.Random(0)
    texts = [" ".join(f"{'r' if at < 30 else 'u'}{chance.randrange(20)}" for _ in range(6)) for at in range(1500)]
    found = audit_of(texts, ["rare"] * 33 + ["usual"] * 1467)
    assert {suspect.row for suspect in found.suspect_labels} == {31, 32, 33}


def test_a_model_that_is_worse_than_the_baseline(make_texts, audit_of, quick_findings_of):
    texts, labels = make_texts(rows=600, classes=2)
    swapped = ["class 01" if label == "class 00" else "class 00" for label in labels[400:]]
    table, split = (texts, labels[:400] + swapped), [0] * 400 + [2] * 200
    for findings in (audit_of(*table, split=split).findings, quick_findings_of(*table, split=split)):
        assert any(line.startswith("The model is worse than the baseline") for line in findings)
        assert not any("not clearly above" in line for line in findings)


def test_train_says_when_the_score_is_not_clearly_above_the_baseline(quick_findings_of):
    [finding] = quick_findings_of(noise(600), ["a", "b"] * 300)
    assert "not clearly above" in finding


def test_a_verdict_of_nothing_found_says_what_was_looked_for(reviews, audit_of):
    found, untested = audit_of(*reviews), audit_of(*reviews, split=[0] * 2000)
    assert found.findings == untested.findings == []
    assert all(
        word in found.nothing_found() for word in ("give the label away", "has seen", "wrong labels", "baseline")
    )
    assert "without test rows" in untested.nothing_found()
