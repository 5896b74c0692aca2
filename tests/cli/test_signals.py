"""Real signals, sent to real processes at moments that the tests choose."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")]
ROOT = Path(__file__).parents[2]
SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"]
STAGES = [path.stem for path in sorted(ROOT.glob("stages/*.py")) if "run_main(" in path.read_text(encoding="utf-8")]
# Python runs sitecustomize.py at its start. This one presses Ctrl-C as soon as a certain module is imported.
INTERRUPTER = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda event, details: event == "import" and details[0] == {!r} and signal.raise_signal(signal.SIGINT))
"""
# It writes an output and a scratch file, and waits for a line on standard input.
WRITER = """
import sys
from textlogit.files import replacing, scratch_folder
from textlogit.process import run_main

def work():
    try:
        with replacing("out") as partial, scratch_folder() as scratch:
            partial.write_text("new")
            (scratch / "rows").write_text("private")
            print(scratch, flush=True)
            sys.stdin.readline()
    finally:
        print("unwound", flush=True)

run_main(work, in_thread=sys.argv[1] == "True")
"""


def environment(*paths, **variables):
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [*paths, ROOT])), **variables}


def default_signals():
    """The tests themselves may be running under nohup, or in the background."""
    for name in SIGNALS:
        signal.signal(getattr(signal, name), signal.SIG_DFL)


def start_writer(folder, *, in_thread=True, prefix=(), stderr=subprocess.PIPE):
    process = subprocess.Popen(
        [*prefix, sys.executable, "-c", WRITER, str(in_thread)],
        cwd=folder,
        env=environment(TMPDIR=str(folder)),
        preexec_fn=default_signals,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        text=True,
    )
    assert Path(process.stdout.readline().strip()).parent == folder
    return process


@pytest.mark.parametrize("in_thread", [True, False])
@pytest.mark.parametrize("name", SIGNALS)
def test_a_signal_leaves_no_partial_file_and_no_scratch_folder(tmp_path, name, in_thread):
    with start_writer(tmp_path, in_thread=in_thread) as process:
        process.send_signal(getattr(signal, name))
        assert process.wait(60) == 130
        assert process.communicate() == ("" if in_thread else "unwound\n", "interrupted\n")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("in_thread", [True, False])
def test_a_hang_up_cleans_up_though_the_terminal_is_gone(tmp_path, in_thread):
    window, terminal = os.openpty()
    with start_writer(tmp_path, in_thread=in_thread, stderr=terminal) as process:
        os.close(terminal)
        os.close(window)
        process.send_signal(signal.SIGHUP)
        assert process.wait(60) == 130
    assert not list(tmp_path.iterdir())


def test_under_nohup_the_work_outlives_a_hang_up(tmp_path):
    with start_writer(tmp_path, prefix=["nohup"]) as process:
        process.send_signal(signal.SIGHUP)
        process.communicate("\n", timeout=60)
    assert process.returncode == 0
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out": "new"}


@pytest.mark.parametrize(
    ("arguments", "module"),
    [
        (["-m", "textlogit", "--version"], "argparse"),
        (["-m", "textlogit", "explain", "model"], "numpy"),
        (["-m", "textlogit", "run", "tweets"], "psutil"),
        ([str(Path(sys.executable).with_name("textlogit")), "--version"], "textlogit.process"),
        *((["-m", f"stages.{stage}"], "textlogit.files") for stage in STAGES),
    ],
    ids=lambda value: value if isinstance(value, str) else " ".join(value[1:]),
)
def test_ctrl_c_during_imports_prints_no_traceback(tmp_path, arguments, module):
    (tmp_path / "sitecustomize.py").write_text(INTERRUPTER.format(module))
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=tmp_path, env=environment(tmp_path), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "interrupted\n")


def test_a_program_that_imports_textlogit_keeps_its_handlers(tmp_path):
    (tmp_path / "program.py").write_text(
        "import signal\n"
        "handlers = lambda: [signal.getsignal(number) for number in signal.Signals]\n"
        "before = handlers()\n"
        "import stages.train, textlogit, textlogit.__main__, textlogit.cli.main\n"
        "textlogit.TextClassifier().fit(['a', 'b'], [0, 1]).save('model')\n"
        "print(handlers() == before)\n"
    )
    options = {"cwd": tmp_path, "env": environment(), "preexec_fn": default_signals}
    assert subprocess.check_output([sys.executable, "-m", "program"], text=True, **options) == "True\n"
