"""`train` and `predict` as whole processes."""

import csv
import io
import json
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest

import textlogit
from tests.cli.conftest import write_csv

AWKWARD = ["", "zzz unknown", "two\nlines", "=1+1", "-5", '好吃, "yes"', "NA", "007"]


def test_help_imports_no_numerical_library():
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "textlogit", "--help"], capture_output=True)
    imported = {line.split(b"|")[-1].strip().split(b".")[0].decode() for line in done.stderr.splitlines()}
    assert "textlogit" in imported
    assert not imported & {"numpy", "numba", "scipy", "pandas", "pyarrow", "matplotlib", "nltk", "dvc"}


def test_json_stands_alone_and_gives_the_saved_models_score(folder, command, make_texts):
    texts, labels = make_texts()
    parts = ["test" if row % 4 == 0 else "train" for row in range(len(texts))]
    write_csv(
        folder / "given.csv", [("Text", "LABEL", "split"), *zip(texts, labels, parts, strict=True), ("", "x", "")]
    )
    done = command("train", "given.csv", "-o", "new/model", "--json")
    summary = json.loads(done.stdout)
    assert summary["rows"] == {"read": 301, "used": 300, "skipped": 1}
    assert "row 301" in done.stderr and "Split as the column 'split' says" in done.stderr
    right = textlogit.load(folder / "new/model").predict(texts[::4]) == labels[::4]
    assert summary["test"]["accuracy"] == pytest.approx(right.mean())
    assert summary["test"]["accuracy_low"] < right.mean() < summary["test"]["accuracy_high"]


@pytest.mark.slow
def test_the_model_is_the_same_in_any_locale_and_on_any_number_of_threads(folder, command):
    (folder / "表.csv").write_bytes((folder / "table.csv").read_bytes().replace(b"class", "类".encode()))
    assert "against a baseline of" in command("train", "表.csv", "-o", "first").stdout
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "TEXTLOGIT_THREADS": "1"}
    command("train", "表.csv", "-o", "second", env=plain)
    assert (folder / "first").read_bytes() == (folder / "second").read_bytes()
    assert "类 0" in command("predict", "second", "-", stdin="é\n", env=plain).stdout


def test_twenty_rows_with_a_class_of_one_train(folder, command, make_texts):
    write_csv(folder / "few.csv", [("text", "label"), *zip(*make_texts(19, 2), strict=True), ("alone", "rare")])
    command("train", "few.csv", "-o", "few")
    assert textlogit.load(folder / "few").classes_.tolist() == ["class 00", "class 01", "rare"]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl", "xlsx"])
@pytest.mark.slow
def test_predict_keeps_every_row_and_cell(folder, command, suffix):
    write_csv(folder / "new.csv", [("id", "text"), *((f"0{row}", text) for row, text in enumerate(AWKWARD))])
    command("predict", "model", "new.csv", "-o", f"out.{suffix}", "--probabilities")
    path, expected = folder / f"out.{suffix}", AWKWARD
    if suffix == "csv":
        out, expected = pd.read_csv(path, dtype=str, na_filter=False), [t.replace("=", "'=") for t in AWKWARD]
    elif suffix == "xlsx":
        header, *rows = openpyxl.load_workbook(path).active.values
        out = pd.DataFrame(rows, columns=header).fillna("")
    else:
        out = pd.read_parquet(path) if suffix == "parquet" else pd.read_json(path, lines=True, dtype=False)
    model = textlogit.load(folder / "model")
    assert list(out)[:4] == ["id", "text", "prediction", "confidence"]
    assert (out["text"].tolist(), out["id"][0]) == (expected, "00")
    assert out["prediction"].tolist() == model.predict(AWKWARD).tolist()
    np.testing.assert_allclose(out.iloc[:, 4:].astype(float), model.predict_proba(AWKWARD), atol=1e-7)


def test_predict_reads_lines_from_standard_input(command):
    rows = list(csv.reader(io.StringIO(command("predict", "model", "-", "--no-escape", stdin="a, b\n\n=c\n").stdout)))
    assert [row[0] for row in rows] == ["text", "a, b", "", "=c"]


def test_predict_says_what_it_took_for_a_title_and_for_the_text(folder, command):
    (folder / "new.csv").write_text("March\n\nid,review\n1,some words here\n")
    done = command("predict", "model", "new.csv")
    assert "'March' as a title" in done.stderr and "'review' as the text" in done.stderr
    assert done.stdout.startswith("id,review,prediction")


@pytest.mark.slow
def test_max_size_bounds_the_file_and_a_bad_one_is_refused(folder, command, refused, make_texts):
    texts, labels = make_texts(4000, classes=12)
    (folder / "large.tsv").write_text("\n".join(map("{}\t{}".format, ["text", *texts], ["label", *labels])), "utf-8")
    command("train", "large.tsv", "-o", "whole")
    command("train", "large.tsv", "-o", "small", "--max-size", "50kB")
    assert (folder / "small").stat().st_size <= 50_000 < (folder / "whole").stat().st_size
    texts, labels = make_texts(500, classes=12, seed=1)
    whole, small = ((textlogit.load(folder / name).predict(texts) == labels).mean() for name in ("whole", "small"))
    assert small > whole - 0.03
    for size in ("1kB", "large"):
        assert "--max-size" in refused("train", "large.tsv", "-o", "other", "--max-size", size)


def test_an_unknown_flag_points_at_the_help_of_its_command(refused):
    message = refused("suggest", "table.csv", "-o", "next.csv", "--teacher", "some", status=2)
    assert message == "error: unrecognized arguments: --teacher some; see `textlogit suggest --help`"


def test_predict_says_how_often_the_model_abstains(command, folder):
    assert "abstains" not in command("predict", "model", "table.csv", "-o", "all.csv").stderr
    command("train", "table.csv", "--precision", "0.95", "-o", "strict")
    said = command("predict", "strict", "table.csv", "-o", "routed.csv").stderr
    with (folder / "routed.csv").open(encoding="utf-8") as file:
        answers = [row["prediction"] for row in csv.DictReader(file)]
    assert f"abstains on {answers.count('')} of {len(answers)} rows" in said
