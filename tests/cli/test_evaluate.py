"""How `train` tests a model, and `evaluate`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, average_precision_score, f1_score

from textlogit import InputError, load


@pytest.fixture
def table(run, make_texts):
    """Return a function that saves a table in the folder where commands run, and gives it."""

    def make(name, rows=600, seed=0, **options):
        texts, labels = make_texts(rows, seed=seed, **options)
        frame = pd.DataFrame({"text": texts, "label": labels})
        frame.to_csv(name, index=False)
        return frame

    return make


@pytest.fixture
def new(run, table):
    table("old.csv")
    run("train old.csv -o model")
    return table("new.csv", seed=1)


def test_a_small_table_is_cross_validated_and_all_its_rows_teach(run, table):
    rows = table("small.csv", 100, signal=0)
    rows["text"] += [f" only{number}x" for number in range(100)]  # Nothing but memory can tell the labels.
    rows.to_csv("small.csv", index=False)
    summary = json.loads(run("train small.csv -o model --json"))
    assert sum(own["rows"] for own in summary["classes"]) == 100
    assert summary["test"]["accuracy"] < 0.5
    assert accuracy_score(rows.label, load("model").predict(rows.text)) > 0.95


def test_all_rows_changes_the_model_and_not_the_score(run, table):
    rows = table("given.csv").assign(split="train")
    rows.loc[:99, "split"] = "test"
    rows.loc[:19, ["text", "label"]] = [[f"zebra {number}", "class 02"] for number in range(20)]
    rows.to_csv("given.csv", index=False)
    plain, whole = (json.loads(run(f"train given.csv --json -o {rest}")) for rest in ("plain", "whole --all-rows"))
    assert plain["test"] == whole["test"]
    assert load("plain").predict_proba(["zebra"])[0, 2] < 0.7 < load("whole").predict_proba(["zebra"])[0, 2]


def test_predict_leaves_the_cell_empty_where_the_model_abstains(run, table):
    table("old.csv", 1500, signal=0.2)
    summary = json.loads(run("train old.csv -o model --precision 0.95 --json"))
    run("predict model old.csv -o out.csv")
    answers = pd.read_csv("out.csv")
    assert 0.3 < summary["test"]["coverage"] < 0.95 <= summary["test"]["precision"]
    assert answers.confidence[answers.prediction.isna()].max() <= answers.confidence[answers.prediction.notna()].min()


def test_the_scores_are_those_of_scikit_learn(run, new):
    result, answers = json.loads(run("evaluate model new.csv --json")), load("model").predict(new.text)
    assert result["test"]["accuracy"] == pytest.approx(accuracy_score(new.label, answers))
    assert result["test"]["macro_f1"] == pytest.approx(f1_score(new.label, answers, average="macro"))
    assert [own["f1"] for own in result["classes"]] == pytest.approx(f1_score(new.label, answers, average=None))
    assert (result["shift"]["found"], result["findings"]) == (False, [])


def test_average_precision_is_for_the_rarer_of_two_classes(run, table):
    rows = table("old.csv", 900, classes=2)
    rows[(rows.label == "class 01") | (rows.index % 3 == 0)].to_csv("old.csv", index=False)
    run("train old.csv -o model --metric average_precision")
    new = table("new.csv", seed=1, classes=2)
    expected = average_precision_score(new.label == "class 00", load("model").predict_proba(new.text)[:, 0])
    assert json.loads(run("evaluate model new.csv --json"))["test"]["average_precision"] == pytest.approx(expected)


def test_several_labels_are_scored_with_the_models_own_separator(run, table):
    for seed, name in enumerate(["old.csv", "new.csv"]):
        first, second = table(name, seed=seed), table(name, seed=seed + 5)
        rows = pd.DataFrame({"text": first.text + " " + second.text, "label": first.label + ";" + second.label})
        rows.to_csv(name, index=False)
    run("train old.csv -o model --label-separator ;")
    expected = f1_score(rows.label.str.get_dummies(";"), load("model").predict(rows.text), average="micro")
    assert json.loads(run("evaluate model new.csv --json"))["test"]["micro_f1"] == pytest.approx(expected)


def test_labels_are_found_by_their_values_and_an_unknown_one_is_an_error(run, new):
    new.loc[:29, "label"] = "other"
    pd.DataFrame({"id": new.index, "text": new.text, "verdict": new.label.str.upper()}).to_csv("new.csv", index=False)
    expected = accuracy_score(new.label, load("model").predict(new.text))
    assert json.loads(run("evaluate model new.csv --json"))["test"]["accuracy"] == pytest.approx(expected)


def test_a_table_of_one_label_can_be_scored(run, new):
    (some := new[new.label == "class 01"]).to_csv("new.csv", index=False)
    result = json.loads(run("evaluate model new.csv --json"))
    assert result["test"]["accuracy"] == pytest.approx(np.mean(load("model").predict(some.text) == "class 01"))
    assert "The mix of answers: 'class 01'" in result["shift"]["answers"]


def test_without_labels_the_shift_is_reported_alone(run, new):
    new.assign(text=new.text + " refund")[["text"]].to_csv("new.csv", index=False)
    result = json.loads(run("evaluate model new.csv --json"))
    assert "'refund' is in 100% of them" in result["shift"]["words"]
    assert result["test"]["accuracy"] is None


def test_changed_labels_show_as_confidence_against_accuracy(run, new):
    new.assign(label=np.roll(new.label, 1)).to_csv("new.csv", index=False)
    shift = json.loads(run("evaluate model new.csv --json"))["shift"]
    assert shift["words"] is None and "sure, but only" in shift["confidence"]


def test_the_training_table_is_named_as_a_leak(run, new):
    assert "Leak: model was trained on about 100% of these rows" in run("evaluate model old.csv")


def test_a_broken_promise_is_named(run, table):
    table("old.csv", 1500)
    run("train old.csv -o model --precision 0.95")
    new = table("new.csv", seed=1)
    assert "Promise:" not in run("evaluate model new.csv")
    new.assign(label=np.roll(new.label, 1)).to_csv("new.csv", index=False)
    assert "clearly below the promised 95%" in run("evaluate model new.csv")


def test_two_models_are_compared_row_by_row(run, new, table):
    table("few.csv", 30, seed=2)
    run("train few.csv -o weak")
    lead = np.subtract(*((load(name).predict(new.text) == new.label) * 1.0 for name in ("model", "weak")))
    comparison = json.loads(run("evaluate model new.csv --against weak --json"))["comparison"]
    assert comparison["difference"] == pytest.approx(lead.mean())
    assert comparison["high"] - lead.mean() == pytest.approx(1.96 * lead.sem(), rel=0.05)
    assert "model is better than weak" in run("evaluate model new.csv --against weak")
    assert "weak is worse than model" in run("evaluate weak new.csv --against model")
    assert "cannot tell model from model" in run("evaluate model new.csv --against model")


def test_a_comparison_on_the_training_rows_of_either_model_is_called_unfair(run, new, table):
    run("train new.csv -o retrained")
    table("later.csv", seed=2)
    assert "no fair comparison" in run("evaluate retrained new.csv --against model")
    assert "no fair comparison" in run("evaluate model new.csv --against retrained")
    assert "no fair comparison" not in run("evaluate retrained later.csv --against model")


def test_a_model_of_format_1_is_scored_without_a_profile(run):
    path = min((Path(__file__).parents[1] / "inference/format1").glob("relevance*.safetensors"))
    Path("model").write_bytes(path.read_bytes())
    texts = [f"a text {number}" for number in range(40)]
    pd.DataFrame({"text": texts, "label": load("model").predict(texts)}).to_csv("new.csv", index=False)
    assert "accuracy 100.0%" in (said := run("evaluate model new.csv")) and "format 1 keeps nothing" in said


@pytest.mark.slow
def test_the_report_has_the_verdict_and_the_shift(run, new):
    new.assign(text=new.text + " refund").to_csv("new.csv", index=False)
    accuracy = json.loads(run("evaluate model new.csv --report r.html --json"))["test"]["accuracy"]
    assert f"{accuracy:.1%}" in (page := Path("r.html").read_text()) and "Shift: these rows differ" in page


@pytest.mark.parametrize(
    ("columns", "flags", "message"),
    [
        ({"label": "spam"}, "", "has the labels 'spam', but model has 'class 00'"),
        ({"label": None}, "--against model", "has no labels, so two models cannot be compared"),
        ({"text": None}, "", "has no row with a text"),
        ({}, "--report new.csv", "new.csv"),
    ],
)
def test_what_cannot_be_scored_is_refused(run, new, columns, flags, message):
    new.assign(**columns).to_csv("new.csv", index=False)
    with pytest.raises(InputError, match=message):
        run(f"evaluate model new.csv {flags}")


def test_promises_for_every_label_are_judged_on_the_given_answers(run, table):
    for seed, name in enumerate(["old.csv", "new.csv"]):
        rows = table(name, 1500, seed, classes=2, signal=0.1)
        (rows := rows.assign(label=rows.label.str[-2:].map({"00": "a", "01": "b"}))).to_csv(name, index=False)
    run("train old.csv -o model --precision a=0.95 --precision b=0.95")
    answers, said = load("model").predict(rows.text), run("evaluate model new.csv")
    assert f"its precision {np.mean(rows.label[answers == 'a'] == 'a'):.1%}" in said
    assert f"It answers {pd.notna(answers).mean():.1%}" in said and "Promise:" not in said


def test_a_promise_for_all_tags_leaves_the_f1_of_the_best_answers(run, table):
    first, second = table("tags.csv", 900, signal=0.15), table("tags.csv", 900, 5, signal=0.15)
    pd.DataFrame({"text": first.text + " " + second.text, "label": first.label + ";" + second.label}).to_csv("tags.csv")
    train = "train tags.csv -o model --label-separator ; --json"
    plain, strict = (json.loads(run(train + flag))["test"] for flag in ("", " --precision 0.93"))
    assert strict["micro_f1"] == plain["micro_f1"] and strict["coverage"] < 1
