"""Which cells are one label, and what files and their metadata say of labels and parts."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from textlogit.data.reading import read_examples
from textlogit.errors import InputError
from textlogit.settings.params import Data


@pytest.fixture
def labelled(from_columns):
    """Return a function that reads a column which has each of these cells twice."""

    def read(labels, **settings):
        return from_columns({"text": ["some words"] * 2 * len(labels), "label": labels * 2}, **settings).targets

    return read


def test_a_whole_number_with_a_point_is_that_number(labelled, notes):
    data = labelled(["1.0", "1.0", "1", "0.00", "0", "1.000000e+00", "1.1", "1.10", "7", "007"])
    assert data.classes.tolist() == ["0", "1", "1.1", "1.10", "007", "7"]
    assert "'1', '1.0', '1.000000e+00' as '1'" in notes[1]


def test_full_width_letters_are_the_same_label(labelled):
    assert labelled(["bad", "bad", "ｂａｄ", "good"]).classes.tolist() == ["bad", "good"]


@pytest.mark.parametrize(
    "labels", [[["bad"], ["good"], []], ['["bad"]', "['good']", "[]"], ["bad", '["good"]', '[""]']]
)
def test_a_list_of_one_is_that_label_and_an_empty_list_is_none(labelled, notes, labels):
    data = labelled(labels)
    assert (data.classes.tolist(), data.y.tolist()) == (["bad", "good"], [0, 1, 0, 1])
    assert "rows 3, 6" in notes[-1]


@pytest.mark.parametrize(
    ("labels", "separator"),
    [
        (["price", "staff,food", "food, staff"], ","),
        (["0", "1", "0,2"], ","),
        (["a|b", "b|c"], "|"),
        (["快递；价格", "价格"], "；"),
        (["eggs", "baking", "bread", "baking bread", "baking eggs"], " "),
        (["a\nb", "a"], "\n"),
        (["{a,b}", "{a}"], ","),
        (["[a, b]", "[a]"], ","),
        (["<a><b>", "<a>"], "><"),
    ],
)
def test_joined_labels_never_become_a_class_each(labelled, labels, separator):
    with pytest.raises(InputError) as caught:
        labelled(labels)
    assert f"--label-separator {separator!r}" in str(caught.value) and "--label-separator none" in str(caught.value)
    assert set(labelled(labels, label_separator="none").classes) == set(labels)


@pytest.mark.parametrize(
    "labels",
    [["positive", "very positive", "very negative"], ["Food, Drink", "Travel"], ["[spam]", "[ham]"], ["a/b", "a/c"]],
)
def test_labels_of_several_words_stay_whole(labelled, labels):
    assert set(labelled(labels).classes) == set(labels)


@pytest.mark.parametrize("line", ["__label__a __label__b x", "__label__a,__label__b x"])
def test_fasttext_lines_with_two_labels(read, line):
    data = read(f"__label__a x\n__label__a z\n{line}\n", "a.txt")
    assert data.targets.to_lists() == [["a"], ["a"], ["a", "b"]]
    assert data.inputs.texts[0].to_list() == ["x", "z", "x"]


@pytest.mark.parametrize(
    ("cells", "separator"),
    [
        ([["b", "a"], ["b"], []], None),
        (['["b", "a", "b"]', '["b"]', "[]"], None),
        (["['a', 'b']", "['b']", ""], None),
        (["['a' 'b']", "['b']", None], None),
        (["[np.str_('a'), np.str_('b')]", "[np.str_('b')]", "[]"], None),
        (["{'a', 'b'}", "{'b'}", "set()"], None),
        (["('a', 'b')", "('b',)", "()"], None),
        ([{"a": 1.0, "b": 1.0}, {"a": 0.0, "b": 1.0}, {"a": 0.0, "b": None}], None),
        (["a | b|", "b", " "], "|"),
        (["[a, b]", "[b]", "[]"], ","),
        (['{a,"b"}', "{b}", "{}"], ","),
        (["<a><b>", "<b>", ""], "><"),
        (["a\r\nb", "b", ""], r"\n"),
    ],
)
def test_every_way_to_list_labels_gives_the_same(labelled, cells, separator):
    assert labelled(cells, label_separator=separator).to_lists() == [["a", "b"], ["b"], []] * 2


@pytest.mark.parametrize(
    "cells", [[[1, 0, 1], [0, 1, 0]], [[True, False, True], [False, True, False]], ["[1. 0. 1.]", "[0. 1. 0.]"]]
)
def test_lists_of_zeros_and_ones_are_no_labels_zero_and_one(labelled, notes, cells):
    assert labelled(cells).to_lists() == [["0", "2"], ["1"]] * 2
    assert "their places" in notes[1]


def test_short_lists_of_class_numbers_are_those_classes(labelled):
    assert labelled([[0, 1], [1], [0]]).to_lists() == [["0", "1"], ["1"], ["0"]] * 2


def test_rows_that_are_mostly_empty_raise_a_question(labelled):
    cells = [["a", "b"], ["a"], [], [], None]
    with pytest.raises(InputError, match=r"6 of 10 rows have no label.*--empty-labels none"):
        labelled(cells)
    assert labelled(cells, empty_labels="none").to_lists() == [["a", "b"], ["a"], [], [], []] * 2
    assert labelled(cells, empty_labels="unlabelled").to_lists() == [["a", "b"], ["a"]] * 2


def test_yes_or_no_columns(read):
    table = "text,a,b\nt,1.0,TRUE\nt,0,x\nt,No,\nt,,\n"
    assert read(table, label=("a", "b")).targets.to_lists() == [["a", "b"], ["b"], [], []]
    assert read(table, label=("a", "b"), empty_labels="unlabelled").rows.tolist() == [1, 2, 3]
    with pytest.raises(InputError, match="row 5: the column 'b' has 'maybe'"):
        read(table + "t,1,maybe\n", label=("a", "b"))


@pytest.mark.parametrize("kind", [pa.binary(), pa.string()])
def test_bytes_that_are_no_text_are_refused_with_their_row(from_columns, kind):
    texts = pa.array([b"fine", b"so so", b"caf\xe9", b"bad"]).view(kind)
    with pytest.raises(InputError, match="row 3: the cell in the column 'text' is not UTF-8"):
        from_columns({"text": texts, "label": ["a", "b"] * 2})


@pytest.mark.parametrize("saved_to_disk", [False, True])
def test_a_hugging_face_folder_gives_its_parts_and_class_names(tmp_path, saved_to_disk):
    features = {"sentence": {"_type": "Value"}, "label": {"names": ["negative", "positive"], "_type": "ClassLabel"}}
    for part, labels in {"train": [1, 0, 1], "validation": [0], "test": [1, -1]}.items():
        table = pa.table({"sentence": [f"words of {part}"] * len(labels), "label": labels})
        table = table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})
        (folder := tmp_path / (part if saved_to_disk else "data")).mkdir(exist_ok=True)
        if saved_to_disk:
            (folder / "state.json").write_text("{}")
            with pa.ipc.new_stream(folder / "data-00000-of-00001.arrow", table.schema) as writer:
                writer.write_table(table)
        else:
            pq.write_table(table, folder / f"{part}-00000-of-00001.parquet")
    data = read_examples(Data(source=str(tmp_path)))
    assert data.targets.classes.tolist() == ["negative", "positive"]
    assert (data.targets.y.tolist(), data.given_split.tolist()) == ([1, 1, 0, 1, 0], [2, 0, 0, 0, 1])
    assert data.rows.tolist() == [1, 3, 4, 5, 6]


def test_each_file_numbers_its_classes_in_its_own_way(tmp_path):
    for file, names in {"1": ["cat", "dog"], "2": ["dog", "cat"]}.items():
        features = {"labels": {"feature": {"names": names, "_type": "ClassLabel"}, "_type": "Sequence"}}
        table = pa.table({"text": ["some words"] * 2, "labels": [[0], [0, 1]]})
        metadata = {"huggingface": json.dumps({"info": {"features": features}})}
        pq.write_table(table.replace_schema_metadata(metadata), tmp_path / f"{file}.parquet")
    targets = read_examples(Data(source=str(tmp_path))).targets
    assert targets.to_lists() == [["cat"], ["cat", "dog"], ["dog"], ["cat", "dog"]]


@pytest.mark.parametrize("detail", ["content_type", "type", "category", "product_category"])
def test_a_general_name_does_not_settle_which_column_is_the_label(from_columns, detail):
    columns = {"message": ["some words here"] * 6, "is_spam": [0, 1] * 3, detail: ["plain", "html"] * 3}
    with pytest.raises(InputError, match=f"could be the label \\('is_spam', '{detail}'\\)"):
        from_columns(columns)
