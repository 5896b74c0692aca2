import csv
import json
import random
from dataclasses import replace

import pytest

from textlogit.audit.results import Audit
from textlogit.settings.params import Features, Preprocess, Split, Train
from textlogit.training.defaults import small_grid


def topics(rows, classes):
    """Texts whose words tell their class, though no one word is common in it."""
    chance = random.Random(0)
    labels = [f"c{at % classes}" for at in range(rows)]
    return [" ".join(f"{label}w{chance.randrange(40)}" for _ in range(6)) for label in labels], labels


def test_changed_labels_come_first(audit_of):
    texts, true = topics(900, 3)
    assert audit_of(texts, true).findings == []
    changed = range(0, 900, 13)
    found = audit_of(texts, [true[at - 1] if at in changed else true[at] for at in range(900)])
    first = found.suspect_labels[: len(changed)]
    assert {suspect.row - 1 for suspect in first} == set(changed)
    assert all(suspect.suggested == true[suspect.row - 1] for suspect in first)
    assert all(suspect.text == texts[suspect.row - 1] for suspect in first)
    assert any("may be wrong" in line for line in found.findings)


def test_copies_of_a_wrong_label_do_not_vouch_for_each_other(audit_of):
    texts, labels = topics(600, 2)
    found = audit_of([*texts, *["c0w1 c0w2 c0w3 c0w4"] * 12], labels + ["c1"] * 12)
    assert {suspect.row for suspect in found.suspect_labels} == set(range(601, 613))


def test_equal_texts_with_different_labels(audit_of):
    texts, labels = topics(100, 2)
    conflicts = audit_of([*texts, texts[0].upper(), texts[0], texts[1]], [*labels, "c1", "c0", "c1"]).conflicts
    assert (conflicts.texts, conflicts.rows) == (1, 3)
    assert (conflicts.examples[0].rows, conflicts.examples[0].labels) == ((1, 101), ("c0", "c1"))


def test_a_tutorial_is_judged_by_the_default_settings(reviews, audit_of):
    tutorial = replace(
        small_grid(),
        split=Split(validation=0),
        preprocess=Preprocess("whitespace", stop_words=True),
        features=Features(("frequency",)),
        train=Train(("batch",), (1e-6,), ("cross_entropy",)),
    )
    found = audit_of(*reviews, tutorial)
    assert found.noise.tied_runs is None
    assert len(found.suspect_labels) >= 100
    assert found.suspect_labels == audit_of(*reviews).suspect_labels


def test_a_clearly_worse_run_is_not_tied(audit_of):
    settings = Train(("sgd",), (1e-9, 0.5, 0.6), ("cross_entropy",), initial_weights="normal")
    noise = audit_of(*topics(900, 3), replace(small_grid(), train=settings)).noise
    assert noise.tied_runs in [(1,), (2,)]


@pytest.mark.parametrize(
    ("texts", "labels", "split"),
    [
        (*topics(20, 2), None),
        (*topics(40, 2), [0] * 40),
        pytest.param(*topics(2000, 1000), None, marks=pytest.mark.slow),
        (["a", "b", "c"], ["x", "x", "y"], None),
        (["same"] * 10, ["x", "y"] * 5, [0] * 8 + [2] * 2),
        (["\u200b"] * 10, ["x", "y"] * 5, [0] * 8 + [2] * 2),
    ],
)
def test_odd_tables_survive_the_trip_through_json(audit_of, texts, labels, split):
    found = audit_of(texts, labels, split=split, others={"note": [None] * len(texts)})
    assert Audit.from_json(json.loads(json.dumps(found.to_json(), allow_nan=False))) == found
    assert found.suspects_table().num_rows == len(found.suspect_labels)
    assert found.shortcuts == ()


def test_the_only_row_of_a_class_is_no_suspect(audit_of):
    texts, labels = topics(200, 2)
    assert audit_of([*texts, "c0w1 c0w2"], [*labels, "lone"]).suspect_labels == ()


@pytest.fixture
def table(tmp_path):
    texts, labels = topics(400, 2)
    rows = [(f"{text} :(" if label == "c0" else text, label) for text, label in zip(texts, labels, strict=True)]
    rows[:2] = [("", "c0"), (f"=\x1b[2J {rows[0][0]}", "c1")]
    with (tmp_path / "table.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    return tmp_path / "table.csv"


@pytest.mark.slow
def test_the_audit_command(command, table, tmp_path):
    done = command("audit", table, "--json", "--suspects", tmp_path / "suspects.csv")
    found = json.loads(done.stdout)
    assert [shortcut["token"] for shortcut in found["shortcuts"]] == [":("]
    assert found["suspect_labels"][0]["row"] == 2
    assert found["findings"][0] in done.stderr
    assert "\\x1b" in done.stderr
    assert "\x1b" not in done.stderr + done.stdout
    with (tmp_path / "suspects.csv").open(encoding="utf-8-sig", newline="") as file:
        first = next(csv.DictReader(file))
    assert (first["row"], first["label"], first["suggested"], first["text"][:2]) == ("2", "c1", "c0", "'=")


def test_the_suspects_cannot_replace_the_table(command, table):
    before, done = table.read_bytes(), command("audit", table, "--suspects", table)
    assert done.returncode
    assert "would replace" in done.stderr
    assert table.read_bytes() == before


@pytest.mark.slow
def test_train_prints_the_quick_findings(command, table, tmp_path):
    train = "train", table, "-o", tmp_path / "model.safetensors", "--json"
    done = command(*train)
    [finding] = json.loads(done.stdout)["findings"]
    assert "':('" in finding
    assert finding in done.stderr
    assert json.loads(command(*train, "--remove-token", ":(").stdout)["findings"] == []
