import pytest

from tests.cli.conftest import run  # noqa: F401 (a fixture)
from textlogit import limits


@pytest.fixture(autouse=True)
def small_pool(monkeypatch):
    monkeypatch.setattr(limits, "MAX_POOL_ROWS", 500)
    monkeypatch.setattr(limits, "MAX_TEACHER_WORDS", 400)
