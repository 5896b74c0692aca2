"""What the commands do and say with a teacher or unlabelled rows."""

import json
import re

import numpy as np
import pytest

from tests.teaching.topics import LABELS, USED, partly_labelled, texts_and_labels, write_csv
from textlogit import InputError, load
from textlogit.encoder import source
from textlogit.training import maker

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def table(tmp_path):
    texts, labels = partly_labelled(60, 150)
    write_csv(tmp_path / "t.csv", text=texts, label=labels)


def test_the_output_and_the_report_say_what_was_learnt_from(run, teacher, tmp_path):
    printed = run(f"train t.csv -o m --teacher {teacher} --report r.html")
    assert "The teacher reads 60 labelled rows, 150 unlabelled rows," in printed
    assert re.search(r"^Chose .*, from the labelled rows alone\)\.$", printed, re.MULTILINE)
    assert printed.endswith("Saved the model as m.\nWrote the report to r.html.\n")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    for text in (printed, page):
        assert re.search(r"answers on 150 unlabelled rows and \d+ made-up ones.* On \d+ held-out rows, accuracy", text)
    assert "from 60 labelled rows" in page and "of the chosen run, from the labelled rows alone" in page


def test_the_summary_has_both_scores_and_no_path(run, teacher):
    printed = run(f"train t.csv -o m --teacher {teacher} --json")
    summary, plain = json.loads(printed), json.loads(run("train t.csv -o m --max-unlabelled 0 --json"))
    assert teacher not in printed and "teaching" not in plain
    assert summary["validation"] == plain["validation"]
    assert summary["teaching"]["score_with"] > summary["teaching"]["score_without"]
    assert summary["test"]["accuracy"] > plain["test"]["accuracy"]


def test_with_no_unlabelled_rows_allowed_the_model_is_that_of_the_labelled_ones(run, tmp_path):
    texts, labels = texts_and_labels(60)
    write_csv(tmp_path / "labelled.csv", text=texts, label=labels)
    assert "unlabelled rows" in run("train t.csv -o m")
    assert "unlabelled rows" not in run("train t.csv -o m --max-unlabelled 0")
    run("train labelled.csv -o plain")
    assert (tmp_path / "m").read_bytes() == (tmp_path / "plain").read_bytes()


def test_promises_weights_removed_tokens_and_all_rows(run, teacher, tmp_path):
    (texts, labels), removed = partly_labelled(180, 100), USED[0, 0]
    texts[152:180:3] = [f"lastword {row}" for row in range(10)]
    parts = ["train"] * 60 + ["validation"] * 90 + ["test"] * 30 + ["train"] * 100
    write_csv(tmp_path / "t.csv", text=texts, label=labels, split=parts, w=np.linspace(1, 2, 280))
    flags = f"--precision 0.9 --weight w --class-weight balanced --all-rows --remove-token {removed}"
    printed = run(f"train t.csv -o m --teacher {teacher} {flags}")
    assert all(part in printed for part in ("teacher's words", "For a precision of 90%", "from the test rows too"))
    model = load(tmp_path / "m")
    np.testing.assert_array_equal(*model.predict_proba([f"{removed} {USED[1, 0]}", USED[1, 0]]))
    assert model.predict_proba(["lastword"])[0, list(model.classes_).index(labels[152])] > 0.6
    new, truth = texts_and_labels(90, seed=1)
    assert np.mean(model.predict(new) == truth) > 0.9


def test_empty_cells_of_tags_are_unlabelled_only_on_request(run, teacher, tmp_path):
    texts, labels = partly_labelled(60, 150)
    write_csv(tmp_path / "t.csv", text=texts, label=[own and own.replace("red", "red|warm") for own in labels])
    line = f"train t.csv -o m --teacher {teacher} --label-separator |"
    assert "The teacher reads 210 labelled rows, made-up" in run(f"{line} --empty-labels none")
    assert re.search("answers on 150 unlabelled rows .* micro F1 is", run(f"{line} --empty-labels unlabelled"))


def test_three_hundred_classes(run, teacher, sparse_weights, tmp_path):
    texts = [f"{text} item{row % 300}" for row, text in enumerate(texts_and_labels(800)[0])]
    labels = [f"{LABELS[row % 3]} {row % 300}" for row in range(800)]
    parts = ["train"] * 600 + ["validation"] * 100 + ["train"] * 100
    write_csv(tmp_path / "t.csv", text=texts, label=labels[:700] + [None] * 100, split=parts)
    assert "answers on 100 unlabelled rows" in run(f"train t.csv -o m --teacher {teacher}")
    model = load(tmp_path / "m")
    assert model.scorer.weights.is_sparse and np.mean(model.predict(texts[700:]) == labels[700:]) > 0.7


def test_the_audit_trains_no_student(run, monkeypatch):
    monkeypatch.setattr(maker, "student_of", lambda *_: pytest.fail("a student was trained"))
    assert "The audit learns from the labelled rows alone" in run("audit t.csv")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--teacher a/b --encoder a/b", "only one of --teacher and --encoder"),
        ("--teacher ./gone", "there is no encoder folder ./gone"),
        ("--teacher=", r"model.teacher \(--teacher\) is empty"),
        ("--teacher ./gone --recall pink=0.9", "pink"),
        ("--max-unlabelled some", "max_unlabelled .* whole number from 0 up, or auto"),
    ],
)
def test_refusals(run, extra, flags, message, tmp_path):
    with pytest.raises(InputError, match=message):
        run(f"train t.csv -o m {flags}")
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize("package", ["onnx", "onnxruntime", "threadpoolctl"])
def test_a_missing_package_is_named_with_its_extra(run, teacher, package, monkeypatch, tmp_path):
    monkeypatch.setattr(source, "find_spec", lambda name: name != package)
    with pytest.raises(InputError, match=f"needs the 'encoder' extra.*pip install .*{package}"):
        run(f"train t.csv -o m --teacher {teacher}")


def test_an_english_teacher_on_a_chinese_table(run, minilm, tmp_path):
    random, words = np.random.default_rng(0), [["太慢", "难吃", "冷了", "失望"], ["很快", "好吃", "新鲜", "满意"]]
    foods = ["米饭", "面条", "饺子", "烤鸭", "豆腐", "炒菜", "包子"]
    texts = [f"{'和'.join(random.choice(foods, 2))}，{random.choice(words[row % 2])}" for row in range(140)]
    write_csv(tmp_path / "t.csv", text=texts, label=["差", "好"] * 20 + [None] * 100)
    run(f"train t.csv -o m --teacher {minilm.name}@{minilm.revision}")
    assert load(tmp_path / "m").predict(words[0] + words[1]).tolist() == ["差"] * 4 + ["好"] * 4
