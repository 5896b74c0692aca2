"""`textlogit suggest`, and the loop of filling in its file and going on from it."""

import csv
import datetime
import json
import shlex
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.cli.conftest import write_csv
from textlogit.data.reading import read_examples
from textlogit.errors import InputError
from textlogit.settings.params import Data
from textlogit.tables.read import read_table
from textlogit.tables.write import write_table

WARNING = "may be too low"


@pytest.fixture
def truth(make_texts):
    """Each text's label, in the order of the rows. Some texts look like formulas."""
    texts, labels = make_texts(rows=400, signal=0.5)
    texts = [f"{'@' * (at % 3 == 0)}{text} {at}" for at, text in enumerate(texts)]
    return dict(zip(texts, labels, strict=True))


def partly_labelled(truth, labelled=60, header=("text", "label")):
    rows = [(text, label if at < labelled else "") for at, (text, label) in enumerate(truth.items())]
    return write_csv(Path("table.csv"), [header, *rows])


def rows_of(path):
    return read_table(path).to_pylist()


def numbers_in(path):
    return [int(row["suggested_row"]) for row in rows_of(path)]


def fill_in(path, truth, rows, column="label"):
    """Label the first rows, as a user would."""
    labels, records = list(truth.values()), rows_of(path)
    for record in records[:rows]:
        record[column] = labels[int(record["suggested_row"]) - 1]
    if path.endswith(".csv"):  # With the apostrophes that the cells have
        write_csv(Path(path), [list(records[0]), *(record.values() for record in records)])
    else:
        write_table(path, pa.Table.from_pylist(records))


def advised(printed):
    """Return the arguments of the command that `suggest` says to run next."""
    return " ".join(shlex.split(printed.partition("and then: textlogit ")[2].splitlines()[0]))


def test_the_file_has_the_tables_columns_a_guess_and_the_row_number(run, truth):
    partly_labelled(truth)
    summary = json.loads(run("suggest table.csv -o next.xlsx --rows 40 --json"))
    sheet = openpyxl.load_workbook("next.xlsx").active
    header, *rows = sheet.values
    assert header == ("text", "label", "suggested_guess", "suggested_row")
    assert len({row[3] for row in rows}) == 40
    assert all(number > 60 and text == list(truth)[number - 1] and label is None for text, label, _, number in rows)
    assert sum(truth[text] == guess for text, _, guess, _ in rows) > 20
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert summary == {
        "rows": {"labelled": 60, "unlabelled": 340},
        "suggestions": [{"row": number, "guess": guess} for _, _, guess, number in rows],
    }


@pytest.mark.parametrize("name", ["next.xlsx", "next.csv", "next.parquet", "next.jsonl"])
def test_a_partly_filled_file_is_one_table_with_its_original(run, truth, name):
    partly_labelled(truth)
    assert WARNING in run(f"suggest table.csv -o {name} --rows 40")
    assert WARNING not in run(f"train table.csv {name} -o model")  # The guesses are no labels.
    fill_in(name, truth, 25)
    examples = read_examples(Data(("table.csv", name)))
    assert (len(examples), len(examples.unlabelled), examples.others.column_names) == (85, 315, [])
    assert [[truth[text]] for text in examples.inputs.texts[0].to_list()] == examples.targets.to_lists()
    assert "25 of the 85 scored rows came from `textlogit suggest`" in run(f"train table.csv {name} -o model")
    assert "25 of the 25 scored rows" in run(f"evaluate model {name}")
    assert "Left out 15 rows" in run(f"suggest table.csv {name} -o more.csv --rows 400")
    assert sorted(numbers_in(name) + numbers_in("more.csv")) == list(range(61, 401))


@pytest.mark.parametrize("header", [("id", "review", "channel"), ("id", "review", "channel", "sentiment"), None])
def test_from_no_labels_to_a_model(run, truth, header):
    rows = [(at, text, ["web", "mail"][at % 2], "")[: len(header or "id.")] for at, text in enumerate(truth)]
    write_csv(Path("table.csv"), [header, *rows] if header else rows)
    column = "sentiment" if header and "sentiment" in header else "label"
    assert "varied start" in run("suggest table.csv -o first.xlsx --rows 50")
    assert not any(row["suggested_guess"] or row[column] for row in rows_of("first.xlsx"))
    fill_in("first.xlsx", truth, 50, column)
    printed = run("suggest table.csv first.xlsx -o second.csv --rows 50")
    assert all(row["suggested_guess"] in truth.values() for row in rows_of("second.csv"))
    fill_in("second.csv", truth, 50, column)
    for line in (advised(printed), "train table.csv first.xlsx second.csv -o model"):
        summary = json.loads(run(f"{line} --json"))
        assert summary["rows"]["used"] == 100 and summary["test"]["accuracy"] > 0.6


