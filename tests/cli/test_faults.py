"""Bad input, limits and interruptions: a short message, and the files as they were."""

import gzip
import os
import signal
import subprocess
import sys
import time

import pytest

from tests.cli.conftest import write_csv

pytestmark = pytest.mark.slow
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits and signals")
CAPS = {"RLIMIT_DATA": 2**30, "RLIMIT_CPU": 20}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (b"text,label\n", "no rows"),
        (bytes(range(256)) * 9, "bad.csv"),
        (gzip.compress(b"text,label\n" + b"a,b\n" * 999)[:-12], "cut off"),
        (b'text,label\na,x\n"b,y\n', "row 2"),
        (b"text,label\na,x\nb,y\nc,y,z\n", "row 3"),
        (b"text,label,text\na,x,b\nc,y,d\n", "2 columns named 'text'"),
        (b"text,label\na,x\nb,x\n", "only the label 'x'"),
        (b"text,label\na,x\nb,y\nc,z\n", "different label in every row"),
    ],
    ids=["empty", "header", "binary", "cut gzip", "cut quote", "ragged", "repeated", "one class", "all different"],
)
def test_a_bad_table_keeps_the_old_model(folder, refused, content, words):
    (folder / "bad.csv").write_bytes(content)
    assert words in refused("train", "bad.csv", "-o", "model")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("train gone.csv -o model", "gone.csv does not exist"),
        ("train table.csv -o model --label stars", "no column 'stars' (found: 'text', 'label')"),
        ("train table.csv -o ./table.csv", "would replace table.csv"),
        ("train table.csv -o model --report model", "would replace model"),
        ("train table.csv -o table.csv/model", "table.csv/model"),
        ("train table.csv -o model/inside", "cannot write model/inside"),  # Unlike a read-only folder, this stops root.
        ("predict model table.csv -o table.csv", "would replace table.csv"),
        ("predict model table.csv -o out.doc", "cannot tell the format"),
        ("predict table.csv table.csv", "not a textlogit model"),
        ("audit table.csv --suspects table.csv", "would replace table.csv"),
    ],
)
def test_a_mistaken_command(refused, arguments, words):
    assert words in refused(*arguments.split())


def test_a_wrong_command_line_has_status_two(refused):
    assert "--output" in refused("train", "table.csv", status=2)


def test_an_existing_prediction_column_is_not_lost(folder, command, refused):
    command("predict", "model", "table.csv", "-o", "once.csv")
    assert "already has a column 'prediction'" in refused("predict", "model", "once.csv", "-o", "twice.csv")


@linux_only
def test_too_many_labels_under_a_cap(folder, refused):
    write_csv(folder / "many.csv", [("text", "label"), *((f"text {row}", row // 2) for row in range(400_000))])
    assert "200,000 labels, more than 5,000" in refused("train", "many.csv", "-o", "model", **CAPS)


@linux_only
@pytest.mark.parametrize("arguments", ["train long.csv -o model", "predict model long.csv -o out.csv"])
def test_too_long_a_text_under_a_cap(folder, refused, arguments):
    write_csv(folder / "long.csv", [("text", "label"), ("a", "x"), ("b", "x"), ("word " * 2_200_000, "y")])
    assert "row 3: the text is over 10 MB" in refused(*arguments.split(), **CAPS)


@linux_only
def test_too_large_an_archive_under_a_cap(folder, refused):
    (folder / "huge.csv.gz").write_bytes(gzip.compress(b"text,label\n") + gzip.compress(b"a,b\n" * 2**24) * 100)
    assert "unpacks to more than" in refused("train", "huge.csv.gz", "-o", "model", **CAPS)


@linux_only
@pytest.mark.parametrize("output", ["model", "out.csv", "out.parquet", "out.xlsx"])
def test_a_full_disk_keeps_the_old_output(folder, command, refused, output):
    arguments = ["train"] if output == "model" else ["predict", "model"]
    command(*arguments, "table.csv", "-o", output)
    assert f"cannot write {output}" in refused(*arguments, "table.csv", "-o", output, RLIMIT_FSIZE=2_000)


@linux_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_while_writing_keeps_the_old_output(folder, name):
    (folder / "out.csv").write_text("old")
    command = [sys.executable, "-m", "textlogit", "predict", "model", "-", "-o", "out.csv"]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        while not any(path.stat().st_size for path in folder.glob(".partial-*")):
            process.stdin.write(b"some words\n" * 100_000)
        os.kill(process.pid, getattr(signal, name))
        assert process.wait() == (-signal.SIGKILL if name == "SIGKILL" else 130)
        assert b"Traceback" not in process.stderr.read()
    assert (folder / "out.csv").read_text() == "old"
    assert name == "SIGKILL" or not list(folder.glob(".partial-*"))


@linux_only
def test_ctrl_c_ends_a_fit_that_would_take_days(folder):
    program = (
        "import textlogit; rows = [line.split(',') for line in open('table.csv', encoding='utf-8')][1:]\n"
        "textlogit.TextClassifier().fit(*zip(*rows)); print(flush=True)\n"
        "textlogit.TextClassifier(epochs=10**9).fit(*zip(*rows))"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], cwd=folder, **pipes) as process:
        try:
            process.stdout.readline()
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()
