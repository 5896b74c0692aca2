"""Running DVC from the shipped defaults, and giving the user's params.yaml back afterwards."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from textlogit.common.errors import InputError
from textlogit.common.files import replacing, write_text
from textlogit.project.presets import default_values, rewritten


def find_project() -> Path:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if all((folder / name).exists() for name in ("dvc.yaml", "params.yaml", "presets")):
            return folder
    raise InputError(f"{Path.cwd()} is not in a textlogit project; go to one, or make one with `textlogit init DIR`")


@contextmanager
def default_params(project: Path) -> Iterator[None]:
    """Put the defaults in params.yaml for a while. The user's file waits on disk, where it outlives even a kill."""
    params, saved = (project / "params.yaml").resolve(), project / "params.yaml.saved"
    if saved.exists():
        raise InputError(
            f"{saved} exists, so another `textlogit run` is at work or was killed; "
            "once none runs, move that file, which holds your settings, back to params.yaml"
        )
    try:
        with replacing(saved) as partial:
            shutil.copy(params, partial)
        write_text(params, rewritten(params.read_bytes(), default_values()))
        yield
    finally:
        if saved.exists():
            shutil.move(saved, params)


def run_dvc(project: Path, arguments: list[str]) -> int:
    """Return DVC's exit status. Its stages find this `python`, whether or not the environment is active."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
    dvc = subprocess.Popen([sys.executable, "-m", "dvc", *arguments], cwd=project, env=os.environ | {"PATH": path})
    try:
        return dvc.wait()
    finally:
        # A killed DVC would leave git on no branch. One whose stage fails puts everything back.
        while dvc.poll() is None:
            with suppress(psutil.Error, KeyboardInterrupt):
                time.sleep(0.1)
                for child in psutil.Process(dvc.pid).children(recursive=True):
                    if "DVC_STAGE" in child.environ():
                        child.terminate()
