"""data/links/: symbolic links through which DVC notices a change in a file that params.yaml names.

dvc.yaml cannot name a path that may be null, absent or a list, so it names these links, whose own names are fixed.
They are in git, which keeps only their paths, so that a pulled clone has them too.
"""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from ruamel.yaml import YAML

from textlogit.errors import InputError

# DVC follows a link to a folder only if dvc.yaml names that very link. So it names these, and `more` for further files.
# The names are long because they are all that DVC says when a link leads nowhere.
_SLOTS = [f"file-named-in-params-{number}" for number in (1, 2, 3, 4)]
_COPY_DETECTOR = "more/link-to-detect-copies"
_ABOUT = "The stage `check` puts links in data/links/ to the files that params.yaml names. This file is a filler.\n"


def write_links(project: Path, paths: Sequence[Path]) -> None:
    """Replace the links with ones to these paths. `check` depends on data/corpora/ itself, so that needs none."""
    paths = [path for path in dict.fromkeys(paths) if Path("data/corpora") not in path.parents]
    if paths and YAML(typ="safe").load(project / "dvc.yaml")["stages"]["check"].get("always_changed"):
        paths = []  # That stage then looks at the files on every run.
    paths.sort(key=lambda path: not (project / path).is_dir())  # Folders first, since they need a slot.
    if any((project / path).is_dir() for path in paths[len(_SLOTS) :]):
        raise _cannot_link(f"params.yaml names more than {len(_SLOTS)} folders")

    folder = project / "data/links"
    if folder.exists():
        shutil.rmtree(folder)  # This removes links, and never follows them.
    (folder / "more").mkdir(parents=True)
    names = [*_SLOTS, *(f"more/link-{number}" for number in range(len(_SLOTS) + 1, len(paths) + 1))]
    targets = dict(zip(names, paths, strict=False))
    if paths:
        # A copy made by `zip -r` or `cp -L` has files in place of the links, with the same hashes, and would never
        # see a change again. DVC skips this link but hashes a copy of its folder, so there `check` reruns and relinks.
        targets[_COPY_DETECTOR] = Path("stages")
    for name in [*names, _COPY_DETECTOR, "more/README"]:
        if name in targets:
            _link(folder / name, project, targets[name])
        else:  # DVC needs each of its outputs to exist.
            (folder / name).write_bytes(_ABOUT.encode())


def _link(link: Path, project: Path, path: Path) -> None:
    target = path if path.is_absolute() else Path(os.path.relpath(project.resolve(), link.parent.resolve()), path)
    try:
        link.symlink_to(target, target_is_directory=(project / path).is_dir())
    except OSError as error:
        raise _cannot_link(f"cannot make the symbolic link {link} ({error.strerror})") from error


def _cannot_link(reason: str) -> InputError:
    return InputError(
        f"{reason}, so DVC would miss a change in your files; add `always_changed: true` to the stage `check` "
        "in dvc.yaml, which then reads them on every run"
    )
