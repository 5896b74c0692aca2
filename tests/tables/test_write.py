import csv
import json

import openpyxl
import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from textlogit.errors import InputError
from textlogit.tables.batch import Batch
from textlogit.tables.read import read_table
from textlogit.tables.write import Output, write_batches

SUFFIXES = (".csv", ".tsv", ".jsonl", ".csv.gz", ".tsv.zst", ".jsonl.gz", ".parquet", ".xlsx")
TEXTS = ["=1+1", "-1", "+2.5e3", "@you", "- hm", "\tx", "007", "<r>a & b</r>", "http://example.org"]
TABLE = pa.table({"=text": TEXTS, "confidence": pa.array([0.9] * len(TEXTS), pa.float32())})
CELLS = st.text(st.sampled_from('",;\t\r\n a\ufeff') | st.characters(codec="utf-8"), max_size=12)


def write(path, tables, **options):
    write_batches(Output.at(path, **options), map(Batch, tables), lambda first, typed: first.table.schema)


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(rows=st.lists(st.tuples(CELLS, CELLS), max_size=6))
@example(rows=[("a\tb\nc", "x\ty")])
@pytest.mark.slow
def test_tables_come_back_as_written(tmp_path_factory, suffix, rows):
    rows = [("first", "row"), *rows]
    table = pa.table({"id": [str(i) for i in range(len(rows))], "text": [r[0] for r in rows]})
    table = table.append_column("label", [[r[1] for r in rows]])
    path = tmp_path_factory.getbasetemp() / f"round-trip{suffix}"
    write(path, [table.slice(0, 2), table.slice(2)], escape_formulas=False)
    assert read_table(path).to_pydict() == table.to_pydict()


@pytest.mark.parametrize(("name", "delimiter"), [("a.csv", ","), ("a.tsv", "\t")])
def test_formulas_are_escaped_and_numbers_are_not(tmp_path, name, delimiter):
    write(tmp_path / name, [TABLE])
    with (tmp_path / name).open(encoding="utf-8", newline="") as file:
        texts, confidences = zip(*csv.reader(file, delimiter=delimiter), strict=True)
    assert texts[:8] == ("'=text", "'=1+1", "-1", "+2.5e3", "'@you", "'- hm", "'\tx", "007")
    assert set(confidences) == {"confidence", "0.9"}


def test_a_workbook_holds_text_as_text(tmp_path):
    write(tmp_path / "a.xlsx", [TABLE])
    rows = list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.iter_rows(min_row=2))
    assert [(text.value, text.data_type, number.value) for text, number in rows] == [(t, "s", 0.9) for t in TEXTS]


def test_json_lines_keep_nulls_and_numbers(tmp_path):
    write(tmp_path / "a.jsonl", [pa.table({"text": ["=a\u2028", None], "p": TABLE["confidence"][:2]})])
    lines = (tmp_path / "a.jsonl").read_text(encoding="utf-8").splitlines()
    assert list(map(json.loads, lines)) == [{"text": "=a\u2028", "p": 0.9}, {"text": None, "p": 0.9}]


def test_an_unknown_suffix_consumes_nothing(tmp_path):
    batches = iter([TABLE])
    with pytest.raises(InputError, match=r"\.csv, \.tsv"):
        write(tmp_path / "a.doc", batches)
    assert next(batches) is TABLE


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failure_leaves_the_old_file(tmp_path, suffix):
    def batches():
        yield TABLE
        raise InputError("bad row")

    path = tmp_path / f"a{suffix}"
    path.write_text("old")
    with pytest.raises(InputError, match="bad row"):
        write(path, batches())
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("texts", "message"), [(["a"] * 1_048_576, "1,048,575 rows"), (["a", "😀" * 16_384], "row 2")])
def test_what_excel_cannot_hold_is_refused(tmp_path, texts, message):
    with pytest.raises(InputError, match=message):
        write(tmp_path / "a.xlsx", [pa.table({"text": texts})])
    assert not list(tmp_path.iterdir())
