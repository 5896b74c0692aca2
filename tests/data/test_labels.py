"""Which cells are one label, and what files and their metadata say of labels and parts."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from textlogit.data.reading import from_table, read_labelled
from textlogit.errors import InputError
from textlogit.settings.params import Data


def labelled(labels, **settings):
    return from_table(pa.table({"text": ["some words"] * 2 * len(labels), "label": labels * 2}), "t", Data(**settings))


def test_a_whole_number_with_a_point_is_that_number():
    data = labelled(["1.0", "1.0", "1", "0.00", "0", "1.000000e+00", "1.1", "1.10", "7", "007"])
    assert data.classes == ["0", "1", "1.1", "1.10", "007", "7"]
    assert "'1', '1.0', '1.000000e+00' as '1'" in data.notes[0]


def test_full_width_letters_are_the_same_label():
    assert labelled(["bad", "bad", "ｂａｄ", "good"]).classes == ["bad", "good"]


@pytest.mark.parametrize(
    "labels", [[["bad"], ["good"], []], ['["bad"]', "['good']", "[]"], ["bad", '["good"]', '[""]']]
)
def test_a_list_of_one_is_that_label_and_an_empty_list_is_none(labels):
    data = labelled(labels)
    assert (data.classes, data.y.tolist(), data.skipped) == (["bad", "good"], [0, 1, 0, 1], [3, 6])


@pytest.mark.parametrize(
    ("labels", "separator"),
    [
        (["price", "staff,food", "food, staff"], ","),
        (["0", "1", "0,2"], ","),
        (["a|b", "b|c"], "|"),
        (["快递；价格", "价格"], "；"),
        (["eggs", "baking", "bread", "baking bread", "baking eggs"], " "),
    ],
)
def test_joined_labels_never_become_a_class_each(labels, separator):
    with pytest.raises(InputError) as caught:
        labelled(labels)
    assert f"--label-separator {separator!r}" in str(caught.value) and "--label-separator none" in str(caught.value)
    assert set(labelled(labels, label_separator="none").classes) == set(labels)


@pytest.mark.parametrize(
    "labels",
    [["positive", "very positive", "very negative"], ["Food, Drink", "Travel"], ["[spam]", "[ham]"], ["a/b", "a/c"]],
)
def test_labels_of_several_words_stay_whole(labels):
    assert set(labelled(labels).classes) == set(labels)


@pytest.mark.parametrize("line", ["__label__a __label__b x", "__label__a,__label__b x"])
def test_fasttext_lines_with_two_labels(tmp_path, line):
    (tmp_path / "a.txt").write_text(f"__label__a x\n__label__a z\n{line}\n")
    with pytest.raises(InputError, match="2 labels in row 3"):
        read_labelled(tmp_path / "a.txt")


@pytest.mark.parametrize("kind", [pa.binary(), pa.string()])
def test_bytes_that_are_no_text_are_refused_with_their_row(kind):
    texts = pa.array([b"fine", b"so so", b"caf\xe9", b"bad"]).view(kind)
    with pytest.raises(InputError, match="row 3: the cell in the column 'text' is not UTF-8"):
        from_table(pa.table({"text": texts, "label": ["a", "b"] * 2}), "t")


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
    data = read_labelled(tmp_path)
    assert data.classes == ["negative", "positive"]
    assert (data.y.tolist(), data.split.tolist(), data.skipped) == ([1, 1, 0, 1, 0], [2, 0, 0, 0, 1], [2])


@pytest.mark.parametrize("detail", ["content_type", "type", "category", "product_category"])
def test_a_general_name_does_not_settle_which_column_is_the_label(detail):
    table = pa.table({"message": ["some words here"] * 6, "is_spam": [0, 1] * 3, detail: ["plain", "html"] * 3})
    with pytest.raises(InputError, match=f"could be the label \\('is_spam', '{detail}'\\)"):
        from_table(table, "t")
