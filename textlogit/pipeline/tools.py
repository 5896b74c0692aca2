"""Calling git and DVC for a short job. A failure becomes an error with the tool's own words."""

import shutil
import subprocess
import sys
from pathlib import Path

from textlogit.errors import InputError


def git(*arguments: str | Path, folder: Path, check: bool = True) -> str:
    if not shutil.which("git"):
        raise InputError("a project needs git, which is not on the PATH; install it")
    return _output("git", ["git", *arguments], folder, check)


def git_paths(command: str, *arguments: str, folder: Path) -> list[str]:
    """Return the paths that a git command lists."""
    return git(command, "-z", *arguments, folder=folder).split("\0")[:-1]


def dvc(*arguments: str | Path, folder: Path = Path()) -> str:
    return _output("dvc", [sys.executable, "-m", "dvc", *arguments], folder, check=True)


def _output(tool: str, command: list[str | Path], folder: Path, check: bool) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="surrogateescape")
    if check and done.returncode:
        reason = " ".join(done.stderr.split())
        raise InputError(f"{tool} failed in {folder.absolute()} ({reason}); correct that and try again")
    return done.stdout.rstrip("\r\n")