@pytest.mark.parametrize("labels", [[], ["a"], ["a", "a"], ["a", "b", "c"]])
def test_too_few_labels_give_a_varied_start(run, labels):
    topics = ["the parcel came late", "my card was refused", "cannot reset a password", "please send an invoice"]
    texts = [f"{topic} {number}" for topic in topics for number in range(30)]
    write_csv(Path("table.csv"), [("text", "label"), *enumerate(labels), *((text, "") for text in texts)])
    assert "varied start" in run("suggest table.csv -o next.csv --rows 4")
    assert {row["text"].rpartition(" ")[0] for row in rows_of("next.csv")} == set(topics)


def test_labels_can_be_copied_back_by_row_number(run, truth):
    header, *rows = list(csv.reader(partly_labelled(truth).read_text(encoding="utf-8").splitlines()))
    rows.insert(70, ["", ""])
    write_csv(Path("table.csv"), [header, *rows])
    run("suggest table.csv -o next.xlsx --rows 30")
    records = [record | {"label": truth[record["text"]]} for record in rows_of("next.xlsx")]
    for record in records:
        rows[int(record["suggested_row"]) - 1][1] = record["label"]
    write_csv(Path("table.csv"), [header, *rows])
    write_table("next.xlsx", pa.Table.from_pylist(records))
    for files in (("table.csv",), ("table.csv", "next.xlsx")):
        examples = read_examples(Data(files))
        assert len(examples) == 90
        assert [[truth[text]] for text in examples.inputs.texts[0].to_list()] == examples.targets.to_lists()


def test_a_table_that_was_sorted_since_loses_no_row(run, truth):
    partly_labelled(truth)
    run("suggest table.csv -o next.xlsx --rows 30")
    fill_in("next.xlsx", truth, 30)
    write_csv(Path("table.csv"), [("text", "label"), *sorted(tuple(row.values()) for row in rows_of("table.csv"))])
    examples = read_examples(Data(("table.csv", "next.xlsx")))
    assert (len(examples), len(examples.unlabelled)) == (90, 310)
    run("suggest next.xlsx table.csv -o more.xlsx --rows 400")
    texts = [row["text"] for name in ("next.xlsx", "more.xlsx") for row in rows_of(name)]
    assert sorted(texts) == sorted(list(truth)[60:])


def test_the_guess_never_gets_a_role(run, truth):
    partly_labelled(truth, header=("review", "verdict"))
    run("suggest table.csv -o next.csv")
    run("train table.csv -o model")
    assert "no score" in run("evaluate model next.csv")
    with pytest.raises(InputError, match="no column that looks like the label"):
        run("train next.csv -o model")
    for line in ("train next.csv -o model --label", "evaluate model next.csv --label", "audit next.csv --text"):
        with pytest.raises(InputError, match="was written by `textlogit suggest`"):
            run(f"{line} Suggested_Guess")


def test_equal_and_held_out_texts_are_never_suggested(run, truth):
    rows = [(text, label, "train", text) for text, label in list(truth.items())[:60]]
    rows += [("a tested text", "class 00", "test", "x"), ("set aside", "", "validation", "y")]
    rows += [(text, "", "", "z") for text in (rows[0][0].upper(), "A tested  text", "set aside", "new", "NEW", "other")]
    rows += [("of a tested group", "", "", "x")]
    write_csv(Path("table.csv"), [("text", "label", "split", "thread"), *rows])
    assert "Only 2 different texts" in run("suggest table.csv -o next.csv --group thread")
    assert sorted((row["text"], row["split"]) for row in rows_of("next.csv")) == [("new", "train"), ("other", "train")]


@pytest.mark.parametrize("files", ["table.csv --test test.csv", "train.csv test.csv"])
def test_with_a_test_file_the_score_needs_no_warning(run, truth, files):
    pairs = list(truth.items())
    write_csv(Path(files.split()[0]), [("text", "label"), *((text, "") for text, _ in pairs[:300])])
    write_csv(Path("test.csv"), [("text", "label"), *pairs[300:390], *((text, "") for text, _ in pairs[390:])])
    printed = run(f"suggest {files} -o next.xlsx --rows 350")
    assert sorted(numbers_in("next.xlsx")) == list(range(1, 301))
    fill_in("next.xlsx", truth, 80)
    assert WARNING not in run(advised(printed))
    assert sum(row["rows"] for row in json.loads(run(f"{advised(printed)} --json"))["classes"]) == 90


