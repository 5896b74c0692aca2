"""Several labels, several columns, weights and held-out files, through real DVC."""

import csv
import random

import openpyxl
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

import textlogit
from tests.pipeline.projects import SECRET, Project, stages_run
from textlogit.kernels.losses import LOSSES
from textlogit.kernels.optimizers import OPTIMIZERS
from textlogit.pipeline.create import create_project
from textlogit.settings.params import Features

pytestmark = pytest.mark.slow
TAGS = [f"{SECRET}{number}" for number in range(4)]
HEADER = ["subject", "body", "channel", "importance", "tags", *TAGS]


def tickets(count, seed):
    """Each tag has its own words. A ticket has any number of tags, both in one cell and as yes/no columns."""
    draw = random.Random(seed)
    for _ in range(count):
        own = [number for number in range(len(TAGS)) if draw.random() < 0.35]
        words = [f"topic{number}word{draw.randrange(3)}" for number in own * 2]
        words += [f"noise{draw.randrange(40)}" for _ in range(4)]
        draw.shuffle(words)
        cells = [" ".join(words[:2]), " ".join([SECRET, *words[2:]]), draw.choice(["mail", "chat"]), draw.randint(1, 3)]
        yield [*cells, "+".join(TAGS[number] for number in own), *(int(number in own) for number in range(len(TAGS)))]


def write_delimited(path, rows):
    with path.open("w", encoding="utf-16", newline="") as file:
        csv.writer(file, delimiter="~", quotechar="^", quoting=csv.QUOTE_ALL).writerows([HEADER, *rows])


def started(path, changes):
    create_project(path)
    Project(path).edit(changes)
    return Project(path)


@pytest.fixture(scope="module")
def tagged(tmp_path_factory):
    """Every kind, optimizer and loss, trained on tags in one cell, in a file that needs the reading keys."""
    reading = {"encoding": "utf-16", "separator": "~", "quote": "^", "label_separator": "+", "empty_labels": "none"}
    data = {"source": "tickets.csv", "text": "body", "label": "tags", **reading}
    # Batch descent updates once an epoch.
    train = {"optimizers": list(OPTIMIZERS), "learning_rates": [0.03, 1.0], "epochs": 50}
    project = started(
        tmp_path_factory.mktemp("tagged"), {"data": data, "train": train, "model": {"metric": "micro_f1"}}
    )
    write_delimited(project.path / "tickets.csv", tickets(400, seed=0))
    project.dvc("repro", "finalize")
    return project


def test_several_labels_go_through_the_whole_grid_and_every_stage(tagged):
    assert stages_run(tagged.dvc("repro")) == ["evaluate", "plot", "audit", "report"]
    best = {}
    for run in tagged.grid():
        key = run["features"], run["optimizer"], run["loss"]
        best[key] = max(best.get(key, 0), float(run["test_micro_f1"] or 0))
    assert set(best) == {(kind, each, loss) for kind in Features().use for each in OPTIMIZERS for loss in LOSSES}
    # Giving every row every tag scores 2 × 0.35 / 1.35 = 0.52.
    assert {key: score for key, score in best.items() if score < 0.6} == {}

    test = pq.read_table(tagged.path / "data/pipeline/dataset.parquet").to_pandas().query("split == 'test'")
    truth = MultiLabelBinarizer(classes=TAGS).fit_transform(test.label)
    predicted = textlogit.load(tagged.path / "models/model.safetensors").predict(test.text)
    expected = f1_score(truth, predicted, average="micro")
    summary = tagged.json("metrics/summary.json")
    assert summary["test"]["micro_f1"] == round(expected, 4) > 0.8
    assert summary["rows"] == {"read": 400, "used": 400, "skipped": 0}
    assert TAGS[0] in (tagged.path / "metrics/report.html").read_text(encoding="utf-8")
    assert tagged.is_up_to_date()
    tagged.commit()
    assert SECRET not in tagged.git_objects()


def test_dvc_plots_finds_its_columns_with_several_labels(tagged):
    tagged.dvc("repro", "evaluate")
    plots = tagged.plots("show")
    assert len(plots) == 3
    assert all(plot["content"]["data"]["values"] for [plot] in plots.values())


def test_with_several_labels_the_model_is_the_one_that_the_library_makes_in_memory(tagged, tmp_path):
    tagged.assert_model_is_the_librarys(tmp_path)


def test_columns_weights_and_held_out_files_give_the_librarys_model(tmp_path):
    data = {"source": "tickets.xlsx", "validation": "dev.xlsx", "test": "test.xlsx", "sheet": "Tickets", "label": TAGS}
    data |= {"text": ["subject", "body"], "category": ["channel"], "weight": "importance"}
    train = {"optimizers": ["adagrad"], "learning_rates": [0.3, 1.0], "losses": ["squared_hinge"]}
    project = started(tmp_path / "project", {"data": data, "features": {"use": ["relevance"]}, "train": train})
    sizes = {"tickets": 200, "dev": 50, "test": 70}
    for seed, (name, count) in enumerate(sizes.items()):
        book = openpyxl.Workbook()
        for sheet, rows in ((book.active, 300), (book.create_sheet("Tickets"), count)):  # The first is a decoy.
            for row in [HEADER, *tickets(rows, seed)]:
                sheet.append(row)
        book.save(project.path / f"{name}.xlsx")
    project.dvc("repro", "finalize")

    rows = pq.read_table(project.path / "data/pipeline/dataset.parquet").to_pandas()
    assert rows.split.tolist() == ["train"] * 200 + ["validation"] * 50 + ["test"] * 70
    train = rows[:200]
    stored = zip(train["input:subject"], train["input:body"], train["input:channel"], train.weight, strict=True)
    assert list(map(list, stored)) == [row[:4] for row in tickets(200, seed=0)]
    assert ["+".join(tags) for tags in train.label] == [row[4] for row in tickets(200, seed=0)]
    project.assert_model_is_the_librarys(tmp_path)
    project.dvc("repro")
    assert project.json("metrics/summary.json")["test"]["micro_f1"] > 0.9


def test_a_promise_and_all_rows_give_the_librarys_model_and_an_unseen_test(tmp_path, make_texts):
    settings = {"optimizers": ["adagrad"], "learning_rates": [1.0], "losses": ["squared_hinge"]}
    params = {"data": {"source": "table.csv"}, "features": {"use": ["relevance"]}, "train": settings}
    project = started(tmp_path / "project", params | {"model": {"precision": 0.9, "all_rows": True}})
    texts, labels = make_texts(900, signal=0.15)
    rows = (f"{text} only{number}x,{label}\n" for number, (text, label) in enumerate(zip(texts, labels, strict=True)))
    (project.path / "table.csv").write_text("text,label\n" + "".join(rows), encoding="utf-8")
    project.dvc("repro")
    project.assert_model_is_the_librarys(tmp_path)
    scores = project.json("metrics/summary.json")["test"]
    assert scores["accuracy"] < 0.9 and 0.2 < scores["coverage"] < 0.9  # The saved model knows these rows by heart.
    assert "the model answers from a confidence of" in (project.path / "metrics/report.html").read_text("utf-8")
