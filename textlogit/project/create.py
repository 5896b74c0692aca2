"""A new project: the pipeline, the library that it runs, and a first commit."""

import shutil
import subprocess
from pathlib import Path

from textlogit.common.errors import InputError
from textlogit.common.files import write_text
from textlogit.project.presets import default_values, merged, read_preset, rewritten

_HERE = Path(__file__).resolve().parent
_LIBRARY = _HERE.parent
# A wheel carries the files that the build hook packed. In a clone they lie around the library.
_TEMPLATE = _HERE / "template" if (_HERE / "template").is_dir() else _LIBRARY.parent


def create_project(folder: Path, preset: str | None = None) -> list[str]:
    """Make the project in a new or empty folder, and return any notes for the user. A failure leaves nothing."""
    values = merged(default_values(), read_preset(_TEMPLATE, preset) if preset else {})
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an empty folder; name a new one")
    if not shutil.which("git"):
        raise InputError("a project needs git, which is not on the PATH; install it")
    existed = folder.exists()
    try:
        _copy_files(folder)
        write_text(folder / "params.yaml", rewritten((folder / "params.yaml").read_bytes(), values))
        return _first_commit(folder)
    except BaseException:
        for made in list(folder.iterdir()) if existed else [folder]:
            made.unlink() if made.is_file() else shutil.rmtree(made, ignore_errors=True)
        raise


def _copy_files(folder: Path) -> None:
    patterns = (_HERE / "template.txt").read_text(encoding="utf-8").split()
    files = {path: path.relative_to(_TEMPLATE) for pattern in patterns for path in _TEMPLATE.glob(pattern)}
    for path in _LIBRARY.rglob("*"):
        if path.is_file() and "__pycache__" not in path.parts and _HERE / "template" not in path.parents:
            files[path] = path.relative_to(_LIBRARY.parent)
    for path, place in files.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / place)


def _first_commit(folder: Path) -> list[str]:
    def git(*arguments: str, check: bool = True) -> str:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
        if check and done.returncode:
            raise InputError(f"git failed in {folder} ({' '.join(done.stderr.split())}); correct that and try again")
        return done.stdout

    git("init")
    notes = []
    # DVC commits each experiment, so a name for this one commit would not do.
    for key, stand_in in {"user.name": "textlogit", "user.email": "textlogit@localhost"}.items():
        if not git("config", key, check=False).strip():
            git("config", key, stand_in)
            notes.append(f"git has no {key}, so this project uses {stand_in}; `git config {key} YOURS` changes it.")
    git("-c", "core.excludesFile=", "add", "--all")
    git("commit", "--no-verify", "--message", "Start a textlogit project")
    return notes
