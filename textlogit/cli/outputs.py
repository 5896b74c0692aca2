"""Refusing, before any work, an output that would destroy a file."""

from collections.abc import Callable
from pathlib import Path

from textlogit.errors import InputError
from textlogit.files import check_output
from textlogit.inference.storage import is_model_file


def check_model(path: str, *others: str | None) -> None:
    """`others` are the command's other files."""
    _check(path, others, "a model", is_model_file)


def check_report(path: str, *others: str | None) -> None:
    _check(path, others, "a report", _is_page)


def _check(path: str, others: tuple[str | None, ...], what: str, is_one: Callable[[Path], bool]) -> None:
    """A slip such as `-o reviews.xlsx` must not replace a file that is no earlier output."""
    check_output(path, *others)
    if (file := Path(path)).is_file() and file.stat().st_size and not is_one(file):
        raise InputError(f"{path} exists and is not {what}, so it is not replaced; remove it, or name another file")


def _is_page(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(100).lstrip().lower().startswith(b"<!doctype html")
