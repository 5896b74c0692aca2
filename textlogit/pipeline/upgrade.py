"""Bringing a project to the installed library. Whatever this replaces or removes is in git, and it commits nothing."""

import shutil
from pathlib import Path

from textlogit.errors import InputError
from textlogit.pipeline.create import project_files, write_files
from textlogit.pipeline.links import clear_links
from textlogit.pipeline.pin import PIN
from textlogit.pipeline.tools import git, git_paths

_REPLACED = ("dvc.yaml", "stages/", PIN)
_RULES = (".gitignore", ".dvcignore", ".gitattributes")  # Users add lines of their own to these.
# `init` once wrote these too. They are removed where this version has no such file and the user never changed them.
_RETIRED = ("stages/", "docs/", "LICENSE", "constraints.txt", "pyproject.toml")
_OWN_LIBRARY = "textlogit/"  # A project of 0.1.0 has one, which Python would import in place of the installed one.


def upgrade_project(project: Path) -> None:
    if all((project / name).is_dir() for name in ("textlogit", "benchmarks")):
        raise InputError(f"{project} is a clone of textlogit, which runs its own library; upgrade it with `git pull`")
    files, untouched = project_files(), _untouched_since_init(project)
    wanted = {}
    for name, content in files.items():
        path = project / name
        if not path.exists() or name.startswith(_REPLACED) or (name == "README.md" and name in untouched):
            wanted[name] = content
        elif name in _RULES:
            wanted[name] = _with_missing_rules(path.read_bytes(), content)
    _refuse_to_lose_edits(project, wanted)

    retired = [name for name in untouched if name.startswith(_RETIRED) and name not in files]
    git("rm", "-r", "--quiet", "--ignore-unmatch", "--", _OWN_LIBRARY, *retired, folder=project)
    _remove_compiled_files(project / _OWN_LIBRARY)
    write_files(project, wanted)
    clear_links(project)
    # `dvc exp run --temp` sees only the files that git knows.
    git("-c", "core.excludesFile=", "add", "--", *wanted, "data/links", folder=project)


def _untouched_since_init(project: Path) -> set[str]:
    first = git("rev-list", "--max-parents=0", "HEAD", folder=project).split()[-1]
    if git("log", "--format=%s", first, folder=project) != "Start a textlogit project":
        return set()  # The history was cut or rewritten, so any file may be the user's.
    written = git_paths("ls-tree", "-r", "--name-only", first, folder=project)
    return set(written) - set(git_paths("diff", "--name-only", "--no-renames", first, folder=project))


def _refuse_to_lose_edits(project: Path, wanted: dict[str, bytes]) -> None:
    edited = git_paths("diff", "--name-only", "--diff-filter=d", "HEAD", folder=project)
    edited += git_paths("ls-files", "--others", "--exclude-standard", folder=project)
    for name in edited:
        replaced = name in wanted and name not in _RULES and (project / name).read_bytes() != wanted[name]
        if replaced or name.startswith(_OWN_LIBRARY):
            raise InputError(f"the upgrade would replace {name}, which has changes that git lacks; commit them first")


def _with_missing_rules(own: bytes, shipped: bytes) -> bytes:
    known = own.splitlines()
    missing = [line for line in shipped.splitlines() if line and line not in known]
    return b"\n".join([*known, b"", *missing, b""]) if missing else own


def _remove_compiled_files(folder: Path) -> None:
    """Remove what Python left there, and the folders that are then empty. Any file of the user's stays."""
    for path in sorted([folder, *folder.rglob("*")], reverse=True):  # A folder's contents come before it.
        if path.name == "__pycache__":
            shutil.rmtree(path)
        elif path.is_dir() and not any(path.iterdir()):
            path.rmdir()
