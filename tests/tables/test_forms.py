"""JSON arrays, packed files, several files, other separators and workbooks."""

import csv
import datetime
import io
import json
import subprocess
import sys

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textlogit.errors import InputError
from textlogit.tables import source
from textlogit.tables.quoting import BadQuoteError, Dialect, whole_rows
from textlogit.tables.read import TableReader

TEXTS = ["good, really", "a [fine] {film}", 'say "好"', "two\nlines"] * 10
LABELS = ["x", "y"] * 20
CLEAN = {"text": TEXTS, "label": LABELS}
RECORDS = [{"text": text, "label": label} for text, label in zip(TEXTS, LABELS, strict=True)]


@pytest.mark.parametrize("name", ["a.json", "a.txt", "-"])
@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array(read, small_blocks, name, indent):
    assert read(name, json.dumps(RECORDS, indent=indent, ensure_ascii=False)) == CLEAN


def test_a_json_array_of_strings(read):
    assert read("a.json", json.dumps(TEXTS)) == {"text": TEXTS}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[ ]", "empty"),
        ('[{"text": "a"}, {"text": "b"', "row 2"),
        ('[{"text": "a"} {"text": "b"}]', "row 2"),
        ('[{"text": "a"}]\n[{"text": "b"}]', "row 2"),
        ('[{"text": "a"}, 7]', "row 2"),
        ('{"data": [{"text": "a"}, {"text": "b"}]}', "one JSON object with rows inside"),
        ('{"text": {"0": "a", "1": "b"}}', "one JSON object with rows inside"),
    ],
)
def test_json_that_is_no_table(read, content, message):
    with pytest.raises(InputError, match=message):
        read("a.json", content)


@pytest.mark.parametrize("name", ["a.jsonl.zst", "-"])
def test_zstandard_in_several_frames(read, name):
    lines = [json.dumps(record).encode() + b"\n" for record in RECORDS]
    packed = b"".join(pa.compress(b"".join(some), "zstd", asbytes=True) for some in (lines[:7], lines[7:]))
    assert read(name, packed) == CLEAN
    with pytest.raises(InputError, match="cut off"):
        read(name, packed[:-5])


@pytest.mark.parametrize("separator", "|@:")
@pytest.mark.parametrize("to_train", [False, True])
def test_names_above_rows_with_a_comma_are_no_title(read, notes, separator, to_train):
    content = f"text{separator}label\n" + f"fine, really{separator}x\nbad, sadly{separator}y\n" * 3
    assert read("a.csv", content, to_train=to_train) == {
        "text": ["fine, really", "bad, sadly"] * 3,
        "label": LABELS[:6],
    }
    assert notes == []


ODD = ["the lamp was fine", "bad, as I said", "it is; that is all", "so so"] * 3


@pytest.mark.parametrize(
    "content",
    ["".join(f"{text} .@x\n" for text in ODD), "".join(f"OPIN:x {text}\n" for text in ODD)],
    ids=["at", "label first"],
)
def test_where_no_separator_fits_no_row_is_blamed(read, content):
    with pytest.raises(InputError, match=r"no separator.*--separator.*--quote") as caught:
        read("a.txt", content, to_train=True)
    assert ", row" not in str(caught.value)


@pytest.mark.parametrize(
    ("separator", "quote", "options"),
    [
        ("@", '"', {"separator": "@"}),
        ("§", '"', {"separator": "§"}),
        ("\t", '"', {"separator": "tab"}),
        (";", "~", {"quote": "~"}),
        (";", "'", {}),
    ],
)
def test_other_separators_and_quotes(read, separator, quote, options):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, quotechar=quote).writerows(zip(LABELS, ODD, strict=False))
    assert read("a.txt", buffer.getvalue(), to_train=True, **options) == {"column1": LABELS[:12], "column2": ODD}


def test_quotes_as_mere_text_and_mistaken_flags(read):
    assert read("a.csv", 'text,label\n"Up" is good,x\n', quote="none")["text"] == ['"Up" is good']
    for options in ({"separator": "::"}, {"quote": "''"}, {"separator": "'", "quote": "'"}, {"sheet": "Data"}):
        with pytest.raises(InputError, match=f"--{next(iter(options))}"):
            read("a.csv", "text,label\na,x\n", **options)


def test_spaces_after_separators_and_rows_of_bare_separators(read):
    assert read("a.csv", 'id, text\n1, "good, really"\n2, bad\n,\n,\n') == {
        "id": ["1", "2"],
        "text": ["good, really", "bad"],
    }


@given(st.lists(st.text('a,"\n', max_size=12).map(lambda text: f"{text}\n".encode()), min_size=1, max_size=4))
def test_blocks_are_cut_and_judged_as_pythons_csv_does(blocks):
    dialect = Dialect(",", '"')
    try:
        expected = list(csv.reader(io.StringIO(b"".join(blocks).decode(), newline=""), strict=True))
    except csv.Error:
        with pytest.raises(BadQuoteError):
            list(whole_rows(blocks, dialect))
    else:
        assert [row for rows in whole_rows(blocks, dialect) for row in dialect.reader(rows.data.decode())] == expected


def test_a_first_row_like_the_others_is_data(read):
    assert read("a.csv", "T-0,Great food\nT-1,awful slow waiter\nT-2,so dull\n")["column1"] == ["T-0", "T-1", "T-2"]


