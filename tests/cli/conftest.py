import csv
import os
import subprocess
import sys
from importlib import import_module

import pytest

from textlogit import TextClassifier
from textlogit.cli.main import build_parser


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


@pytest.fixture
def folder(tmp_path, make_texts):
    """A folder with an awkward name, a labelled table.csv, and a model trained on it."""
    (path := tmp_path / 'it\'s "a" 文件夹').mkdir()
    texts, labels = make_texts()
    write_csv(path / "table.csv", [("text", "label"), *zip(texts, labels, strict=True)])
    TextClassifier().fit(texts, labels).save(path / "model")
    return path


@pytest.fixture
def command(folder):
    """Return a function that runs textlogit in that folder, under the given resource limits."""

    def run(*arguments, status=0, stdin=None, env=None, **caps):
        def limit():
            import resource

            for name, value in caps.items():
                resource.setrlimit(getattr(resource, name), (value, value))

        done = subprocess.run(
            [sys.executable, "-m", "textlogit", *arguments],
            cwd=folder,
            input=stdin,
            env=os.environ | (env or {}),
            preexec_fn=limit if caps else None,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def refused(folder, command):
    """Return a function that expects a short refusal which changes no file, and gives its text."""

    def files():
        return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}

    def run(*arguments, status=1, **options):
        before = files()
        errors = command(*arguments, status=status, **options).stderr
        lines = [line for line in errors.splitlines() if not line.startswith("Compiling")]
        assert 1 <= len(lines) <= 2 and lines[0].startswith("error: "), errors
        assert files() == before
        return lines[0]

    return run


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Return a function that runs a command in this process, which is much quicker, and gives what it prints."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        arguments = build_parser().parse_args(line.split())
        import_module(f"textlogit.cli.{arguments.command}").run(arguments)
        return capsys.readouterr().out

    return run
