"""Running an experiment from the shipped defaults, in a copy of the project.

`dvc exp run` rewrites params.yaml, and even with --temp it stashes the workspace for a moment. In a copy, no kill can
harm the user's file.
"""

import os
import shutil
import subprocess
import sys
from contextlib import chdir, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from textlogit.corpora.load import is_description
from textlogit.errors import InputError
from textlogit.files import write_text
from textlogit.pipeline.inputs import dvc_file, optional_files, source_path
from textlogit.pipeline.links import clear_links
from textlogit.pipeline.params_file import default_values, read_with_defaults, rewritten
from textlogit.pipeline.tools import dvc, git, git_paths


def find_project() -> Path:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if all((folder / name).exists() for name in ("dvc.yaml", "params.yaml", "stages")):
            return folder
    raise InputError(f"{Path.cwd()} is not in a textlogit project; go to one, or make one with `textlogit init DIR`")


def run_experiment(project: Path, overrides: list[str]) -> bool:
    """Return whether it succeeded. If so, the project gets the experiment, and its metrics/ and models/."""
    (project / ".dvc/tmp").mkdir(exist_ok=True)
    with TemporaryDirectory(prefix="preset-", dir=project / ".dvc/tmp", ignore_cleanup_errors=True) as scratch:
        # The copy lies as deep as the project does, so that a path like ../table.csv has a place in the scratch folder.
        copy = Path(scratch, *["_"] * len(project.parents))
        _copy_project(project, copy)
        _write_params(copy / "params.yaml", overrides)
        _link_inputs(project, copy)
        if _run_dvc(copy, "exp", "run"):
            return False
        # DVC keeps an experiment as the ref refs/exps/AB/CDEF…/NAME, where ABCDEF… is the commit that it began from.
        refs = f"refs/exps/{git('rev-parse', 'HEAD', folder=copy)[:2]}/*"
        git("fetch", "--quiet", "--no-tags", copy, f"{refs}:{refs}", folder=project)
        for output in [*copy.glob("metrics/*"), *copy.glob("models/*")]:
            _move(output, project / output.relative_to(copy))
    return True


def _copy_project(project: Path, copy: Path) -> None:
    """Clone the project with its uncommitted edits. The two share DVC's cache, so no stage's work is done twice."""
    git("clone", "--quiet", "--no-checkout", project, copy, folder=project)
    for key in ("user.name", "user.email"):
        if value := git("config", key, folder=project, check=False):
            git("config", key, value, folder=copy)
    names = git_paths("ls-files", "--cached", "--others", "--exclude-standard", folder=project)
    for name in [*names, ".dvc/config.local"]:
        if (project / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(project / name, copy / name)
    clear_links(copy)
    git("-c", "core.excludesFile=", "add", "--all", folder=copy)
    dvc("cache", "dir", "--local", dvc("cache", "dir", folder=project), folder=copy)


def _write_params(path: Path, overrides: list[str]) -> None:
    from dvc.exceptions import DvcException
    from dvc.utils.hydra import apply_overrides  # What `dvc exp run -S` calls.

    write_text(path, rewritten(path.read_bytes(), default_values()))
    try:
        apply_overrides(path, overrides)
    except DvcException as error:
        reason = str(error.__cause__ or error).partition("\n")[0]
        raise InputError(f"cannot apply -S ({reason}); write it as for `dvc exp run -S`") from error


def _link_inputs(project: Path, copy: Path) -> None:
    """Let the copy see the files that its params.yaml names by a relative path, and that git does not hold."""
    with chdir(project):
        params = read_with_defaults(copy / "params.yaml")
        paths = [source_path(params), *(file.path for file in optional_files(params))]
        paths = [path for path in paths if path.exists() and not path.is_absolute()]  # `check` refuses a missing one.
        # A corpus description may name a table beside it.
        paths += [table for path in paths if is_description(path) for table in path.parent.glob("*.csv")]
        for path in paths:
            place = Path(os.path.normpath(copy / path))
            if not place.exists() and not dvc_file(path):  # DVC itself checks out what `dvc add` tracks.
                place.parent.mkdir(parents=True, exist_ok=True)
                try:
                    place.symlink_to(path.resolve(), target_is_directory=path.is_dir())
                except OSError:  # Windows lets few users make links.
                    shutil.copytree(path, place) if path.is_dir() else shutil.copy(path, place)


def _run_dvc(folder: Path, *arguments: str) -> int:
    """Return DVC's exit status. Its stages find this `python`, whether or not the environment is active."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
    process = subprocess.Popen([sys.executable, "-m", "dvc", *arguments], cwd=folder, env=os.environ | {"PATH": path})
    try:
        return process.wait()
    finally:
        if process.poll() is None:  # This command was interrupted. DVC does not pass a signal on to its stage.
            with suppress(psutil.Error):
                for child in psutil.Process(process.pid).children(recursive=True):
                    child.terminate()
            process.kill()
            process.wait()


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    # The old file may be a link into DVC's cache, which must not be written through.
    shutil.rmtree(target) if target.is_dir() else target.unlink(missing_ok=True)
    shutil.move(source, target)