def test_a_first_row_that_could_be_either_is_asked_about(read):
    content = "ann,Great food\nbob,awful slow waiter\ncy,so dull\n"
    with pytest.raises(InputError, match="--text 'Great food'; if the table has no header, give --text column2"):
        read("a.csv", content)
    assert read("a.csv", content, names=("column2",))["column1"] == ["ann", "bob", "cy"]
    assert read("a.csv", content, names=("Great food",))["ann"] == ["bob", "cy"]


def test_several_files_of_several_formats(tmp_path, read_paths, notes):
    (tmp_path / "a.csv").write_text("text,label\none,007\n")
    (tmp_path / "b.tsv").write_text("Label\tText\n1.0\ttwo\n")
    (tmp_path / "c.jsonl").write_text('{"label": 1, "text": "three"}\n')
    (tmp_path / "README.md").write_text("About")
    (tmp_path / "run.py").write_text("pass")
    expected = {"text": ["one", "two", "three"], "label": ["007", "1.0", "1"]}
    assert read_paths(tmp_path) == read_paths(*(tmp_path / name for name in ("a.csv", "b.tsv", "c.jsonl"))) == expected
    assert notes == [f"Passed over 'run.py' in {tmp_path}."]
    with pytest.raises(InputError, match="given twice"):
        read_paths(tmp_path, tmp_path / "a.csv")
    (tmp_path / "d.csv").write_text("text,stars\nfour,1\n")
    with pytest.raises(InputError, match=r"d\.csv must have the columns of .*'stars'"):
        read_paths(tmp_path)


def test_partitioned_parquet(tmp_path, read_paths):
    table = pa.table({"text": ["a", "b", "c"], "label": ["no/way 好", None, "yes"], "year": [2023, 2024, 2024]})
    pq.write_to_dataset(table, tmp_path, ["year", "label"])
    (tmp_path / "_SUCCESS").touch()
    assert read_paths(tmp_path) == table.to_pydict() | {"year": ["2023", "2024", "2024"]}


@pytest.mark.parametrize("form", ["plain", "category", "list"])
def test_parquet_batches_are_sized_by_decoded_bytes(tmp_path, monkeypatch, form):
    monkeypatch.setattr(source, "BLOCK_BYTES", 10**5)
    texts = pa.array(["short"] * 5000 + ["long " * 4000] * 1000)
    column = {
        "plain": texts,
        "category": texts.dictionary_encode(),
        "list": pa.ListArray.from_arrays(range(6001), texts),
    }
    pq.write_table(pa.table({"text": column[form]}), tmp_path / "a.parquet", compression="zstd")
    assert (tmp_path / "a.parquet").stat().st_size < 10**4
    sizes = [len(str(batch.table["text"].to_pylist())) for batch in TableReader([tmp_path / "a.parquet"]).batches()]
    assert sum(sizes) > 2 * 10**7 and max(sizes) < 10**6


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    book.active.title = "About"
    for row in (["Name", "Description"], ["Urteil", "good or bad"]):
        book.active.append(row)
    for name in ("March", "April"):
        sheet = book.create_sheet(name)
        for row in ([f"said in {name}", "Urteil"], *zip(TEXTS, LABELS, strict=True)):
            sheet.append(row)
    return book


def test_the_sheet_is_the_named_one_or_has_the_named_column_or_the_rows(tmp_path, book, read_paths, notes):
    book.save(path := tmp_path / "a.xlsx")
    assert list(read_paths(path, to_train=True)) == ["said in March", "Urteil"]
    assert "'March', and not 'About', 'April'; --sheet" in notes[0]
    assert "said in April" in read_paths(path, names=("said in April",))
    assert "said in April" in read_paths(path, sheet="april")
    with pytest.raises(InputError, match=r"no sheet 'May' \(found: 'About', 'March', 'April'\)"):
        read_paths(path, sheet="May")


def test_a_number_too_large_for_its_duration_format(tmp_path, book, read_paths):
    sheet = book["March"]
    sheet["C1"], sheet["C2"], sheet["C3"] = "took", 1.7e9, datetime.timedelta(hours=30)
    sheet["C2"].number_format = "[h]:mm:ss"
    book.save(tmp_path / "a.xlsx")
    assert read_paths(tmp_path / "a.xlsx", to_train=True)["took"][:3] == ["1700000000", "1 day, 6:00:00", ""]


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
@pytest.mark.parametrize(("place", "value", "rows"), [("Z1048576", " ", 40), ("XFD1048576", "x", 1_048_575)])
def test_a_stray_cell_far_away_costs_no_memory(tmp_path, book, place, value, rows):
    book["March"][place] = value
    book.save(tmp_path / "a.xlsx")
    program = (
        "import resource, sys; resource.setrlimit(resource.RLIMIT_DATA, (600 * 2**20,) * 2)\n"
        "from textlogit.tables.read import *\n"
        "table = read_table(sys.argv[1], ReadOptions(to_train=True)); print(len(table), table['Urteil'][39])"
    )
    done = subprocess.run([sys.executable, "-c", program, tmp_path / "a.xlsx"], capture_output=True, text=True)
    assert done.stdout.split() == [str(rows), "y"], done.stderr
