import os
from pathlib import Path

import pyarrow as pa
import pytest

from textlogit import limits
from textlogit.data.inputs import Columns
from textlogit.data.reading import read_examples
from textlogit.data.roles import find_text_column
from textlogit.data.source import with_roles
from textlogit.errors import InputError
from textlogit.settings.params import Data
from textlogit.tables.read import read_table

PROSE = [f"the {thing} was {how} from start to end" for thing in ("film", "food", "trip") for how in ("good", "bad")]
CHINESE = ["很好吃，送得快", "太难吃了", "味道不错啊", "再也不买了", "分量很足", "等了两个小时"]
TITLES = ["Nice one", "Never again", "Top marks", "So dull", "Would return", "Too slow"]
IDS, TWO, DATES = list(range(6)), ["a", "b"] * 3, ["2024-03-01", "2024-03-02"] * 3


def test_skipped_rows_keep_their_numbers(read, notes):
    data = read('Title\n\nText,LABEL,id\n"a\nb",x,1\n\n ,y,2\nNA,,3\nnull,y,4\nNone,x,5\n\n')
    assert data.inputs.texts[0].to_list() == ["a\nb", "null", "None"]
    assert (data.rows.tolist(), data.origin.skipped) == ([1, 5, 6], 2)
    assert data.others.to_pydict() == {"id": ["1", "4", "5"]}
    assert (data.origin.columns, data.given_split, data.groups) == (Columns(("Text",)), None, None)
    assert "'Title'" in notes[0] and "Read 5 rows" in notes[1] and "rows 3, 4" in notes[2]


def test_labels_merge_by_case_and_spaces_only(from_columns, notes):
    labels = ["pos", " Pos", "pos", "10", "7", "007", "1.10", "1.1", "-1", "é", "e\u0301", "é"]
    targets = from_columns({"text": ["t"] * 12, "label": labels}).targets
    assert targets.classes.tolist() == ["-1", "1.1", "1.10", "007", "7", "10", "pos", "é"]
    assert targets.y.tolist() == [6, 6, 6, 5, 4, 3, 2, 1, 0, 7, 7, 7]
    assert "' Pos', 'pos' as 'pos'" in notes[1]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"id": IDS, "date": DATES, "title": TITLES, "body": PROSE, "stars": [1, 5] * 3}, ("title", "body", "stars")),
        ({"review_id": IDS, "reviewText": PROSE, "country": TWO, "my_sentiment": TWO}, ("reviewText", "my_sentiment")),
        ({"编号": IDS, "评论内容": CHINESE, "城市": TWO, "评分": TWO}, ("评论内容", "评分")),
        ({"n": IDS, "when": DATES, "said": CHINESE, "team": ["home loans", "card fraud"] * 3}, ("said", "team")),
        ({"label": TWO, "label_text": ["so good", "so bad"] * 3, "sms": PROSE}, ("sms", "label")),
        ({"v1": TWO, "v2": PROSE, "link": [f"https://example.org/a/b-c/{i}" for i in IDS]}, ("v2", "v1")),
    ],
)
def test_inferred_columns(notes, columns, expected):
    roles = with_roles(pa.table(columns), "t", Data(), notes.append).roles
    assert (*roles.texts, *roles.labels) == expected
    assert repr(expected[-2]) in notes[0]


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_a_table_with_no_header_loses_no_row(read, notes, name):
    data = read("".join(f"{label}\t{text}, I say\n" for text, label in zip(PROSE, TWO, strict=True)), name)
    assert data.targets.to_lists() == [[label] for label in TWO]
    assert "'column2' as the text" in notes[1]


def test_a_question_is_a_header(read):
    data = read(
        "Tell us what you thought of it,Team\n" + "".join(f"{t},{y}\n" for t, y in zip(PROSE, TWO, strict=True))
    )
    assert (len(data), data.targets.classes.tolist()) == (6, ["a", "b"])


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
def test_refusals(monkeypatch, from_columns, columns, options, message):
    monkeypatch.setattr(limits, "MAX_CLASSES", 4)
    monkeypatch.setattr(limits, "MAX_TEXT_BYTES", 100)
    with pytest.raises(InputError, match=message):
        from_columns(columns, **options)


def test_splits_and_groups(from_columns, notes):
    columns = {"text": PROSE, "label": TWO, "who": ["u", "", "v", "u", None, "v"]}
    data = from_columns(columns | {"Split": ["train", "Test ", "validation"] * 2}, group="who")
    assert (data.given_split.tolist(), data.groups.tolist()) == ([0, 2, 1] * 2, [0, 2, 1, 0, 3, 1])
    data = from_columns(columns | {"split": ["train", "banana"] * 3})
    assert data.given_split is None and data.others.column_names == ["who", "split"]
    assert "row 2 has 'banana'" in notes[-1]


@pytest.mark.skipif(
    "TEXTLOGIT_SOURCES" not in os.environ, reason="Kaggle's files are not bundled; set TEXTLOGIT_SOURCES"
)
def test_kaggle_files_need_no_column_flag():
    sources = Path(os.environ["TEXTLOGIT_SOURCES"])
    data = read_examples(Data(source=str(sources / "train.tsv.zip"), group="SentenceId"))
    assert (len(data) + data.origin.skipped, data.targets.classes.tolist()) == (156_060, list("01234"))
    assert data.origin.columns == Columns(("Phrase",))
    test = read_table(sources / "test.tsv.zip")
    assert (len(test), find_text_column(test, None, "test.tsv")) == (66_292, "Phrase")


def test_a_total_row_is_kept_and_pointed_out(read, notes):
    assert read("text,label\ngood,1\nbad,0\nfine,1\npoor,0\nTotal,2\n").targets.classes.tolist() == ["0", "1", "2"]
    assert "'2', in row 5" in notes[1]


def test_a_column_of_numbers_is_not_taken_for_the_text(read):
    with pytest.raises(InputError, match=r"looks like the text \(found: 'id', 'label'\)"):
        read("id,label\n1,a\n2,b\n3,a\n4,b\n")


@pytest.mark.parametrize(
    ("name", "others", "separator", "expected"),
    [
        ("labels", {"lang": TWO}, None, "labels"),
        ("tags", {"id": IDS}, None, "tags"),
        ("tags", {"lang": TWO}, "|", "tags"),
        ("topic", {"stars": TWO}, "|", "topic"),
        ("tags", {"team": TWO}, None, "team"),
        ("labels", {"sentiment": TWO}, None, "sentiment"),
    ],
)
def test_a_column_of_tags_is_found_although_no_set_repeats(name, others, separator, expected):
    tags = ["red|big", "red|old|new", "big|old", "new|big", "red|new", "old|new"]
    table = pa.table({"said": PROSE, name: tags, **others})
    roles = with_roles(table, "t", Data(label_separator=separator)).roles
    assert (roles.texts, roles.labels) == (("said",), (expected,))


@pytest.mark.parametrize("column", [{"job_title": TITLES}, {"subject": ["Art"] * 6}])
def test_not_every_title_joins_the_text(from_columns, column):
    assert from_columns({"text": PROSE, "label": TWO, **column}).origin.columns == Columns(("text",))
