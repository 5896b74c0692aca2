"""The files and folders that params.yaml names, on which the stages depend."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from textlogit.encoder.names import local_folder
from textlogit.errors import InputError
from textlogit.pipeline.tools import dvc
from textlogit.settings.params import Params

_IN_A_COPY = "With --temp or --queue, give an absolute path, or `dvc add` the table and commit its .dvc file"


class OptionalFile(NamedTuple):
    key: str  # In params.yaml
    path: Path
    reader: str  # The settings file of the stage that reads it
    link: str  # Its name in data/links/


def source_path(params: Params) -> Path:
    if not isinstance(params.data.source, str):
        raise InputError("data.source is a list, which DVC cannot depend on; put the files in a folder, and name that")
    return Path(params.data.source)


def optional_files(params: Params) -> list[OptionalFile]:
    """List the files besides `data.source`, which dvc.yaml names itself."""
    tables = {"data.validation": params.data.validation, "data.test": params.data.test}
    files = [OptionalFile(key, Path(path), "download", key) for key, path in tables.items() if path is not None]
    encoders = [
        (f"features.{name}.encoder", params.features.kinds[name].encoder, f"featurize-{name}")
        for name in params.features.use
    ]
    for key, encoder, reader in [*encoders, ("model.teacher", params.model.teacher, "preprocess")]:
        if encoder and (folder := local_folder(encoder)):
            # A relative path stays relative where it can, so that a moved or copied project watches its own folder.
            path = Path(encoder) if Path(encoder).resolve() == folder else folder
            files.append(OptionalFile(key, path, reader, "encoder"))
    return files


def require_source(path: Path) -> None:
    """Refuse a missing table, unless DVC will make it or check it out before `download` runs."""
    if path.exists():
        return
    from dvc.repo import Repo

    with Repo() as repo:
        outputs, wanted = [Path(out.fs_path).resolve() for out in repo.index.outs], path.resolve()
    if not any(wanted.is_relative_to(output) or output.is_relative_to(wanted) for output in outputs):
        raise InputError(f"data.source: {path} does not exist; check the path. {_IN_A_COPY}")


def require(files: Sequence[OptionalFile]) -> None:
    """Refuse a missing file. One that `dvc add` tracks is checked out if it is missing, and recorded if it changed.

    DVC does those two things by itself only for the paths that dvc.yaml spells out.
    """
    for file in files:
        if tracker := dvc_file(file.path):
            if tracker.with_suffix("").exists():
                dvc("commit", "--force", tracker)
            else:
                dvc("checkout", "--allow-missing", tracker)
        if not file.path.exists():
            more = ", or fetch it with `dvc pull`" if tracker else "" if file.link == "encoder" else f". {_IN_A_COPY}"
            raise InputError(f"{file.key}: {file.path} does not exist; check the path{more}")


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
