import os
from pathlib import Path

import pyarrow as pa
import pytest

from textlogit import limits
from textlogit.data.reading import from_table, read_labelled
from textlogit.data.roles import find_text_column
from textlogit.errors import InputError
from textlogit.settings.params import Data
from textlogit.tables.read import read_table

PROSE = [f"the {thing} was {how} from start to end" for thing in ("film", "food", "trip") for how in ("good", "bad")]
CHINESE = ["很好吃，送得快", "太难吃了", "味道不错啊", "再也不买了", "分量很足", "等了两个小时"]
TITLES = ["Nice one", "Never again", "Top marks", "So dull", "Would return", "Too slow"]
IDS, TWO, DATES = list(range(6)), ["a", "b"] * 3, ["2024-03-01", "2024-03-02"] * 3


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.csv", **options):
        (tmp_path / name).write_bytes(content.encode())
        return read_labelled(tmp_path / name, Data(**options))

    return read


def test_skipped_rows_keep_their_numbers(read):
    data = read('Title\n\nText,LABEL,id\n"a\nb",x,1\n\n ,y,2\nNA,,3\nnull,y,4\nNone,x,5\n\n')
    assert data.texts.to_pylist() == ["a\nb", "null", "None"]
    assert data.texts.type == pa.large_string()
    assert (data.rows.tolist(), data.skipped, data.read) == ([1, 5, 6], [3, 4], 5)
    assert data.others.to_pydict() == {"id": ["1", "4", "5"]}
    assert data.columns == {"text": "Text", "label": "LABEL", "split": None, "group": None}
    assert "'Title'" in data.notes[0] and "rows 3, 4" in data.notes[1]


def test_labels_merge_by_case_and_spaces_only():
    labels = ["pos", " Pos", "pos", "10", "7", "007", "1.10", "1.1", "-1", "é", "e\u0301", "é"]
    data = from_table(pa.table({"text": ["t"] * 12, "label": labels}), "t")
    assert data.classes == ["-1", "1.1", "1.10", "007", "7", "10", "pos", "é"]
    assert data.y.tolist() == [6, 6, 6, 5, 4, 3, 2, 1, 0, 7, 7, 7]
    assert "' Pos', 'pos' as 'pos'" in data.notes[0]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"id": IDS, "date": DATES, "title": TITLES, "body": PROSE, "stars": [1, 5] * 3}, ("body", "stars")),
        ({"review_id": IDS, "reviewText": PROSE, "country": TWO, "my_sentiment": TWO}, ("reviewText", "my_sentiment")),
        ({"编号": IDS, "评论内容": CHINESE, "城市": TWO, "评分": TWO}, ("评论内容", "评分")),
        ({"n": IDS, "when": DATES, "said": CHINESE, "team": ["home loans", "card fraud"] * 3}, ("said", "team")),
        ({"label": TWO, "label_text": ["so good", "so bad"] * 3, "sms": PROSE}, ("sms", "label")),
        ({"v1": TWO, "v2": PROSE, "link": [f"https://example.org/a/b-c/{i}" for i in IDS]}, ("v2", "v1")),
    ],
)
def test_inferred_columns(columns, expected):
    data = from_table(pa.table(columns), "t")
    assert (data.columns["text"], data.columns["label"]) == expected
    assert repr(expected[0]) in data.notes[0]


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_a_table_with_no_header_loses_no_row(read, name):
    data = read("".join(f"{label}\t{text}, I say\n" for text, label in zip(PROSE, TWO, strict=True)), name)
    assert (data.read, data.classes, data.columns["text"]) == (6, ["a", "b"], "column2")


def test_a_question_is_a_header(read):
    data = read(
        "Tell us what you thought of it,Team\n" + "".join(f"{t},{y}\n" for t, y in zip(PROSE, TWO, strict=True))
    )
    assert (data.read, data.classes) == (6, ["a", "b"])


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"question": PROSE, "answer": PROSE, "label": TWO}, {}, "'question', 'answer'.*--text or data.text"),
        ({"text": PROSE, "stars": TWO, "topic": TWO}, {}, "'stars', 'topic'.*--label or data.label"),
        ({"text": PROSE, "id": IDS}, {}, "no column that looks like the label"),
        ({"text": PROSE, "label": TWO}, {"group": "who"}, "no column 'who'.*--group or data.group"),
        ({"text": PROSE, "label": TWO}, {"text": "label", "label": "label"}, "same column"),
        ({"text": PROSE, "label": ["a", "A"] * 3}, {}, "only the label"),
        ({"text": PROSE, "label": IDS}, {}, "different label in every row"),
        ({"text": PROSE, "label": [0, 1, 2, 3, 4, 4]}, {}, "5 labels, more than 4"),
        ({"text": [*PROSE[1:], "a" * 101], "label": TWO}, {}, "row 6: the text is over"),
        ({"text": [""] * 6, "label": TWO}, {}, "no row with both"),
        ({"text": PROSE, "label": TWO, "part": ["train", "dev"] * 3}, {"split": "part"}, "row 2 has 'dev'"),
        ({"text": PROSE, "label": TWO, "split": ["test"] * 6}, {}, "no train row"),
    ],
)
def test_refusals(monkeypatch, columns, options, message):
    monkeypatch.setattr(limits, "MAX_CLASSES", 4)
    monkeypatch.setattr(limits, "MAX_TEXT_BYTES", 100)
    with pytest.raises(InputError, match=message):
        from_table(pa.table(columns), "t", Data(**options))


def test_splits_and_groups():
    table = pa.table({"text": PROSE, "label": TWO, "who": ["u", "", "v", "u", None, "v"]})
    data = from_table(table.append_column("Split", [["train", "Test ", "validation"] * 2]), "t", Data(group="who"))
    assert (data.split.tolist(), data.groups.tolist()) == ([0, 2, 1] * 2, [0, 2, 1, 0, 3, 1])
    data = from_table(table.append_column("split", [["train", "banana"] * 3]), "t")
    assert data.split is None and data.others.column_names == ["who", "split"]
    assert "row 2 has 'banana'" in data.notes[0]


@pytest.mark.skipif(
    "TEXTLOGIT_SOURCES" not in os.environ, reason="Kaggle's files are not bundled; set TEXTLOGIT_SOURCES"
)
def test_kaggle_files_need_no_column_flag():
    sources = Path(os.environ["TEXTLOGIT_SOURCES"])
    data = read_labelled(sources / "train.tsv.zip", Data(group="SentenceId"))
    assert (data.read, data.classes, data.columns["text"]) == (156_060, list("01234"), "Phrase")
    test = read_table(sources / "test.tsv.zip")
    assert (len(test), find_text_column(test, None, "test.tsv")) == (66_292, "Phrase")


def test_a_total_row_is_kept_and_pointed_out(tmp_path):
    (tmp_path / "table.csv").write_text("text,label\ngood,1\nbad,0\nfine,1\npoor,0\nTotal,2\n")
    table = read_labelled(tmp_path / "table.csv")
    assert table.classes == ["0", "1", "2"]
    assert "'2', in row 5" in table.notes[0]


def test_a_column_of_numbers_is_not_taken_for_the_text(tmp_path):
    (tmp_path / "table.csv").write_text("id,label\n1,a\n2,b\n3,a\n4,b\n")
    with pytest.raises(InputError, match=r"looks like the text \(found: 'id', 'label'\)"):
        read_labelled(tmp_path / "table.csv")
