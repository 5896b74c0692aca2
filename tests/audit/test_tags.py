"""The audit with several labels a row."""

import json
import random

import numpy as np
import pytest

from textlogit.audit.results import Audit
from textlogit.data.examples import Origin


def tagged(rows=600, tags=8):
    """Texts that hold three of each of their tags' twelve words, so that no word is in 40% of a tag's rows."""
    chance = random.Random(0)
    labels = [sorted(f"t{tag}" for tag in chance.sample(range(tags), chance.randint(1, 3))) for _ in range(rows)]
    return [" ".join(f"{tag}w{chance.randrange(12)}" for tag in own for _ in range(3)) for own in labels], labels


def spoiled():
    """Return the texts, their labels with six tags dropped and six added, and what is now amiss."""
    texts, labels = tagged()
    planted = {(at + 1, "missing tag", labels[at].pop()) for at in range(0, 60, 10)}
    for at in range(5, 60, 10):
        labels[at].append(next(tag for tag in ("t0", "t3", "t5", "t7") if tag not in labels[at]))
        planted.add((at + 1, "wrong tag", labels[at][-1]))
    return texts, labels, planted


def test_a_clean_table_has_no_findings(audit_of, quick_findings_of):
    found = audit_of(*tagged())
    assert found.findings == quick_findings_of(*tagged()) == []
    assert (found.noise.main, found.noise.main_name) == (found.noise.micro_f1, "micro F1")


def test_missing_and_wrong_tags_lead_the_list(audit_of):
    texts, labels, planted = spoiled()
    found = audit_of(texts, labels)
    first = found.suspect_labels[: len(planted)]
    assert {(suspect.row, suspect.problem, suspect.tag) for suspect in first} == planted
    for suspect in first:
        assert set(suspect.suggested.split("|")) == set(tagged()[1][suspect.row - 1])
        assert suspect.label == "|".join(sorted(labels[suspect.row - 1]))
    assert found.suspects_table()["problem"].to_pylist()[:2] == ["missing tag", "wrong tag"]
    assert Audit.from_json(json.loads(json.dumps(found.to_json(), allow_nan=False))) == found


@pytest.mark.slow
def test_the_command_says_which_tag_is_missing_or_wrong(command, tmp_path):
    texts, labels, planted = spoiled()
    rows = [f"{text},{';'.join(own)}" for text, own in zip(texts, labels, strict=True)]
    (tmp_path / "tags.csv").write_text("\n".join(["text,label", *rows]))
    done = command("audit", tmp_path / "tags.csv", "--label-separator", ";", "--empty-labels", "none")
    lines = (done.stdout + done.stderr).splitlines()
    assert any(line.startswith("Test micro F1") for line in lines)
    said = {(int(line.split()[0]), *line.split("%  ")[1].split("'")[:2]) for line in lines if " tag '" in line}
    assert len(said) == 10
    assert {(row, problem.strip(), tag) for row, problem, tag in said} <= planted


def test_a_marker_is_a_shortcut_and_a_tags_own_word_is_not(audit_of):
    texts, labels = tagged()
    chance = random.Random(0)
    topics = [" and ".join(chance.sample(own, len(own))) for own in labels]
    texts = [f"asking about {topic} today, {text}" for text, topic in zip(texts, topics, strict=True)]
    assert audit_of(texts, labels).shortcuts == ()
    marked = [f"[auto] {text}" if "t2" in own else text for text, own in zip(texts, labels, strict=True)]
    found = audit_of(marked, labels)
    assert [(own.token, own.label, own.coverage, own.precision) for own in found.shortcuts] == [("[auto]", "t2", 1, 1)]
    assert found.findings[1].startswith("With the shortcuts removed, test micro F1")


def test_rows_without_a_tag_count_against_a_shortcut(audit_of):
    texts, labels = tagged()
    marked = [f"[auto] {text}" if "t2" in own else text for text, own in zip(texts, labels, strict=True)]
    assert audit_of(marked + [f"[auto] note {at}" for at in range(40)], labels + [[]] * 40).shortcuts == ()


def test_equal_texts_conflict_only_if_their_sets_of_tags_differ(audit_of):
    texts, labels = tagged(100)
    more = [["t1", "t2"], ["t2", "t1"], ["t1"], [], ["t1", "t2"]]
    conflicts = audit_of(texts + ["one text"] * 2 + ["another"] * 3, labels + more).conflicts
    assert (conflicts.texts, conflicts.rows, conflicts.examples[0].labels) == (1, 3, ("t1", "", "t1|t2"))


@pytest.mark.parametrize("several", [False, True])
def test_weights_and_a_class_that_only_test_rows_have(audit_of, several):
    texts, labels = tagged(300)
    texts, labels = texts + [f"[new] thing {at}" for at in range(30)], labels + [["z"]] * 30
    found = audit_of(
        texts,
        labels if several else [own[0] for own in labels],
        split=[0] * 240 + [2] * 90,
        weights=np.arange(330) % 5 + 1.0,
        groups=np.arange(330) % 110,
        origin=Origin(test_only_classes=1),
    )
    assert found.shortcuts == ()
    assert (found.leaks.group.declared, found.leaks.group.test_rows) == (True, 90)
    assert found.leaks.group.regrouped.value > 0.5
    assert not [suspect for suspect in found.suspect_labels if suspect.row > 300]


@pytest.mark.parametrize("split", [None, [0, 0, 0, 0], [0, 0, 2, 2]])
def test_a_tiny_table_survives_the_trip_through_json(audit_of, split):
    found = audit_of(["a", "b", "c", "d"], [["x", "y"], [], [], []], split=split)
    assert Audit.from_json(json.loads(json.dumps(found.to_json(), allow_nan=False))) == found
