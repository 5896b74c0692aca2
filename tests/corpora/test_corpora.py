import csv
import hashlib
import json
import os
import subprocess
import sys
import zipfile
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pytest

from textlogit.corpora import download
from textlogit.corpora.load import is_description, load_corpus
from textlogit.errors import InputError

ROOT = Path(__file__).parents[2]
CORPORA = ROOT / "data" / "corpora"
SOURCES = os.environ.get("TEXTLOGIT_SOURCES", "")
JSON_LINES = b"{format: json_lines, url: 'https://corpus.invalid/a.zip', sha256: {a: b}, "
needs_sources = pytest.mark.skipif(not SOURCES, reason="this corpus is not bundled; set TEXTLOGIT_SOURCES")


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setattr(download, "urlopen", lambda url, timeout: pytest.fail(f"no local copy of {url}"))


@pytest.fixture
def describe(tmp_path, monkeypatch):
    """Return a function that writes an archive of the given files, and its description."""
    monkeypatch.setenv("TEXTLOGIT_SOURCES", str(tmp_path))

    def write(members, **keys):
        with zipfile.ZipFile(tmp_path / "small.zip", "w") as archive:
            for name, text in members.items():
                archive.writestr(name, text)
        checksums = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in members.items()}
        path = tmp_path / "small.yaml"
        path.write_text(json.dumps({"url": "https://corpus.invalid/small.zip", "sha256": checksums, **keys}))
        return path

    return write


def rows(table):
    assert set(table.schema.types) == {pa.large_string()}
    return list(zip(*table.to_pydict().values(), strict=True))


def test_descriptions_are_told_from_tables():
    assert [is_description(name) for name in ["a.yaml", Path("A.YML"), "a.yaml.csv"]] == [True, True, False]


def test_polarity_has_the_published_counts():
    table = load_corpus(CORPORA / "polarity.yaml")
    assert table.column_names == ["text", "label"]
    assert Counter(label for _, label in rows(table)) == {"positive": 5331, "negative": 5331}
    assert ("simplistic , silly and tedious .", "negative") in rows(table)


def test_the_default_corpus_loads_without_heavy_imports():
    code = (
        "import sys; from textlogit.corpora.load import load_corpus; load_corpus('data/corpora/polarity.yaml');"
        "print({'pandas', 'nltk', 'urllib.request'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == "set()"


@needs_sources
def test_tweets_are_split_as_in_the_tutorial():
    table = load_corpus(CORPORA / "tweets.yaml").to_pydict()
    assert table["label"] == ["positive"] * 5000 + ["negative"] * 5000
    assert table["split"] == (["train"] * 4000 + ["test"] * 1000) * 2
    assert table["text"][0].startswith("#FollowFriday @France_Inte")


@needs_sources
def test_phrases_agree_with_nltks_tree_reader():
    from nltk import Tree

    with zipfile.ZipFile(Path(SOURCES, "trainDevTestTrees_PTB.zip")) as archive:
        lines = archive.read("trees/train.txt").decode().splitlines()
    expected = {}
    for number, line in enumerate(lines[:500], start=1):
        for node in Tree.fromstring(line, leaf_pattern=r"[^ ()]+").subtrees():
            text = " ".join(node.leaves())
            expected.setdefault(text, (text, node.label(), str(number)))
    table = load_corpus(CORPORA / "phrases.yaml")
    assert rows(table[: len(expected)]) == list(expected.values())
    assert table.num_rows == len(table["text"].unique()) == 159_274


def test_trees_give_each_phrase_once_from_the_top_down(describe):
    trees = "(3 (2 A) (4 (3 true) (4 gem)))\n(1 (0 A) (1 2\xa01/2))\n"
    table = load_corpus(describe({"trees.txt": trees}, format="trees"))
    assert table.column_names == ["text", "label", "sentence"]
    assert rows(table) == [
        ("A true gem", "3", "1"),
        ("A", "2", "1"),
        ("true gem", "4", "1"),
        ("true", "3", "1"),
        ("gem", "4", "1"),
        ("A 2\xa01/2", "1", "2"),
        ("2\xa01/2", "1", "2"),
    ]


def test_json_lines_split_each_file(describe):
    members = {"z.json": '{"text": "a\\nb"}\n{"text": "好\u2028"}\n', "a.json": '{"text": "c", "id": 1}\n'}
    table = load_corpus(describe(members, format="json_lines", labels=["up", 0], train_rows=1))
    assert rows(table) == [("a\nb", "up", "train"), ("好\u2028", "up", "test"), ("c", "0", "train")]


@pytest.mark.parametrize("gap", [" ", "\n"], ids=["one line", "many lines"])
def test_a_described_csv_may_hold_a_text_of_megabytes(tmp_path, gap):
    long = f'one, "two"{gap}' * 230_000  # 2.5 MB, where Python's csv module stops at 128 kB and Arrow's block at 1 MB
    with (tmp_path / "long.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), ("short", "a"), (long, "b"), ("last", "a")])
    (tmp_path / "long.yaml").write_text("{format: csv, file: long.csv}")
    assert rows(load_corpus(tmp_path / "long.yaml")) == [("short", "a"), (long, "b"), ("last", "a")]


@pytest.mark.parametrize("tree", ["(3 (2 A) (4 gem)", "(3 gem))"])
def test_unbalanced_trees_are_refused(describe, tree):
    with pytest.raises(InputError, match=r"small\.yaml as trees"):
        load_corpus(describe({"trees.txt": tree}, format="trees"))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (None, "cannot read"),
        (b"", "csv, json_lines, trees"),
        (b"format: [", "not valid YAML"),
        (b"\x00\x80\xff", "not valid YAML"),
        (b"format: [csv]", "csv, json_lines, trees"),
        (b"format: csv", "file is missing; set it to a path"),
        (b"{format: csv, fiel: a.csv}", "unknown parameter fiel; .* format, file"),
        (b"{format: csv, file: absent.csv}", "absent.csv"),
        (b"{format: trees, url: a.zip, sha256: {a: b}}", r"url is 'a.zip'; it must be the http\(s\) address"),
        (b"{format: trees, url: 'https://corpus.invalid/a.zip', sha256: {}}", "sha256 is {}; it must be a mapping"),
        (b"{format: trees, url: 'https://corpus.invalid/a.zip', sha256: {a: [b]}}", "sha256 is .* must be a mapping"),
        (JSON_LINES + b"labels: [x], train_rows: true}", "train_rows is True; it must be a whole number from 1 up"),
        (JSON_LINES + b"labels: [[x]], train_rows: 1}", r"labels\[0\] is \['x'\]; it must be text"),
        (JSON_LINES + b"labels: [x, y], train_rows: 1}", "one label for each file"),
    ],
)
def test_a_bad_description_is_refused_in_one_line(tmp_path, content, expected):
    path = tmp_path / "mine.yaml"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=expected) as refusal:
        load_corpus(path)
    assert str(path) in str(refusal.value)
    assert "\n" not in str(refusal.value)
