import pyarrow as pa
import pytest

from textlogit.data.reading import examples_in, read_examples
from textlogit.data.source import with_roles
from textlogit.settings.params import Data


@pytest.fixture
def notes():
    """The lines that reading tells the user."""
    return []


@pytest.fixture
def read(tmp_path, notes):
    """Return a function that saves a file and reads its examples."""

    def read(content, name="a.csv", **options):
        (tmp_path / name).write_bytes(content.encode())
        return read_examples(Data(source=str(tmp_path / name), **options), notes.append)

    return read


@pytest.fixture
def from_columns(notes):
    """Return a function that reads the examples of a table in memory."""

    def read(columns, **options):
        data = Data(**options)
        return examples_in(with_roles(pa.table(columns), "t", data, notes.append), data, notes.append)

    return read
