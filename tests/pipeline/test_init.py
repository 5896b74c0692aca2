"""`textlogit init`, from a clone and from a wheel."""

import os
import shutil
import sys
import tarfile
import zipfile

import pytest
from ruamel.yaml import YAML

from tests.pipeline.imports import ROOT
from tests.pipeline.projects import ACTIVE, INACTIVE, SMALL, Project, write_table
from textlogit import __version__
from textlogit.errors import InputError
from textlogit.pipeline.create import create_project
from textlogit.pipeline.pin import PIN, installed_version


@pytest.mark.slow
def test_a_wheel_makes_the_same_project_and_it_runs_with_no_git_identity(tmp_path):
    source = Project(tmp_path / "source")
    create_project(source.path)
    expected = source.run("git", "ls-files", "--stage").splitlines()
    source.make_like_a_clone()
    for name in ("pyproject.toml", "LICENSE"):
        shutil.copy(ROOT / name, source.path)
    for place in ("mine.csv", "data/corpora/mine.csv", "docs/mine.csv", "tests/mine.csv", ".dvc/cache/mine"):
        write_table(source.path / place, rows=3)
    source.run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path)  # The wheel from the sdist
    wheel = tmp_path / f"textlogit-{__version__}-py3-none-any.whl"
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as sdist, zipfile.ZipFile(wheel) as packed:
        assert [name for name in sdist.getnames() + packed.namelist() if "/mine" in name] == []
    source.run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", tmp_path / "site", wheel)

    nobody = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "HOME": str(tmp_path)}
    installed = nobody | {"PYTHONPATH": str(tmp_path / "site")}
    assert "git has no user.name" in Project(tmp_path).run(
        sys.executable, "-m", "textlogit", "init", "new", env=INACTIVE | installed
    )
    made = Project(tmp_path / "new")
    differing = set(made.run("git", "ls-files", "--stage").splitlines()) ^ set(expected)
    assert {line.split()[-1] for line in differing} == {PIN}
    assert f"# version: {installed_version()}\ntextlogit @ {wheel.as_uri()}#sha256=" in (made.path / PIN).read_text()
    assert made.run("git", "status", "--porcelain", "--ignored") == ""

    made.edit({"features": SMALL["features"], "train": SMALL["train"]})
    made.run(sys.executable, "-m", "dvc", "exp", "run", "evaluate", env=ACTIVE | installed)
    assert made.json("metrics/summary.json")["test"]["accuracy"] > 0.77
    assert "test.accuracy" in made.dvc("metrics", "diff")


def test_a_project_holds_no_library_and_ignores_what_a_clone_does(tmp_path):
    create_project(tmp_path)
    stages = YAML(typ="safe").load(tmp_path / "dvc.yaml")["stages"]
    assert set(tmp_path.rglob("*.py")) == {tmp_path / f"stages/{name}.py" for name in [*stages, "__init__", "__main__"]}
    own, clones = ((folder / ".gitignore").read_text().splitlines() for folder in (tmp_path, ROOT))
    assert [line for line in own if line not in clones] == [f"!/{PIN}"]
    assert [line for line in clones if "/data/" in line or "/metrics/" in line if line not in own] == []


def test_a_preset_becomes_the_projects_parameters_and_keeps_the_comments(tmp_path):
    create_project(tmp_path, "tweets")
    assert Project(tmp_path).params()["train"]["learning_rates"] == [1e-9]
    assert "# Every random choice" in (tmp_path / "params.yaml").read_text(encoding="utf-8")


def test_a_refusal_leaves_the_folder_as_it_was(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="choose from phrases, tweets"):
        create_project(tmp_path / "new", "tweet")
    monkeypatch.setenv("GIT_AUTHOR_DATE", "never")
    for folder in (tmp_path / "new", tmp_path):
        with pytest.raises(InputError, match="git failed"):
            create_project(folder)
    (tmp_path / "mine.csv").touch()
    with pytest.raises(InputError, match="not an empty folder"):
        create_project(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.csv"]
