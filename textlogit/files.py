"""Writing files so that a kill or a full disk leaves the old one or the new one, never half of one."""

import json
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from textlogit.errors import InputError

_partials: set[Path] = set()
_scratch_folders: set[Path] = set()


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, with the same suffix, that takes its place if the block succeeds."""
    target = Path(path).resolve()  # Write through a symbolic link, and keep the link.
    partial = target.with_name(f"{_partial_prefix(target)}-{os.urandom(4).hex()}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        _partials.add(partial)
        partial.touch()
        try:
            yield partial
            if target.exists():
                partial.chmod(target.stat().st_mode)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
            _partials.discard(partial)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}; free space or use another path") from error


def _partial_prefix(target: Path) -> str:
    return f".partial-{zlib.crc32(os.fsencode(target.name)):08x}"


def remove_abandoned_partials(paths: Iterable[Path]) -> None:
    """Remove what killed processes left of their attempts to write these files, and nothing else."""
    prefixes = {target.with_name(_partial_prefix(target)) for target in map(Path.resolve, paths)}
    for folder in {prefix.parent for prefix in prefixes}:
        for partial in folder.glob(".partial-*-*"):
            if partial.with_name("-".join(partial.name.split("-")[:2])) in prefixes:
                partial.unlink(missing_ok=True)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a private temporary folder, which is removed when the block ends or the process is interrupted."""
    folder = Path(tempfile.gettempdir(), f"textlogit-{os.urandom(8).hex()}")
    _scratch_folders.add(folder)  # Before it exists, so that an interruption at any moment finds it.
    try:
        folder.mkdir(mode=0o700)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        _scratch_folders.discard(folder)


def discard_partials() -> None:
    """Remove unfinished files and scratch folders, before the process ends in the middle of its work."""
    for partial in list(_partials):
        with suppress(OSError):
            partial.unlink()
    for folder in list(_scratch_folders):
        # The work's thread is still running. Once the folder has another name, that thread can add no file to it.
        discarded = folder.with_suffix(".discarded")
        with suppress(OSError):
            folder.rename(discarded)
        for path in (discarded, folder):  # Windows cannot rename a folder that holds an open file.
            shutil.rmtree(path, ignore_errors=True)


def check_output(path: str | Path, *others: str | Path | None) -> None:
    """Refuse, before any work, an output that cannot be written or that is one of the command's other files."""
    target = Path(path).resolve()
    for other in map(Path, filter(None, others)):
        if target == other.resolve() or (target.exists() and other.exists() and target.samefile(other)):
            raise InputError(f"the output {path} would replace {other}; give the output another name")
        if other.resolve() in target.parents:
            raise InputError(f"the output {path} would lie inside the input {other}; write it elsewhere")
    if target.exists() and not target.is_file():
        raise InputError(f"the output {path} is {'a folder' if target.is_dir() else 'not a file'}; name a file")
    folder = next(parent for parent in target.parents if parent.exists())
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; use another folder") from error


def write_text(path: str | Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: str | Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: str | Path) -> Any:
    return json.loads(Path(path).read_bytes())


def cache_folder(name: str) -> Path:
    """Return the folder for one kind of cached file, which all of this user's projects share."""
    return Path(os.environ.get("TEXTLOGIT_CACHE") or user_cache_path("textlogit", appauthor=False)) / name
