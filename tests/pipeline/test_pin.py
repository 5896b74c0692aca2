"""A project's pin of the library, and `textlogit upgrade`."""

import shlex
import shutil
import sys
import tomllib

import pytest

from tests.pipeline.imports import ROOT
from tests.pipeline.projects import ACTIVE, SECRET, SMALL, Project, stages_run, write_table
from textlogit import __version__
from textlogit.errors import InputError, missing_extra
from textlogit.pipeline.origin import folder_origin, recorded_origin
from textlogit.pipeline.pin import PIN, installed_version, mismatch, pin_text
from textlogit.pipeline.upgrade import upgrade_project

RELEASE = "c915926"  # The commit of 0.1.0
COMMIT = {"vcs_info": {"vcs": "git", "commit_id": "abc123", "requested_revision": "main"}}


@pytest.mark.parametrize(
    ("record", "origin"),
    [
        ({"url": "https://me:secret@example.org:8443/t.git", **COMMIT}, "git+https://example.org:8443/t.git@abc123"),
        ({"url": "https://token@example.org/t.git", **COMMIT}, "git+https://example.org/t.git@abc123"),
        ({"url": "ssh://git:secret@example.org/t.git", **COMMIT}, "git+ssh://git@example.org/t.git@abc123"),
        ({"url": "file:///t", "subdirectory": "lib", **COMMIT}, "git+file://localhost/t@abc123#subdirectory=lib"),
        ({"url": "https://example.org/t.whl?token=secret", "archive_info": {}}, "https://example.org/t.whl"),
        ({"url": "file:///no/such%20folder", "dir_info": {}}, "file:///no/such%20folder"),
    ],
)
def test_the_origin_is_exact_and_has_no_credentials(record, origin):
    assert recorded_origin(record) == origin


def test_a_clone_is_pinned_by_its_commit_only_while_that_holds_the_running_code(new):
    new.make_like_a_clone()
    commit = new.run("git", "rev-parse", "HEAD").strip()
    assert folder_origin(new.path) == f"git+file://localhost{new.path.as_uri().removeprefix('file://')}@{commit}"
    (new.path / "textlogit/added.py").touch()
    new.commit()
    assert folder_origin(new.path) == new.path.as_uri()


@pytest.mark.parametrize(
    ("origin", "version", "advice"),
    [
        ("file:///t.whl", "9.0+0", f"`pip install -r {PIN}`"),
        ("file:///t.whl", f"{__version__}+0", f"`pip install --force-reinstall --no-deps -r {PIN}`"),
        (None, "9.0+0", "install that version from where you got it"),
    ],
)
def test_the_refusal_says_how_to_get_the_pinned_version(origin, version, advice, tmp_path):
    (tmp_path / PIN).write_text(pin_text(origin))
    assert mismatch(tmp_path) is None
    (tmp_path / PIN).write_text(pin_text(origin).replace(installed_version(), version))
    assert advice in mismatch(tmp_path)
    assert "textlogit" not in pin_text(origin).splitlines()  # pip would look the bare name up in its index.


@pytest.mark.parametrize(("extra", "page"), [("encoder", "encoder.md"), ("dask", "cluster.md")])
def test_the_advice_for_an_extra_names_its_packages_and_so_works_in_any_folder(extra, page):
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"][extra]
    command = str(missing_extra("this", extra)).rpartition(": ")[2]
    assert shlex.split(command) == ["pip", "install", *packages]
    assert command in (ROOT / "docs" / page).read_text(encoding="utf-8")


@pytest.mark.slow
def test_other_code_with_the_same_number_is_refused_until_the_upgrade_reruns_the_stages(project, tmp_path):
    shutil.copytree(ROOT / "textlogit", tmp_path / "other/textlogit")
    shutil.copytree(ROOT / "stages", tmp_path / "other/stages")
    for name in ("dvc.yaml", "params.yaml"):
        shutil.copy(ROOT / name, tmp_path / "other")
    (tmp_path / "other/textlogit/added.py").touch()
    other = ACTIVE | {"PYTHONPATH": str(tmp_path / "other")}
    repro = (sys.executable, "-m", "dvc", "repro")
    assert "--force-reinstall" in project.run(*repro, "--force", "--single-item", "plot", env=other, ok=False)
    project.run(sys.executable, "-m", "textlogit", "upgrade", env=other)
    assert stages_run(project.run(*repro, "download", env=other)) == ["check", "download"]


def test_an_upgrade_refuses_to_lose_an_edit_or_to_touch_a_clone(new):
    (new.path / "stages/plot.py").write_text("# Mine\n")
    with pytest.raises(InputError, match=r"stages/plot\.py, which has changes"):
        upgrade_project(new.path)
    assert (new.path / "stages/plot.py").read_text() == "# Mine\n"
    new.make_like_a_clone()
    (new.path / "benchmarks").mkdir()
    with pytest.raises(InputError, match="git pull"):
        upgrade_project(new.path)


@pytest.mark.slow
def test_a_project_of_the_first_release_is_upgraded_and_keeps_what_is_the_users(tmp_path):
    if not (ROOT / ".git").exists() or Project(ROOT).run("git", "rev-parse", "--is-shallow-repository") == "true\n":
        pytest.skip("needs this repository's history")
    Project(ROOT).run("git", "archive", "-o", tmp_path / "release.tar", RELEASE)
    (tmp_path / "release").mkdir()
    release, old = Project(tmp_path / "release"), Project(tmp_path / "old")
    release.run("tar", "-xf", tmp_path / "release.tar")
    release.run(sys.executable, "-m", "textlogit", "init", old.path)
    write_table(old.path / SMALL["data"]["source"])
    old.edit(SMALL)
    for name in ("presets/tweets.yaml", "stages/mine.py", "docs/audit.md", ".gitignore"):
        with (old.path / name).open("a") as file:
            file.write("# Mine\n")
    old.dvc("repro", "download")
    old.commit()
    own = ["params.yaml", SMALL["data"]["source"], "presets/tweets.yaml", "stages/mine.py", "docs/audit.md"]
    before, head = [(old.path / name).read_bytes() for name in own], old.run("git", "rev-parse", "HEAD")

    old.textlogit("upgrade")
    assert [(old.path / name).read_bytes() for name in own] == before
    assert old.run("git", "rev-parse", "HEAD") == head
    assert "# Mine" in (old.path / ".gitignore").read_text()
    assert [name for name in ("textlogit", "pyproject.toml", "docs/method.md") if (old.path / name).exists()] == []
    scripts = {path.name for path in ROOT.glob("stages/*.py")}
    assert {path.name for path in old.path.glob("stages/*.py")} == {*scripts, "mine.py"}
    assert stages_run(old.dvc("repro", "finalize"))[:2] == ["check", "download"]
    old.commit()
    assert installed_version() in old.run("git", "show", f"HEAD:{PIN}")
    assert SECRET not in old.git_objects()
