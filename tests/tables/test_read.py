import csv
import datetime
import gzip
import io
import json
import os
import subprocess
import sys
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from textlogit import limits
from textlogit.errors import InputError
from textlogit.tables.read import TableReader, read_table

ROWS = [["text", "label"], ['a "good", fine; film', "007"], ["NA", "7"], ["two\nlines", "null"], ["café", "1.10"]]
CLEAN = {"text": [row[0] for row in ROWS[1:]], "label": [row[1] for row in ROWS[1:]]}


def as_csv(rows, **options):
    buffer = io.StringIO()
    csv.writer(buffer, **options).writerows(rows)
    return buffer.getvalue()


@pytest.mark.parametrize("name", ["表 1.csv", "-"])
@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_separators_encodings_line_ends_and_titles(read, name, delimiter, encoding, end):
    rows = [["Reviews, March"], [], *ROWS[:2], [], *ROWS[2:], []]
    text = as_csv(rows, delimiter=delimiter).replace("\r\n", end)
    assert read(name, text.encode(encoding)) == CLEAN


def test_archives(read):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("a.csv", as_csv(ROWS))
        archive.writestr("__MACOSX/._a.csv", "x")
    assert read("a.zip", packed.getvalue()) == CLEAN
    assert read("a.csv.gz", gzip.compress(as_csv(ROWS).encode())) == CLEAN
    assert read("-", gzip.compress(as_csv(ROWS).encode())) == CLEAN


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize("name", ["a.csv", "-"])
def test_rows_that_straddle_blocks(read, small_blocks, delimiter, name):
    texts = ['line "one"\r\n' * (i % 30) + "好" for i in range(200)]
    assert read(name, as_csv([ROWS[0], *([t, "x"] for t in texts)], delimiter=delimiter))["text"] == texts