@pytest.mark.parametrize("flags", ["--encoding gb18030 --separator ;", "--sheet Rows"])
@pytest.mark.parametrize("name", ["next.csv", "next.xlsx"])
def test_the_tables_reading_flags_do_not_spoil_the_new_file(run, truth, flags, name):
    rows = [("text", "label"), *((f"{text} 很好", "") for text in truth)]
    if "sheet" in flags:
        book = openpyxl.Workbook()
        for row in [("text",), ("another table",)]:
            book.active.append(row)
        sheet = book.create_sheet("Rows")
        for row in rows:
            sheet.append(row)
        book.save(table := "table.xlsx")
    else:
        Path(table := "table.csv").write_text("\n".join(map(";".join, rows)), encoding="gb18030")
    printed = run(f"suggest {table} {flags} -o {name} --rows 30")
    fill_in(name, truth, 30)
    assert "Read 400 rows with 3 labels" in run(advised(printed))


def test_several_labels_texts_and_categories(run, truth):
    rows = [
        {"subject": f"s{at % 9}", "body": text, "channel": at % 2, "tags": [label, "x"][: 1 + at % 2] * (at < 80)}
        for at, (text, label) in enumerate(truth.items())
    ]
    pq.write_table(pa.Table.from_pylist(rows), "table.parquet")
    printed = run("suggest table.parquet --text subject --text body --category channel -o next.xlsx --rows 30")
    records = rows_of("next.xlsx")
    assert min(numbers_in("next.xlsx")) > 80 and not any(record["tags"] for record in records)
    assert {tag for record in records for tag in record["suggested_guess"].split("|")} <= {*truth.values(), "x"}
    fill_in("next.xlsx", truth, 20, "tags")
    assert json.loads(run(f"{advised(printed)} --json"))["rows"]["used"] == 100


def test_a_few_labels_among_many_rows_are_found(run, truth):
    rows = [(f"filler text {at}", ["web", "mail"][at % 2], "") for at in range(30_000)]
    rows[150:210] = [(text, "web", label) for text, label in list(truth.items())[:60]]
    write_csv(Path("table.csv"), [("text", "channel", "sentiment"), *rows])
    assert set(read_examples(Data("table.csv")).targets.classes) == set(truth.values())


def test_labelling_work_is_never_replaced(run, truth):
    partly_labelled(truth)
    run("suggest table.csv -o next.xlsx")
    run("suggest table.csv -o next.xlsx")  # The same bytes
    run("suggest table.csv -o other.xlsx --seed 1")
    assert numbers_in("other.xlsx") != numbers_in("next.xlsx")
    fill_in("next.xlsx", truth, 1)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for line, message in [
        ("table.csv -o next.xlsx", "may hold your labels"),
        ("table.csv next.xlsx -o next.xlsx", "would replace"),
        ("table.csv -o table.csv", "would replace"),
    ]:
        with pytest.raises(InputError, match=message):
            run(f"suggest {line}")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("labelled", "flags", "message"),
    [
        (400, "-o next.csv", "each text has a label in 'sentiment'"),
        (60, "-o next.csv --label sentimnet", "but it has 'sentiment'"),
        (60, "-o next.csv --empty-labels none", "every row counts as labelled"),
        (60, "-o next.txt", "cannot tell the format"),
        (60, "-o - --json", "name a file"),
    ],
)
def test_refusals(run, truth, labelled, flags, message):
    partly_labelled(truth, labelled, header=("text", "sentiment"))
    with pytest.raises(InputError, match=message):
        run(f"suggest table.csv {flags}")
    assert [path.name for path in Path().iterdir()] == ["table.csv"]


@pytest.mark.slow
def test_threads_change_nothing_and_the_report_warns(folder, command, truth, monkeypatch):
    monkeypatch.chdir(folder)
    partly_labelled(truth)
    one, two = (command("suggest", "table.csv", "-o", "-", env={"TEXTLOGIT_THREADS": n}).stdout for n in "12")
    assert one == two and len(one.splitlines()) == 101
    Path("next.csv").write_text(one, encoding="utf-8")
    fill_in("next.csv", truth, 100)
    command("train", "table.csv", "next.csv", "-o", "model", "--report", "report.html")
    assert WARNING in Path("report.html").read_text(encoding="utf-8")


def test_a_workbook_shows_its_cells_and_wraps_the_texts_to_label(run, truth):
    cells = {"text": ["word " * 200], "at": [datetime.datetime(2024, 3, 1, 12, 30)], "评论": ["好" * 10], "n": [1]}
    write_table("plain.xlsx", pa.table(cells))
    sheet = openpyxl.load_workbook("plain.xlsx").active
    text, time, chinese, number = (sheet.column_dimensions[letter].width for letter in "ABCD")
    assert 50 < text < 100 and time > len("2024-03-01 12:30:00") and chinese > 20 > number
    assert not sheet["A2"].alignment.wrap_text

    partly_labelled(truth)
    run("suggest table.csv -o next.xlsx")
    assert openpyxl.load_workbook("next.xlsx").active["A2"].alignment.wrap_text
