import io
import sys

import pytest

from textlogit.tables import source
from textlogit.tables.cells import text_table
from textlogit.tables.read import TableReader
from textlogit.tables.source import ReadOptions


@pytest.fixture
def notes():
    return []


@pytest.fixture
def read_paths(notes):
    """Return a function that reads files or folders as one table, and gives its columns as lists of text."""
    return lambda *paths, **options: text_table(
        TableReader(paths, ReadOptions(**options), notes.append).whole()[0]
    ).to_pydict()


@pytest.fixture
def read(tmp_path, monkeypatch, read_paths):
    """The same for the content of one file, or of standard input."""

    def read(name, content, **options):
        data = content.encode() if isinstance(content, str) else content
        if name == "-":
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(data))))
            return read_paths("-", **options)
        (tmp_path / name).write_bytes(data)
        return read_paths(tmp_path / name, **options)

    return read


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 101)
