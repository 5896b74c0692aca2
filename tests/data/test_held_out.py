"""Test and validation files, and weights."""

import pyarrow as pa
import pytest

from textlogit.data.examples import TEST, TRAIN, VALIDATION
from textlogit.data.reading import read_examples
from textlogit.errors import InputError
from textlogit.settings.params import Data
from textlogit.tables.write import write_table

TABLE = "text,label\nw,a\nx,b\ny,a\nz,b\n"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="held.csv"):
        (tmp_path / name).write_text(content)
        return str(tmp_path / name)

    return save


def test_columns_and_labels_are_matched_by_name(read, saved):
    validation, test = saved("LABEL,id,Text\nb,1,v\n"), saved('{"label": "b", "text": "t"}\n', "t.jsonl")
    data = read(TABLE, validation=validation, test=test)
    assert data.inputs.texts[0].to_list() == list("wxyzvt")
    assert data.targets.to_lists() == [[label] for label in "ababbb"]
    assert data.given_split.tolist() == [TRAIN] * 4 + [VALIDATION, TEST]


def test_a_test_file_does_not_respell_the_labels(read, saved):
    assert read(TABLE, test=saved("text,label\n" + "t,A\n" * 5)).targets.classes.tolist() == ["a", "b"]


def test_the_sheet_is_not_asked_of_a_test_file_that_has_none(tmp_path, saved):
    write_table(book := tmp_path / "a.xlsx", pa.table({"text": list("wxyz"), "label": list("abab")}))
    data = read_examples(Data(source=str(book), sheet="Sheet1", test=saved("text,label\nt,a\n")))
    assert data.given_split.tolist() == [TRAIN] * 4 + [TEST]


@pytest.mark.parametrize(
    ("table", "test", "message"),
    [
        (TABLE, "text,id\nt,1\n", "has no column 'label'"),
        (TABLE, "text,label\nt,\n", "test file .* has no row with both"),
        (TABLE, "text,label\nt,a|b\n", "row 5 has several labels.*--empty-labels none"),
        (TABLE + "v,a|b\n", "text,label\nt,\nu,\n", "held-out files .* 2 of 2 rows have no label"),
        ("text,label,split\nw,a,train\nx,b,train\ny,a,test\n", TABLE, "use only one of them"),
    ],
)
def test_refused_test_files(read, saved, table, test, message):
    with pytest.raises(InputError, match=message):
        read(table, test=saved(test), label_separator="|")


def test_no_file_serves_twice(read, saved, tmp_path):
    with pytest.raises(InputError, match="among the files to train on"):
        read(TABLE, test=str(tmp_path / "a.csv"))
    with pytest.raises(InputError, match="both the validation and the test file"):
        read(TABLE, validation=saved(TABLE), test=saved(TABLE))


def test_only_the_rows_that_are_used_need_a_weight(read, saved):
    table = "text,label,w\nu,a,1\nv,b,2.5\nw,,\n,a,-1\nx,,100\ny,c,0\nz,a,2.5\n"
    data = read(table, weight="w", validation=saved("text,label\nt,a\n"))
    assert (data.rows.tolist(), data.weights.tolist()) == ([1, 2, 7, 8], [1, 2.5, 2.5, 2])
    assert data.targets.classes.tolist() == ["a", "b"]


@pytest.mark.parametrize("cell", ["", "-1", "inf", "nan", "much"])
def test_a_bad_weight_is_refused_with_its_row(read, cell):
    with pytest.raises(InputError, match=f"row 3: the weight in the column 'w' is '{cell}'"):
        read(f"text,label,w\nx,a,1\ny,b,1\nz,a,{cell}\n", weight="w")


def test_weights_that_are_all_zero_are_named_as_the_cause(read):
    with pytest.raises(InputError, match="every weight in the column 'w' is 0"):
        read("text,label,w\nx,a,0\ny,b,0\n", weight="w")
