"""`textlogit init`, from a clone and from a wheel."""

import os
import sys
import tarfile
import zipfile

import pytest

from tests.pipeline.projects import ACTIVE, INACTIVE, SMALL, Project, write_table
from textlogit.common.errors import InputError
from textlogit.project.create import create_project


def test_a_wheel_makes_the_same_project_and_it_runs_with_no_git_identity(tmp_path):
    source = Project(tmp_path / "source")
    create_project(source.path)
    for place in ("mine.csv", "data/corpora/mine.csv", "docs/mine.csv", "tests/mine.csv", ".dvc/cache/mine"):
        write_table(source.path / place, rows=3)
    source.run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path)  # The wheel from the sdist
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as sdist, zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert [name for name in sdist.getnames() + wheel.namelist() if "/mine" in name] == []
        wheel.extractall(tmp_path / "site")

    nobody = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "HOME": str(tmp_path)}
    installed = INACTIVE | nobody | {"PYTHONPATH": str(tmp_path / "site")}
    assert "git has no user.name" in Project(tmp_path).run(
        sys.executable, "-m", "textlogit", "init", "new", env=installed
    )
    made = Project(tmp_path / "new")
    assert made.run("git", "rev-parse", "HEAD^{tree}") == source.run("git", "rev-parse", "HEAD^{tree}")
    assert made.run("git", "status", "--porcelain", "--ignored") == ""

    made.edit({"features": SMALL["features"], "train": SMALL["train"]})
    made.run(sys.executable, "-m", "dvc", "exp", "run", "check", "--temp", env=ACTIVE | nobody)
    made.dvc("exp", "run", "evaluate")
    assert made.json("metrics/summary.json")["test"]["accuracy"] > 0.77
    assert "test.accuracy" in made.dvc("metrics", "diff")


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
