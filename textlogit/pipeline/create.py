"""A new project: the stages, their settings, a pin of the library, and a first commit."""

import shutil
from pathlib import Path

from textlogit.errors import InputError
from textlogit.files import replacing
from textlogit.pipeline.links import clear_links
from textlogit.pipeline.origin import installed_origin
from textlogit.pipeline.params_file import default_values, merged, rewritten
from textlogit.pipeline.pin import LIBRARY, PACKED_TEMPLATE, PIN, pin_text
from textlogit.pipeline.presets import read_preset
from textlogit.pipeline.tools import git

_HERE = Path(__file__).resolve().parent
# A wheel carries the files that the build hook packed. In a clone they lie around the library.
_TEMPLATE = PACKED_TEMPLATE if PACKED_TEMPLATE.is_dir() else LIBRARY.parent


def create_project(folder: Path, preset: str | None = None) -> list[str]:
    """Make the project in a new or empty folder, and return any notes for the user. A failure leaves nothing."""
    values = merged(default_values(), read_preset(_TEMPLATE, preset) if preset else {})
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an empty folder; name a new one")
    files, existed = project_files(), folder.exists()
    files["params.yaml"] = rewritten(files["params.yaml"], values).encode()
    try:
        write_files(folder, files)
        clear_links(folder)
        return _first_commit(folder)
    except BaseException:
        for made in list(folder.iterdir()) if existed else [folder]:
            made.unlink() if made.is_file() else shutil.rmtree(made, ignore_errors=True)
        raise


def project_files() -> dict[str, bytes]:
    """Return what a new project holds, by path."""
    patterns = (_HERE / "template.txt").read_text(encoding="utf-8").split()
    paths = [path for pattern in patterns for path in _TEMPLATE.glob(pattern)]
    files = {path.relative_to(_TEMPLATE).as_posix(): path.read_bytes() for path in paths}
    return files | {
        "dvc.yaml": files["dvc.yaml"].replace(b"- library: textlogit ", f"- library: {PIN} ".encode()),
        ".gitignore": (_HERE / "new_gitignore.txt").read_bytes(),
        "README.md": (_HERE / "new_readme.txt").read_bytes(),
        PIN: pin_text(installed_origin()).encode(),
    }


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        with replacing(folder / name) as partial:
            partial.write_bytes(content)


def _first_commit(folder: Path) -> list[str]:
    git("init", folder=folder)
    notes = []
    # DVC commits each experiment, so a name for this one commit would not do.
    for key, stand_in in {"user.name": "textlogit", "user.email": "textlogit@localhost"}.items():
        if not git("config", key, folder=folder, check=False):
            git("config", key, stand_in, folder=folder)
            notes.append(f"git has no {key}, so this project uses {stand_in}; `git config {key} YOURS` changes it.")
    git("-c", "core.excludesFile=", "add", "--all", folder=folder)
    git("commit", "--no-verify", "--message", "Start a textlogit project", folder=folder)
    return notes
