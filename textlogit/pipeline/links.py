"""data/links/: how DVC notices a change in an optional file that params.yaml names, such as `data.test`.

dvc.yaml cannot depend on a path that may be null or absent. So `check` has output folders with fixed names, and
puts symbolic links there, which DVC follows. Git ignores the links, and whatever a copy puts in their place.
It tracks only a filler in each folder, since an output must exist in a clone too.
"""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from textlogit.errors import InputError
from textlogit.files import write_text
from textlogit.pipeline.inputs import OptionalFile

_FOLDER = "data/links"
_LINKS = ("data.validation", "data.test", "encoder")
_GUARD = "guard"  # An output that differs from dvc.lock whenever the links cannot be trusted
_FILLER = ".textlogit-filler"
_FILLER_TEXT = b"DVC needs this folder to exist. The stage `check` may put a link to one of your files here.\n"


def watch(project: Path, files: Sequence[OptionalFile]) -> bool:
    """Make DVC rerun `check` when a file changes. Return whether links do that, or else `check` must always run."""
    clear_links(project)
    paths = {file.link: file.path for file in files}
    is_linked = all(file.path == paths[file.link] for file in files)  # Two kinds may name different local encoders.
    try:
        if paths and is_linked:
            _write_links(project, paths)
    except OSError:  # Windows lets few users make links, and some file systems have none.
        is_linked = False
    if not is_linked:
        clear_links(project)
        # Git ignores this file, so `check` is also out of date in a clone, and after an upgrade has reset dvc.yaml.
        (project / _FOLDER / _GUARD / "no-links").write_bytes(b"The stage `check` runs every time.\n")
    _set_always_changed(project / "dvc.yaml", not is_linked)
    return is_linked


def clear_links(project: Path) -> None:
    """Leave only the fillers."""
    folder = project / _FOLDER
    if folder.exists():
        shutil.rmtree(folder)  # This removes links, and never follows them.
    for name in (*_LINKS, _GUARD):
        (folder / name).mkdir(parents=True)
        (folder / name / _FILLER).write_bytes(_FILLER_TEXT)


def _write_links(project: Path, paths: dict[str, Path]) -> None:
    for name, path in paths.items():
        output = project / _FOLDER / name
        if (project / path).is_dir():  # DVC follows a link to a folder only if that link is the output itself.
            shutil.rmtree(output)
            _link(output, project, path)
        else:  # If this link comes to lead nowhere, its path is all that DVC says.
            _link(output / "file-that-params.yaml-names", project, path)
    # After `git checkout`, a link may lead to another file than params.yaml names, and the two may be equal for now.
    write_text(project / _FOLDER / _GUARD / "targets", ascii({name: path.as_posix() for name, path in paths.items()}))
    # A copy made by `zip -r` or `cp -L` has files in place of the links, with the same hashes, and would never see a
    # change again. Inside an output, DVC skips a link to a folder but hashes a copy of it, so there `check` reruns.
    _link(project / _FOLDER / _GUARD / "link-to-detect-copies", project, Path("stages"))


def _link(link: Path, project: Path, path: Path) -> None:
    target = path if path.is_absolute() else Path(os.path.relpath(project.resolve(), link.parent.resolve()), path)
    link.symlink_to(target, target_is_directory=(project / path).is_dir())


def _set_always_changed(dvc_yaml: Path, value: bool) -> None:
    """DVC takes no variable for this key, so its line is rewritten."""
    before = dvc_yaml.read_text(encoding="utf-8")
    after, found = re.subn(r"(?<=always_changed: )\w+(?= +# Set by `check`)", str(value).lower(), before)
    if value and not found:
        raise InputError(
            "DVC would miss a change in your files; give the stage `check` in dvc.yaml its line "
            '"always_changed: true  # Set by `check`"'
        )
    if after != before:
        write_text(dvc_yaml, after)