@pytest.mark.parametrize("texts", [['"opens', "between", 'closes"'], ['"Up" is good', '"whole"'], ["a", '"never']])
@pytest.mark.parametrize("name", ["a.tsv", "-"])
@pytest.mark.parametrize("before", [0, 100])
def test_stray_quotes_in_tsv_are_text(read, small_blocks, texts, name, before):
    texts = ["plain"] * before + texts
    assert read(name, "text\tlabel\n" + "".join(f"{text}\tx\n" for text in texts))["text"] == texts


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", 'text,label\na,x\n\nb,"cut', "row 3: a cell opens with a quote"),
        ("a.csv", 'text,label\n"a,x\nb,y\n"c" d,x\n', "row 1: a cell opens with a quote"),
        ("a.csv", "text,label\na,x\nb, c,y\n", "row 2: the number of cells is 3, not 2"),
        ("a.csv", "text,label\n" + "a,x\n" * 90 + "b\n", "row 91: the number of cells is 1, not 2"),
        ("a.csv", "text\ngood, really\nbad, sadly\n", "row 1: the number of cells is 2, not 1"),
        ("a.csv", "foo,bar\na,b,c\nd,e,f\ng,h,i\n", "no separator .* cuts its rows into the same columns"),
        ("a.csv", "text,label,text\na,b,c\n", "2 columns named 'text'"),
        ("a.csv", bytes(range(256)) * 9, "binary"),
        ("a.csv", bytes(500), "binary"),
        ("a.csv", "text\n很好吃很好吃".encode()[:-1], "cut off"),
        ("a.csv.gz", gzip.compress(b"text,label\n" + b"a,x\n" * 999, mtime=0)[:-9], "cut off"),
        ("a.xlsx", b"PK\x03\x04 and no more", "cut off"),
        ("a.parquet", b"PAR1 and no more", "cut off"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b', "row 2"),
        ("a.jsonl", '{"text": "a", "text": "b"}\n', "distinct keys"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_refusals(read, small_blocks, name, content, message):
    with pytest.raises(InputError, match=message) as caught:
        read(name, content)
    assert name in str(caught.value) and "\n" not in str(caught.value)


def test_limits(read, small_blocks, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROW_BYTES", 1000)
    with pytest.raises(InputError, match="a line of more than"):
        read("a.csv", "text\n" + "a" * 5000)
    with pytest.raises(InputError, match="row 1: a cell opens"):
        read("a.csv", 'text\n"' + "a\n" * 5000)
    monkeypatch.setattr(limits, "PACKING_RATIO_FROM_BYTES", 1000)
    with pytest.raises(InputError, match="times its size"):
        read("a.csv.gz", gzip.compress(b"text\n" + b"a\n" * 50_000))
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="holds more than"):
        read("a.csv", "text\n" + "a\n" * 5000)


@pytest.mark.parametrize("name", ["a.txt", "-"])
@pytest.mark.parametrize(
    "lines",
    [["good film"], ["text"], ["review", "", "x"], ["good, really", "bad, sadly"], ['"so', 'so"'], ["", ""], ["{ hm"]],
)
def test_plain_lines_lose_nothing(read, name, lines):
    assert read(name, "\n".join(lines) + "\n") == {"text": lines}


def test_one_column_keeps_its_empty_rows(read):
    assert read("-", 'text\na\n\n""\nb\n') == {"text": ["a", "", "", "b"]}
    assert read("a.csv", "remarks\na\n\nb\n") == {"remarks": ["a", "", "b"]}
    assert read("a.csv", "a good film\n\nb\n") == {"column1": ["a good film", "", "b"]}
    assert read("a.csv", "text,id\n") == {"text": [], "id": []}


def test_a_given_name_marks_the_header(read):
    assert read("-", "sku,remarks\n1,good\n", names=("remarks",)) == {"sku": ["1"], "remarks": ["good"]}


def test_json_lines_keep_their_values(read, small_blocks):
    big = str(10**30)
    lines = [json.dumps({"text": "2020-01-01", "n": 2**62 + 1})] * 9
    lines += [f'{{"text": null, "n": {big}}}', "", '{"n": 1.10, "late": {"a": [1.50, "好", true]}}']
    assert read("a.jsonl", "\n".join(lines)) == {
        "text": ["2020-01-01"] * 9 + [None, None],
        "n": [str(2**62 + 1)] * 9 + [big, "1.10"],
        "late": [None] * 10 + ['{"a": [1.50, "好", true]}'],
    }
    assert read("-", '{"text": "a"}\n') == {"text": ["a"]}


def test_parquet_files_and_folders(tmp_path):
    columns = {"n": [2**63 - 1, None], "x": [0.1, float("nan")], "tags": [["a"], None], "raw": [b"\xff", None]}
    table = pa.table(columns | {"kind": pa.array(["p", "q"]).dictionary_encode()})
    pq.write_table(table.slice(1), tmp_path / "b.parquet")
    pq.write_table(table.slice(0, 1), tmp_path / "a.parquet")
    assert read_table(tmp_path).to_pylist() == [
        {"n": "9223372036854775807", "x": "0.1", "tags": '["a"]', "raw": "ff", "kind": "p"},
        {"n": None, "x": None, "tags": None, "raw": None, "kind": "q"},
    ]


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("data")
    for row in (["三月"], [], ["评论", "评分", "日期"], ["好", 1, datetime.date(2024, 3, 1)], [], [2.5, "007", True]):
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    expected = {"评论": ["好", "2.5"], "评分": ["1", "007"], "日期": ["2024-03-01", "TRUE"]}
    assert read_table(tmp_path / "a.xlsx").to_pydict() == expected


def test_fasttext_lines(read):
    lines = "__label__a good, really\nbad __label__b\nno label\n"
    assert read("a.train", lines) == {"text": ["good, really", "bad", "no label"], "label": ["a", "b", None]}
    several = "__label__a __label__b x\n__label__1,__label__urgent y\n"
    assert read("a.txt", several) == {"text": ["x", "y"], "label": ['["a", "b"]', '["1", "urgent"]']}


def test_a_subfolder_per_label(tmp_path):
    for name, text in {"好/1.txt": "很\n好\n", "bad/2.txt": "awful", "bad/.DS_Store": "x", "README": "x"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
    expected = {"text": ["awful", "很\n好"], "label": ["bad", "好"], "file": ["bad/2.txt", "好/1.txt"]}
    assert read_table(tmp_path).to_pydict() == expected


def test_batches_come_before_the_input_ends(small_blocks, monkeypatch):
    stream = io.BufferedReader(io.BytesIO(b"id,text\n" + b"1,good\n" * 10_000))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
    assert len(next(TableReader(["-"]).batches())) > 0
    assert stream.tell() < 1000


def test_a_small_csv_needs_neither_pandas_nor_a_locale(tmp_path):
    (tmp_path / "a.csv").write_bytes('id,review\n1,"=很好, 吃"\n\n'.encode())
    script = """
import sys
from textlogit.data.roles import find_text_column
from textlogit.tables.read import read_table
from textlogit.tables.write import write_table
table = read_table(sys.argv[1])
write_table("-", table.select([find_text_column(table, None, "a.csv")]))
assert "pandas" not in sys.modules
"""
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, "-c", script, tmp_path / "a.csv"], env=env, capture_output=True, check=True)
    assert done.stdout.decode() == 'review\n"\'=很好, 吃"\n'


@pytest.mark.parametrize(
    ("lines", "header", "rows"),
    [
        ("Nr,Subject,Wording|1,Feedback,Rating|2,Page,it is blank", "Nr,Subject,Wording", 2),
        ("Kind,Area,text|feedback,rating,how do I rate it|bug,login,it is blank", "Kind,Area,text", 2),
        ("Kind,Area,Wording|bug,login,no way in|feedback,rating,how do I rate it", "Kind,Area,Wording", 2),
        ("Shop,North|Month,March|By,the team|review,stars|fine food,5", "review,stars", 1),
    ],
)
def test_usual_words_in_the_data_make_no_header(tmp_path, lines, header, rows):
    (tmp_path / "table.csv").write_text(lines.replace("|", "\n"))
    table = read_table(tmp_path / "table.csv")
    assert (table.column_names, len(table)) == (header.split(","), rows)
