"""Several labels, several columns, held-out files and weights, from `train` to `predict`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from textlogit import load
from textlogit.errors import InputError
from textlogit.tables.read import read_table

WORDS = {"bread": "dough", "eggs": "yolk", "fish": "salmon"}  # Each tag's word
FILLERS = ["how", "long", "can", "keep", "best", "way", "make", "cook", "warm", "cold", "pan", "oven"]
NEW = pd.DataFrame({"text": ["how keep dough yolk", "best way salmon", "how long can keep"]})
NEW_TAGS = [{"bread", "eggs"}, {"fish"}, set()]


def save(table, name):
    if name.endswith(".jsonl"):
        table.to_json(name, orient="records", lines=True)
    else:
        (table.to_parquet if name.endswith(".parquet") else table.to_csv)(name, index=False)


def records(output):
    return list(map(json.loads, output.splitlines()))


def model_bytes(run, arguments):
    run(f"train {arguments} -o same")
    return Path("same").read_bytes()


def filler(random):
    return " ".join(random.choice(FILLERS, 4))


def tagged(rows=400):
    random = np.random.default_rng(0)
    tags = [[tag for tag in WORDS if random.random() < 0.4] for _ in range(rows)]
    return pd.DataFrame({"text": [" ".join([filler(random), *map(WORDS.get, own)]) for own in tags], "label": tags})


def tickets(rows=400, seed=0):
    """Half the rows have the telling word in the subject, and no body."""
    random = np.random.default_rng(seed)
    labels = random.choice(list(WORDS), rows)
    subjects = [filler(random) + f" {WORDS[label]}" * (at % 2) for at, label in enumerate(labels)]
    bodies = ["" if at % 2 else f"{filler(random)} {WORDS[label]}" for at, label in enumerate(labels)]
    return pd.DataFrame({"subject": subjects, "body": bodies, "label": labels})


@pytest.fixture
def tag_model(run):
    save(tagged(), "tags.jsonl")
    save(NEW, "new.csv")
    return run("train tags.jsonl -o model")


def test_every_form_of_tags_gives_the_same_model(run, tag_model):
    table, expected = tagged(), load("model").predict_proba(NEW)
    assert f"Training on {table.label.map(len).eq(0).sum()} rows with none of the labels" in tag_model
    save(table, "lists.parquet")
    save(table, "python.csv")
    save(table.assign(label=table.label.map(";".join)), "joined.csv")
    save(pd.DataFrame({"text": table.text} | {tag: [tag in own for own in table.label] for tag in WORDS}), "wide.csv")
    lines = ("".join(f"__label__{tag} " for tag in own) + text for text, own in table.itertuples(index=False))
    Path("cooking.train").write_text("\n".join(lines))
    for form in (
        "lists.parquet",
        "python.csv",
        "joined.csv --label-separator ;",
        "wide.csv --label bread --label eggs --label fish",
        "cooking.train",
    ):
        run(f"train {form} -o other")
        np.testing.assert_array_equal(load("other").predict_proba(NEW), expected, form)


@pytest.mark.parametrize("name", ["out.jsonl", "out.parquet", "out.csv", "out.tsv", "out.xlsx"])
def test_tags_are_lists_where_the_format_has_them_and_else_joined(run, tag_model, name):

    run(f"predict model new.csv --probabilities -o {name}")
    rows = read_table(name).to_pylist()
    has_lists = name in ("out.jsonl", "out.parquet")
    for row, expected, chances in zip(rows, NEW_TAGS, load("model").predict_proba(NEW), strict=True):
        tags, confidences = (
            json.loads(row[key]) if has_lists else row[key].split("|") if row[key] else []
            for key in ("prediction", "confidence")
        )
        assert set(tags) == expected
        assert [float(row[f"probability_{tag}"]) for tag in WORDS] == pytest.approx(chances, abs=1e-7)
        assert list(map(float, confidences)) == [float(row[f"probability_{tag}"]) for tag in tags]


def test_predictions_are_joined_as_the_labels_were(run):
    save(tagged().assign(label=lambda table: table.label.map(";".join)), "tags.csv")
    save(NEW, "new.csv")
    run("train tags.csv --label-separator ; -o model")
    run("predict model new.csv -o out.csv")
    assert pd.read_csv("out.csv").prediction[0] in ("bread;eggs", "eggs;bread")


@pytest.mark.parametrize("top", [1, 2, 5])
@pytest.mark.parametrize("one_label", [False, True])
def test_top_gives_the_likeliest_first(run, top, one_label):
    save(tickets().drop(columns="body").rename(columns={"subject": "text"}) if one_label else tagged(), "table.jsonl")
    save(NEW, "new.csv")
    run("train table.jsonl -o model")
    for row in records(run(f"predict model new.csv --top {top} --probabilities --format jsonl")):
        assert row["confidence"] == sorted((row[f"probability_{tag}"] for tag in WORDS), reverse=True)[:top]
        assert row["confidence"] == [row[f"probability_{tag}"] for tag in row["prediction"]]


@pytest.mark.parametrize("name", ["out.jsonl", "out.parquet", "out.csv", "out.xlsx"])
@pytest.mark.parametrize("texts", [[], ["how long can keep"]])
def test_no_rows_or_no_tags_at_all(run, tag_model, name, texts):
    pq.write_table(pa.table({"text": pa.array(texts, pa.string())}), "few.parquet")
    run(f"predict model few.parquet -o {name}")
    if name == "out.jsonl":
        assert [row["prediction"] for row in records(Path(name).read_text())] == [[]] * len(texts)
    else:
        assert read_table(name)["text"].to_pylist() == texts


def test_a_subject_joins_the_body_and_rows_with_only_a_subject_count(run):
    save(tickets(), "tickets.csv")
    assert "'subject' together with 'body'" in run("train tickets.csv -o model")
    assert model_bytes(run, "tickets.csv --text subject --text body") == Path("model").read_bytes()
    both, body = (json.loads(run(f"train tickets.csv {flag} --json -o other")) for flag in ("", "--text body"))
    assert (both["rows"]["used"], both["test"]["accuracy"], body["rows"]["used"]) == (400, 1, 200)


def test_predict_finds_columns_by_name_and_names_a_missing_one(run):
    save(tickets(), "tickets.csv")
    run("train tickets.csv -o model")
    new = tickets(20, seed=1)
    save(new[["body", "subject"]].rename(columns=str.upper), "turned.jsonl")
    save(new.rename(columns={"subject": "first", "body": "second"}), "renamed.csv")
    for table in ("turned.jsonl", "renamed.csv --text first --text second"):
        assert [row["prediction"] for row in records(run(f"predict model {table} --format jsonl"))] == list(new.label)
    save(new[["body"]], "bodies.csv")
    with pytest.raises(InputError, match="lacks the model's column 'subject'"):
        run("predict model bodies.csv")
    with pytest.raises(InputError, match=r"reads 2 text columns .* --text names 1"):
        run("predict model bodies.csv --text body")


@pytest.fixture
def by_product(run):
    """Train on reviews in which "quiet" praises a fan and blames a speaker."""
    random = np.random.default_rng(0)
    products, words = random.choice(["fan", "speaker"], 600), random.choice(["quiet", "loud"], 600)
    labels = np.where((products == "fan") == (words == "quiet"), "good", "bad")
    texts = [f"{filler(random)} {word}" for word in words]
    save(pd.DataFrame({"text": texts, "product": products, "label": labels}), "reviews.csv")
    return json.loads(run("train reviews.csv --category product --json -o model"))


def test_a_category_changes_what_a_word_means_and_is_never_inferred(run, by_product):
    assert by_product["test"]["accuracy"] > 0.95
    assert json.loads(run("train reviews.csv --json -o other"))["test"]["accuracy"] < 0.65


def test_a_new_or_empty_category_is_no_error_and_a_missing_column_is(run, by_product):
    save(pd.DataFrame({"text": "how quiet", "product": [" FAN", "speaker", "kettle", None]}), "new.csv")
    rows = records(run("predict model new.csv --format jsonl"))
    assert [row["prediction"] for row in rows[:2]] == ["good", "bad"]
    assert rows[2]["confidence"] == rows[3]["confidence"] < rows[0]["confidence"]
    save(NEW, "texts.csv")
    with pytest.raises(InputError, match="lacks the model's column 'product'"):
        run("predict model texts.csv")


def test_a_category_that_hugging_face_numbers_is_read_by_its_names(run, by_product):
    features = {"product": {"names": ["speaker", "fan"], "_type": "ClassLabel"}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(pa.table({"text": ["how quiet"] * 2, "product": [0, 1]}, metadata=metadata), "new.parquet")
    rows = records(run("predict model new.parquet --format jsonl"))
    assert [(row["product"], row["prediction"]) for row in rows] == [(0, "bad"), (1, "good")]


def test_a_label_that_only_the_test_file_has_is_an_error_and_leaves_the_model_alone(run):
    test = tickets(20, seed=1)
    save(tickets(), "train.csv")
    save(tickets(30, seed=2), "validation.parquet")
    save(test, "test.jsonl")
    save(test.assign(label=["apples"] * 5 + list(test.label[5:].str.upper())), "odd.csv")
    command = "train train.csv --validation validation.parquet"
    assert json.loads(run(f"{command} --test test.jsonl --json -o model"))["test"]["accuracy"] == 1
    assert json.loads(run(f"{command} --test odd.csv --json -o other"))["test"]["accuracy"] == 15 / 20
    assert "never sees 1 label of the test rows: 'apples'" in run(f"{command} --test odd.csv -o other")
    assert Path("other").read_bytes() == Path("model").read_bytes()


def test_a_tag_that_only_the_test_file_has_is_missed_and_leaves_the_model_alone(run):
    save(tagged(), "train.jsonl")
    save(NEW.assign(label=[["bread", "eggs"], ["fish"], []]), "test.jsonl")
    save(NEW.assign(label=[["bread", "eggs"], ["fish", "apples"], []]), "odd.jsonl")
    summary = json.loads(run("train train.jsonl --test odd.jsonl --json -o other"))
    assert summary["test"]["micro_f1"] == pytest.approx(2 * 3 / (4 + 3))
    assert Path("other").read_bytes() == model_bytes(run, "train.jsonl --test test.jsonl")


@pytest.mark.parametrize("make", [tickets, tagged])
def test_weight_zero_is_no_row_and_the_unit_changes_nothing(run, make):
    table = make().assign(w=np.arange(400) % 4)
    save(table, "all.jsonl")
    save(table[table.w > 0], "some.jsonl")
    save(table.assign(w=table.w * 1024), "scaled.jsonl")
    save(table[table.w > 0].assign(w=1), "equal.jsonl")
    expected, *others = (model_bytes(run, f"{name}.jsonl --weight w") for name in ("all", "some", "scaled", "equal"))
    assert [other == expected for other in others] == [True, True, False]


def test_spaces_around_the_label_separator_are_no_other_spelling(run):
    table = tagged()
    save(table.assign(label=table.label.map(", ".join)), "spaced.csv")
    assert "Merged" not in run("train spaced.csv --label-separator , -o model")
    assert list(load("model").classes_) == sorted(WORDS)
