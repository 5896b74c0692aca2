"""`predict -o FOLDER/`, `--keep` and `--skip-bad-rows`. Expected answers come from `Model.predict_proba`."""

import csv
import gzip
import io
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import textlogit
from textlogit import InputError, TextClassifier, limits
from textlogit.cli import predict
from textlogit.cli.main import build_parser
from textlogit.tables import source
from textlogit.tables.batch import json_members

LABEL = "class 01"


@pytest.fixture(scope="module")
def models(tmp_path_factory, make_texts):
    folder = tmp_path_factory.mktemp("models")
    for seed in range(2):
        TextClassifier().fit(*make_texts(seed=seed)).save(folder / str(seed))
    return folder / "0", folder / "1"


@pytest.fixture
def texts(make_texts):
    return make_texts(60, seed=5)[0]


@pytest.fixture
def chances(models, texts):
    return textlogit.load(models[0]).predict_proba(texts)


@pytest.fixture
def go(models, tmp_path, monkeypatch, capsys):
    """Predict in this process, in blocks of a few rows, and return what it says."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(source, "BLOCK_BYTES", 701)

    def run(line, *more, model=models[0]):
        predict.run(build_parser().parse_args(["predict", str(model), *line.split(), *more]))
        return capsys.readouterr().err

    return run


def put(name, data):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    with pa.output_stream(str(name)) as file:  # Arrow packs by the name.
        file.write(data)


def get(name):
    with pa.input_stream(str(name)) as file:
        return file.read()


def lines(texts):
    return "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()


def records(name):
    return [json.loads(line) for line in get(name).splitlines()]


def snapshot(folder):
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["a.jsonl", "x/y/a.jsonl.gz", "year=2024/a.jsonl.zst", "a.json.gz", "a.ndjson"])
def test_json_lines_keep_their_bytes(go, texts, chances, name):
    shapes = [
        '{{"text":{},"n":1.10,"big":123456789012345678901234567890}}',
        ' {{ "n" : "\\u00e9\u2028", "meta": {{"tags": [{{"a": 1}}, {{"a": null}}]}},\t"text": {} }}',
        '{{"n":[1,"two"],"text":{},"nested":{{"confidence":1}}}}',
    ]
    given = [shapes[row // 7 % 3].format(json.dumps(t, ensure_ascii=row % 2)).encode() for row, t in enumerate(texts)]
    put(f"in/{name}", b"\n".join(given))
    go("in -o out/")
    for line, before, own in zip(get(f"out/{name}").splitlines(), given, chances, strict=True):
        assert line.startswith(before[:-1] + b", ")
        added = json.loads(b"{" + line[len(before) + 1 :])
        assert added == {"prediction": f"class {own.argmax():02}", "confidence": pytest.approx(own.max(), abs=1e-6)}


def test_each_format_stays_itself_and_keep_filters_it(go, texts, chances):
    table = pa.table({"id": pa.array(range(60), pa.int16()), "text": texts, "tags": [["a"]] * 60}, metadata={"k": "v"})
    rows = [["id", "text", "note"], *([f"00{row}", text, '@a;"b"\nc'] for row, text in enumerate(texts))]
    csv.writer(written := io.StringIO(), delimiter=";").writerows(rows)
    put("in/b.csv.gz", written.getvalue().encode())
    put("in/c.jsonl.zst", lines(texts))
    put("in/notes.txt", b"no table")
    pq.write_table(table, "in/a.parquet")
    book = openpyxl.Workbook()
    for row in [["id", "text"], *enumerate(texts)]:
        book.active.append(row)
    book.save("in/d.xlsx")
    kept = np.flatnonzero(chances[:, 1] >= 0.6).tolist()
    said = go("in -o out/ --keep", f"{LABEL}>=0.6")
    assert 0 < len(kept) < 60 and f"out has {4 * len(kept)} of 240 rows, in 4 files" in said
    assert "4 of 4 files, 240 rows" in said and "MB/s" in said and "Passed over 'notes.txt'" in said
    assert {path.name for path in Path("out").iterdir()} == {
        ".textlogit",
        "a.parquet",
        "b.csv.gz",
        "c.jsonl.zst",
        "d.xlsx",
    }
    assert (
        pq.read_table("out/a.parquet")
        .select(range(3))
        .equals(pq.read_table("in/a.parquet").take(kept), check_metadata=True)
    )
    back = csv.reader(io.StringIO(gzip.decompress(Path("out/b.csv.gz").read_bytes()).decode()), delimiter=";")
    assert [row[:3] for row in back] == [rows[0], *(rows[row + 1] for row in kept)]
    assert [record["text"] for record in records("out/c.jsonl.zst")] == [texts[row] for row in kept]
    assert [row[0] for row in openpyxl.load_workbook("out/d.xlsx").active.values] == ["id", *kept]


@pytest.mark.parametrize("name", ["a.json", "a.json.gz", "a.json.zst"])
def test_a_json_array_stays_an_array_even_if_empty(go, texts, chances, name):
    given = [{"id": row, "text": text, "more": [1.5, None]} for row, text in enumerate(texts)]
    put(f"in/{name}", json.dumps(given, indent=2).encode())
    go("in -o out/ --keep", f"{LABEL}>=0.6")
    kept = [{key: record[key] for key in given[0]} for record in json.loads(get(f"out/{name}"))]
    assert kept and kept == [record for record, own in zip(given, chances, strict=True) if own[1] >= 0.6]
    go("in -o none/ --keep", f"{LABEL}>1")
    go("none -o again/")
    assert json.loads(get(f"none/{name}")) == json.loads(get(f"again/{name}")) == []


def test_formulas_stay_with_a_note_in_a_shard_and_are_escaped_in_the_answers_and_in_one_file(go, texts, tmp_path):
    TextClassifier().fit(texts, ["=a", "@b"] * 30).save(model := tmp_path / "signs")
    put("in/a.csv", b"n,text\n-1,=1+1\n")
    put("plain/a.csv", b"n,text\n-1,a=1\n")
    assert "begin like a formula" in go("in -o out/", model=model)
    assert get("out/a.csv").splitlines()[1].startswith(b"-1,=1+1,'")
    assert "formula" not in go("plain -o out2/") + go("in -o out3/ --no-escape") + go("in -o one.csv", model=model)
    assert get("one.csv").splitlines()[1].startswith(b"-1,'=1+1,'")


def test_keep_works_with_one_output_and_conditions_add_up(go, texts, chances):
    put("a.jsonl", lines(texts))
    said = go("a.jsonl -o out.jsonl", "--keep", f"{LABEL} < 0.5", "--keep", "class 00>0.1")
    expected = [text for text, own in zip(texts, chances, strict=True) if own[1] < 0.5 and own[0] > 0.1]
    assert [record["text"] for record in records("out.jsonl")] == expected and f"Kept {len(expected)} of 60" in said


def test_shards_with_no_rows_are_valid_and_can_be_read_again(go, texts):
    for name in "a.jsonl", "b.jsonl.gz", "c.jsonl.zst":
        put(f"in/{name}", lines(texts))
    put("in/d.csv", b"id,text\n1,ab\n")
    pq.write_table(pa.table({"text": texts}), "in/e.parquet")
    go("in -o out/ --keep", f"{LABEL}>1")
    assert "0 of 0 rows, in 5 files" in go("out -o again/ --output-column second")
    assert Path("again/c.jsonl.zst").read_bytes().startswith(b"\x28\xb5\x2f\xfd")
    assert get("again/a.jsonl") == get("again/b.jsonl.gz") == get("again/c.jsonl.zst") == b""
    assert get("again/d.csv") == b"id,text,prediction,confidence,second,second_confidence\n"
    assert pq.read_table("again/e.parquet").shape == (0, 5)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("in -o out/ --keep good>=0.9", "no label 'good' .*'class 00'"),
        ("in -o out.csv --keep good", "in quotes"),
        ("in -o out/ --keep good>=90", "from 0 to 1"),
        ("in -o out/ --keep good>=nan", "from 0 to 1"),
        ("in -o out", "or with / for a folder"),
        ("in -o in/", "would replace the input"),
        ("in -o link/", "would replace the input"),
        ("in -o in/scored/", "inside it"),
        ("in/a.jsonl -o in", "would replace the input"),
        ("in -o other/", "no earlier run wrote it"),
        ("in other -o out/", "would both be written"),
        ("in -o other/a.jsonl/", "is a file"),
        ("- -o out/", "give -o one file"),
        ("absent -o out/", "does not exist"),
        ("in -o out/ --format csv", "keeps its format"),
        ("ftp://127.0.0.1/a -o out/", "cannot use ftp://"),
        ("s3://key:hidden@bucket/a -o out/", r"\A(?!.*hidden).*in the environment"),
    ],
)
def test_a_refusal_changes_nothing(go, texts, line, words):
    put("in/a.jsonl", lines(texts))
    put("other/a.jsonl", lines(texts))
    Path("link").symlink_to("in")
    before = snapshot(".")
    with pytest.raises(InputError, match=words):
        go(line)
    assert snapshot(".") == before and not Path("out").exists()


def test_a_second_run_does_only_what_is_missing_or_changed(go, texts):
    for name in "abcd":
        put(f"in/{name}.jsonl", lines(texts))
    put("out/mine.jsonl", b"mine")
    put("out/.partial-mine-too", b"mine")
    go("in -o out/")
    before, old = snapshot("out"), Path("in/b.jsonl").stat()
    assert "finished 4 of 4" in go("in -o out/") and snapshot("out") == before
    put("in/b.jsonl", lines(texts[::-1]))  # As large and as old as before
    os.utime("in/b.jsonl", ns=(old.st_atime_ns, old.st_mtime_ns))
    Path("out/c.jsonl").unlink()
    os.truncate("out/d.jsonl", 10)
    assert "finished 1 of 4" in go("in -o out/")
    after = snapshot("out")
    assert all(
        after[path] == before[path] for path in map(Path, ["out/a.jsonl", "out/mine.jsonl", "out/.partial-mine-too"])
    )
    assert records("out/b.jsonl")[::-1] == records("out/c.jsonl") == records("out/d.jsonl") == records("out/a.jsonl")


def test_other_settings_and_other_inputs_never_mix_in(go, texts, models):
    put("in/a.jsonl", lines(texts))
    put("new/a.jsonl", lines(texts[:5]))
    put("more/b.jsonl", lines(texts))
    with pytest.raises(InputError, match="no column 'typo'"):
        go("in -o out/ --text typo")
    go("in -o out/")  # That run wrote no output, so it binds nobody.
    before = snapshot("out")
    for more, model, words in [
        ([], 1, "another model"),
        (["--top", "2"], 0, "--top"),
        (["--keep", f"{LABEL}>0"], 0, "--keep"),
    ]:
        with pytest.raises(InputError, match=words):
            go("more -o out/", *more, model=models[model])
    with pytest.raises(InputError, match=r"is the output of .*in/a\.jsonl"):
        go("new -o out/")
    assert snapshot("out") == before
    assert "also keeps 1 output of other inputs" in go("more -o out/")


@pytest.mark.parametrize("output", ["out/", "out.jsonl", "out.csv"])
@pytest.mark.parametrize(
    "bad",
    [
        b'{"text": "cut',
        b"null",
        b'{"text": "a"} {"text": "b"}',
        b'{"text": "a", "text": "b"}',
        b'{"text": "a", "n": 01}',
    ],
)
def test_a_bad_line_is_named_or_skipped(go, texts, bad, output):
    put("in/a.jsonl.zst", lines(texts[:40]) + bad + b"\n" + lines(texts[40:]))
    with pytest.raises(InputError, match=r"\Ain/a\.jsonl\.zst, row 41: this is not one whole JSON object"):
        go(f"in -o {output}")
    assert not list(Path().glob("out/*.zst"))
    assert "Skipped 1 bad row:\n  in/a.jsonl.zst, row 41: " in go(f"in -o {output} --skip-bad-rows")
    written = get("out/a.jsonl.zst" if output == "out/" else output).decode().splitlines()
    assert [row["text"] for row in (csv.DictReader(written) if "csv" in output else map(json.loads, written))] == texts


def test_every_kind_of_bad_row_is_listed_also_by_a_later_run(go, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TEXT_BYTES", 100)
    fine, long = '{"text": "é"}\n'.encode() * 5, lines(["a" * 101])
    put("in/a.jsonl", b"[1]\n" + fine + b'{"text": "a", "other": "\xff"}\n\n' + long)
    put("in/b.csv", "id,text\n1,é\n2,é\n3,a,b\n4,é\n".encode() + b"5,\xff\n6,ok\n")
    put("in/d.jsonl", fine)
    put("in/e.jsonl", b"oops\n")
    pq.write_table(pa.table({"text": [b"ok", b"\xff", b"a" * 101, b"ok"]}), "in/c.parquet")
    places = ["a.jsonl, row 1", "a.jsonl, row 7", "a.jsonl, row 9", "b.csv, row 3", "b.csv, row 5"]
    places += ["c.parquet, row 2", "c.parquet, row 3", "e.jsonl, row 1"]
    for _ in range(2):
        said = go("in -o out/ --skip-bad-rows")
        assert [line.split(":")[0] for line in said.splitlines() if line[0] == " "] == [f"  in/{p}" for p in places]
        assert "Skipped 8 bad rows" in said and "16 of 16 rows" in said
    with pytest.raises(InputError, match=r"a\.jsonl"):  # Without the flag, a shard that lacks rows is not finished.
        go("in -o out/")


def test_a_run_that_a_bad_line_stopped_goes_on_with_the_flag(go, texts):
    put("in/a.jsonl", lines(texts))
    put("in/b.jsonl", b"oops\n" + lines(texts))
    with pytest.raises(InputError, match=r"b\.jsonl, row 1"):
        go("in -o out/")
    assert "finished 1 of 2" in go("in -o out/ --skip-bad-rows") and get("out/a.jsonl") == get("out/b.jsonl")


def test_reading_goes_on_after_a_bad_quote(go, texts):
    rows = [f'{row},"{text}"' for row, text in enumerate(texts)]
    bad = {3: '3,"closes" early', 20: '20,"never closes', 59: '59,"nor at the end'}
    put("in/a.csv", "\r\n".join(["id,text", *(bad.get(row, line) for row, line in enumerate(rows))]).encode())
    with pytest.raises(InputError, match=r"a\.csv, row 4: a cell opens with a quote"):
        go("in -o out/")
    said = go("in -o out/ --skip-bad-rows")
    assert "Skipped 3 bad rows" in said and all(f"row {row + 1}: a cell opens" in said for row in bad)
    written = csv.DictReader(get("out/a.csv").decode().splitlines())
    assert [row["text"] for row in written] == [text for row, text in enumerate(texts) if row not in bad]


def test_a_cut_off_archive_is_never_skipped(go, texts):
    put("in/a.jsonl.zst", lines(texts))
    os.truncate("in/a.jsonl.zst", 300)
    with pytest.raises(InputError, match="cut off"):
        go("in -o out/ --skip-bad-rows")


@pytest.mark.parametrize("late", [b'"prediction": null', b'"Confidence" : 1'])
def test_a_late_key_is_not_overwritten(go, texts, late):
    put("in/a.jsonl", lines(texts) + b'{"text": "a", %b}\n' % late)
    with pytest.raises(InputError, match="already has a column"):
        go("in -o out/")


def test_a_text_column_is_inferred_and_a_folder_may_be_a_category(go, texts, chances, make_texts, tmp_path):
    put("in/a.jsonl", "".join(json.dumps({"id": 1.5, "body": text}) + "\n" for text in texts).encode())
    assert "Took the column 'body'" in go("in -o out/")
    np.testing.assert_allclose([row["confidence"] for row in records("out/a.jsonl")], chances.max(axis=1), atol=1e-6)
    table = pa.table({"text": texts, "shop": ["x", "y"] * 30}).to_pandas().astype({"shop": "category"})
    TextClassifier(category=["shop"]).fit(table, ["p", "q"] * 30).save(tmp_path / "shops")
    for shop in "xy":
        put(f"parts/shop={shop}/a.jsonl", lines([""] * 99))
    go("parts -o shops_out/", model=tmp_path / "shops")
    go("parts -o merged.jsonl", model=tmp_path / "shops")
    assert {(row["shop"], row["prediction"]) for row in records("merged.jsonl")} == {("x", "p"), ("y", "q")}
    for shop, label in ("x", "p"), ("y", "q"):
        assert {(*row, row["prediction"]) for row in records(f"shops_out/shop={shop}/a.jsonl")} == {
            ("text", "prediction", "confidence", label)
        }


def test_the_bytes_do_not_depend_on_the_threads(go, texts, monkeypatch):
    put("in/a.jsonl.zst", lines(texts * 5))
    for threads in "1", "3":
        monkeypatch.setenv("TEXTLOGIT_THREADS", threads)
        go(f"in -o {threads}/ --probabilities")
    go("in/a.jsonl.zst -o one.jsonl --probabilities")
    assert get("1/a.jsonl.zst") == get("3/a.jsonl.zst") == get("one.jsonl")


@given(st.lists(st.floats(0, 1) | st.floats(allow_nan=False, allow_infinity=False)), st.text() | st.none())
def test_added_fields_are_spelt_as_python_spells_them(numbers, label):
    columns = {"p": pa.array(numbers, pa.float64()), "l": pa.array([label] * len(numbers), pa.large_string())}
    expected = [json.dumps({"p": number, "l": label}, ensure_ascii=False)[1:-1] for number in numbers]
    assert json_members(columns).to_pylist() == expected


@pytest.mark.slow
def test_a_killed_run_goes_on(models, texts, tmp_path):
    put(tmp_path / "in/a.jsonl", lines(texts))
    put(tmp_path / "in/b.jsonl.gz", lines(texts) * 3000)
    command = [sys.executable, "-m", "textlogit", "predict", models[0], "in", "-o", "out/"]
    out = tmp_path / "out"
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | {"TEXTLOGIT_THREADS": "1"}) as process:
        while not list(out.glob(".partial-*.gz")):
            assert process.poll() is None
            time.sleep(0.002)
        process.kill()
    first = (out / "a.jsonl").stat().st_mtime_ns
    assert not (out / "b.jsonl.gz").exists()
    assert b"finished 1 of 2" in subprocess.run(command, cwd=tmp_path, check=True, capture_output=True).stderr
    assert (out / "a.jsonl").stat().st_mtime_ns == first and not list(out.rglob(".partial-*"))
    assert get(out / "b.jsonl.gz") == get(out / "a.jsonl") * 3000
