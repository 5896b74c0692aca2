"""The files and folders that params.yaml names, on which the stages depend."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from textlogit.errors import InputError
from textlogit.pipeline.tools import dvc
from textlogit.settings.params import Params


class NamedFile(NamedTuple):
    key: str  # In params.yaml
    path: Path
    reader: str  # The settings file of the stage that reads it


def named_files(params: Params) -> list[NamedFile]:
    """List the files that the settings name. A parameter that holds paths needs a line here, and nothing else."""
    tables = ("source", "validation", "test")
    files = [file for key in tables for file in _named(f"data.{key}", getattr(params.data, key), "download")]
    for name in params.features.use:
        encoder = os.path.expanduser(params.features.kinds[name].encoder or "")  # noqa: PTH111 (takes an unknown ~user)
        if encoder and (Path(encoder).is_dir() or dvc_file(Path(encoder))):  # Or else it is a name on the Hub.
            files += _named(f"features.{name}.encoder", encoder, f"featurize-{name}")
    return files


def _named(key: str, value: str | Sequence[str] | None, reader: str) -> Iterator[NamedFile]:
    for path in [value] if isinstance(value, str) else value or []:
        yield NamedFile(key, Path(path), reader)


def require(files: Sequence[NamedFile]) -> None:
    """Refuse a missing file. One that `dvc add` tracks is checked out if it is missing, and recorded if it changed.

    DVC does those two things by itself only for the paths that dvc.yaml spells out.
    """
    for file in files:
        if tracker := dvc_file(file.path):
            if tracker.with_suffix("").exists():
                dvc("commit", "--force", tracker)
            else:
                dvc("checkout", "--allow-missing", tracker)
        if tracker and not file.path.exists():
            raise InputError(f"{file.key}: {file.path} does not exist; check the path, or fetch it with `dvc pull`")
        if not file.path.exists():
            raise InputError(
                f"{file.key}: {file.path} does not exist; check the path. With --temp or --queue, "
                "give an absolute path, or `dvc add` the table and commit its .dvc file"
            )


def dvc_file(path: Path) -> Path | None:
    """Return the .dvc file with which this project tracks the path or a folder above it, if there is one."""
    here, path = Path.cwd(), Path(os.path.abspath(path))  # noqa: PTH100 (`resolve` would follow a link into DVC's cache)
    trackers = (Path(f"{place}.dvc") for place in (path, *path.parents) if here in place.parents)
    return next((tracker for tracker in trackers if tracker.is_file()), None)


def checksum(path: Path) -> str:
    """Return the SHA-256 of a file, or of the names and contents of a folder's files, the hidden ones aside."""
    if not path.is_dir():
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    entries = sorted((entry.name, checksum(entry)) for entry in path.iterdir() if not entry.name.startswith("."))
    return hashlib.sha256(ascii(entries).encode()).hexdigest()
