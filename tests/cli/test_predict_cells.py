"""`predict` reads the model's column, and gives every cell back as it was."""

import csv
import datetime
import decimal
import io
import json
import signal
import subprocess
import sys
import time

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import textlogit
from tests.cli.conftest import write_csv

pytestmark = pytest.mark.slow


def printed(done):
    return list(csv.DictReader(io.StringIO(done.stdout)))


def test_the_model_reads_the_column_that_it_was_trained_on(folder, command, make_texts):
    texts, labels = make_texts()
    write_csv(folder / "two.csv", [("text", "text_en", "label"), *zip(texts[::-1], texts, labels, strict=True)])
    command("train", "two.csv", "--text", "text_en", "-o", "model")
    model = textlogit.load(folder / "model")
    done = command("predict", "model", "two.csv")
    assert ([row["prediction"] for row in printed(done)], done.stderr) == (model.predict(texts).tolist(), "")
    assert "trained on the column 'text_en', which table.csv lacks" in command("predict", "model", "table.csv").stderr


def test_parquet_keeps_its_types(folder, command):
    columns = {
        "order": [123456789012.0, None],
        "big": [2**63 - 1, 7],
        "when": pa.array([datetime.datetime(2024, 3, 1, 12, 30), None], pa.timestamp("us", "UTC")),
        "price": [decimal.Decimal("1.10"), None],
        "tags": [["a", "b"], []],
        "kind": pa.array(["p", "q"]).dictionary_encode(),
        "text": ["one", None],
    }
    pq.write_table(table := pa.table(columns), folder / "new.parquet")
    command("predict", "model", "new.parquet", "-o", "out.parquet")
    assert pq.read_table(folder / "out.parquet").select(list(columns)).equals(table)
    assert printed(command("predict", "model", "new.parquet"))[0]["order"] == "123456789012"
    record = json.loads(command("predict", "model", "new.parquet", "--format", "jsonl").stdout.splitlines()[0])
    assert (record["order"], record["big"], record["tags"]) == (123456789012.0, 2**63 - 1, ["a", "b"])
    command("predict", "model", "new.parquet", "-o", "out.xlsx")
    assert list(openpyxl.load_workbook(folder / "out.xlsx").active.values)[1][:2] == (123456789012, str(2**63 - 1))


LINES = [
    '{"id": 1000000000000000000000000000000, "text":"one", "n": 1.10, "meta": {"a": [1, null]}}',
    '{"text": "tw\\u00f6", "ok": true, "n": 2, "none": null}',
    "{ }",
]


@pytest.mark.parametrize("content", ["\n".join(LINES), "[\n" + ",\n".join(LINES) + "]"], ids=["lines", "array"])
def test_a_json_record_keeps_its_keys_and_values(folder, command, content):
    (folder / "new.json").write_text(content)
    command("predict", "model", "new.json", "-o", "out.jsonl.zst")
    lines = pa.input_stream(folder / "out.jsonl.zst").read().decode().splitlines()
    for line, given in zip(lines, LINES, strict=True):
        assert line.startswith(given[:-1].rstrip())
        assert list(json.loads(line)) == [*json.loads(given), "prediction", "confidence"]
    command("predict", "model", "new.json", "-o", "out.parquet")
    assert pq.read_table(folder / "out.parquet").select(["id", "n", "ok", "meta"]).to_pydict() == {
        "id": [str(10**30), None, None],
        "n": [1.1, 2, None],
        "ok": [None, True, None],
        "meta": [{"a": [1, None]}, None, None],
    }


def test_a_key_or_type_that_first_appears_megabytes_later(folder, command):
    lines = ['{"text": "some words to fill a block", "n": 1}'] * 100_000 + ['{"text": "a", "n": 0.5, "late": "x"}']
    (folder / "new.jsonl").write_text("\n".join(lines))
    command("predict", "model", "new.jsonl", "-o", "out.parquet")
    table = pq.read_table(folder / "out.parquet")
    assert table.select(["n", "late"]).slice(99_999).to_pydict() == {"n": [1.0, 0.5], "late": [None, "x"]}
    assert printed(command("predict", "model", "new.jsonl"))[-1]["late"] == "x"


def test_a_workbook_keeps_its_numbers_dates_zeros_and_errors(folder, command):
    cells = {
        "id": (12345678901234500, "General"),
        "zip": (501, "00000"),
        "code": ("007", "General"),
        "share": (0.25, "0%"),
        "when": (datetime.datetime(2024, 3, 1, 12, 30), "dd/mm/yyyy hh:mm"),
        "took": (datetime.timedelta(hours=30), "[hh]:mm:ss"),
        "lookup": ("#N/A", "General"),
        "done": (True, "General"),
        "text": ("some words", "General"),
    }
    book = openpyxl.Workbook()
    for column, (name, (value, code)) in enumerate(cells.items(), 2):
        book.active.cell(2, column, name)
        book.active.cell(3, column, value).number_format = code
    book.save(folder / "new.xlsx")
    command("predict", "model", "new.xlsx", "-o", "out.xlsx")
    before, after = (
        openpyxl.load_workbook(folder / "new.xlsx").active[3],
        openpyxl.load_workbook(folder / "out.xlsx").active[2],
    )
    for old, new in zip(before[1:], after[:-2], strict=True):
        assert (new.value, new.data_type, new.number_format) == (old.value, old.data_type, old.number_format)
    [row] = printed(command("predict", "model", "new.xlsx"))
    assert [row[name] for name in ("id", "zip", "lookup")] == ["12345678901234500", "00501", "#N/A"]
    record = json.loads(command("predict", "model", "new.xlsx", "--format", "jsonl").stdout)
    assert [record[name] for name in ("zip", "share", "done")] == ["00501", 0.25, True]


def test_a_second_prediction_takes_another_name(command, refused):
    command("predict", "model", "table.csv", "-o", "once", "--format", "tsv")
    assert "--output-column" in refused("predict", "model", "once")
    header = command("predict", "model", "once", "--output-column", "again").stdout.splitlines()[0]
    assert header == "text,label,prediction,confidence,again,again_confidence"
    assert "--format says tsv" in refused("predict", "model", "once", "-o", "a.csv", "--format", "tsv")


def test_a_text_that_is_not_utf8_is_refused_with_its_row(folder, refused):
    pq.write_table(pa.table({"text": [b"fine", b"caf\xe9"]}), folder / "new.parquet")
    assert "row 2: the cell in the column 'text' is not UTF-8" in refused("predict", "model", "new.parquet")


@pytest.mark.parametrize("flags", ["-o notes.txt", "-o model --report notes.txt"])
def test_train_replaces_only_its_own_kind_of_file(folder, refused, flags):
    (folder / "notes.txt").write_text("A year's work")
    assert "notes.txt exists and is not a" in refused("train", "table.csv", *flags.split())


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGHUP")
@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP"])
def test_an_interrupted_workbook_leaves_no_rows_behind(folder, tmp_path, monkeypatch, name):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    (folder / "new.txt").write_text("some private words\n" * 1_000_000)
    arguments = [sys.executable, "-m", "textlogit", "predict", "model", "new.txt", "-o", "out.xlsx"]
    with subprocess.Popen(
        arguments, cwd=folder, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)
    ) as run:
        while run.poll() is None and not any(path.stat().st_size for path in scratch.glob("*/*")):
            time.sleep(0.01)
        run.send_signal(getattr(signal, name))
    assert (run.returncode, list(scratch.iterdir()), list(folder.glob("*.xlsx"))) == (130, [], [])
