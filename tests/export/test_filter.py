"""`python classifier.py`, as a process that has only the standard library."""

import json
import subprocess
import sys

import pytest

from textlogit import limits
from textlogit.cli import predict
from textlogit.cli.main import build_parser
from textlogit.export.folder import export

GOOD = b'{"text": "ab"}\n'
BAD = {
    b"plain text": "not one JSON object",
    b'"a string"': "not one JSON object",
    b"[" * 100_000: "not one JSON object",
    b'{"text": "caf\xe9"}': "not UTF-8",
    b'{"body": "a"}': "the column 'review' is missing",
    b'{"text": ["a"]}': "of type list",
    b"x" * limits.MAX_ROW_BYTES + b' {"text": "a"}': "over 40 MB",
}


def records(output):
    return list(map(json.loads, output.splitlines()))


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("three", '\ufeff{"review": "ab é", "id": 1}\r\n\n{"review": null}\n{"review": 1.50}\n{"review": "a\u2028b"}'),
        (
            "tags and columns",
            '{"title": "good", "body": "soup 7", "shop": "north"}\n{"title": "bad", "body": 7, "shop": 1.0}\n'
            '{"title": "good", "body": NaN, "shop": null}\n{"title": "good", "body": "cake", "shop": 1.10}\n',
        ),
    ],
)
def test_it_answers_as_the_predict_command_does(name, lines, trained, bare, tmp_path):
    source, table, output = trained(name), tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    export(source, tmp_path)
    table.write_bytes(lines.encode())
    predict.run(build_parser().parse_args(["predict", str(source), str(table), "-o", str(output), "--probabilities"]))
    full = records(bare(tmp_path, "classifier.py", "--probabilities", stdin=lines.encode()).stdout)
    for ours, theirs in zip(full, records(output.read_bytes()), strict=True):
        assert len(ours) == 5 and ours == {key: pytest.approx(theirs[key], abs=1e-5) for key in ours}
    short = records(bare(tmp_path, "classifier.py", stdin=lines.encode()).stdout)
    assert short == [{key: own[key] for key in ("prediction", "confidence")} for own in full]


def test_a_lone_surrogate_is_a_question_mark(exported, bare):
    first, second = records(bare(exported, "classifier.py", stdin=b'{"text": "ab\\ud83d"}\n{"text": "ab?"}').stdout)
    assert first == second


def test_a_bad_line_stops_it_and_is_named(exported, bare):
    done = bare(exported, "classifier.py", stdin=GOOD + b"\n{oops\n" + GOOD, status=1)
    assert len(records(done.stdout)) == 1 and done.stderr.startswith(b"error: line 3: it is not one JSON object")


def test_skipped_lines_keep_their_places(exported, bare):
    done = bare(exported, "classifier.py", "--skip-bad-rows", stdin=b"\n".join([GOOD.strip(), *BAD, GOOD]))
    first, *skipped, last = records(done.stdout)
    assert first == last and first["prediction"].startswith("类")
    notes = done.stderr.decode().splitlines()
    for number, (answer, note, reason) in enumerate(zip(skipped, notes, BAD.values(), strict=True), 2):
        assert answer["prediction"] is None and reason in answer["error"]
        assert note == f"skipped line {number}: {answer['error']}"


def test_each_answer_comes_before_the_next_line_and_a_closed_pipe_ends_it_quietly(exported):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-I", "-S", exported / "classifier.py"], bufsize=0, **pipes) as process:
        process.stdin.write(GOOD)
        assert list(json.loads(process.stdout.readline())) == ["prediction", "confidence"]
        process.stdout.close()
        process.stdin.write(GOOD)
        assert (process.wait(60), process.stderr.read()) == (141, b"")
