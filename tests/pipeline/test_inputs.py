"""The files that params.yaml names are dependencies, and none of them reaches git."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.pipeline.projects import ACTIVE, SECRET, SMALL, Project, stages_run, write_table
from textlogit.errors import InputError
from textlogit.pipeline.inputs import OptionalFile, optional_files, require
from textlogit.pipeline.links import watch
from textlogit.pipeline.params_file import default_values, merged
from textlogit.settings.config import parse_params

TABLE = SMALL["data"]["source"]
READ_AGAIN = ["check", "download"]


@pytest.fixture(scope="module")
def with_held_out(tmp_path_factory):
    """A committed project that has read a validation file and a folder of test files, in an experiment."""
    project = Project.small(tmp_path_factory.mktemp("held_out") / "project")
    write_table(project.path / "dev.csv", rows=30)
    write_table(project.path / "held/first.csv", rows=40)
    project.dvc("exp", "run", "download", "-S", "data.validation=dev.csv", "-S", "data.test=held")
    project.commit()
    return project


@pytest.fixture
def held_out(with_held_out, tmp_path):
    return Project(shutil.copytree(with_held_out.path, tmp_path / "project", symlinks=True))


def files_of(changes):
    return optional_files(parse_params(merged(default_values(), changes)))


@pytest.mark.parametrize(
    ("encoder", "expected"),
    [(None, []), ("owner/model", []), ("owner/model@v1", []), ("mine/a", ["mine/a"]), ("models/a", ["models/a"])],
)
def test_an_encoder_counts_only_if_its_name_means_a_folder(encoder, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine").mkdir()
    files = files_of({"data": {"test": "test.csv"}, "features": {"tfidf": {"encoder": encoder}}})
    assert [file.path.as_posix() for file in files] == ["test.csv", *expected]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"data": {"validation": "gone.csv"}}, "data.validation: gone.csv does not exist.*--temp"),
        ({"features": {"tfidf": {"encoder": "./gone"}}}, "features.tfidf.encoder: gone does not exist"),
    ],
)
def test_a_missing_optional_file_is_named_with_its_key(changes, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        require(files_of(changes))


@pytest.mark.slow
def test_a_stage_of_the_users_that_makes_the_table_runs_first(new):
    with (new.path / "dvc.yaml").open("r+", encoding="utf-8") as file:
        stage = f'  export:\n    cmd: cp "{TABLE}" made.csv\n    deps: ["{TABLE}"]\n    outs: [made.csv]\n'
        text = file.read().replace("\nstages:\n", f"\nstages:\n{stage}")
        file.seek(0)
        file.write(text)
    new.edit({"data": {"source": "made.csv"}})
    assert stages_run(new.dvc("repro", "check")) == ["check"]  # It must not refuse a table that is yet to be made.
    assert stages_run(new.dvc("repro", "download")) == ["export", "download"]
    write_table(new.path / TABLE, rows=30)
    assert stages_run(new.dvc("repro", "download")) == ["export", "download"]


@pytest.mark.slow
def test_a_table_that_has_gone_is_named(project):
    (project.path / TABLE).unlink()
    assert "评论.csv" in project.dvc("repro", ok=False).splitlines()[-1]


@pytest.mark.slow
def test_a_list_of_tables_is_refused_with_the_advice_to_use_a_folder(new):
    assert "put the files in a folder" in new.textlogit("run", "tweets", "-S", "data.source=[a.csv,b.csv]", ok=False)
    new.edit({"data": {"source": ["a.csv", "b.csv"]}})
    assert "put the files in a folder" in new.run(sys.executable, "-m", "stages", "check", ok=False)
    # DVC stops before any stage runs. docs/pipeline.md and dvc.yaml explain these words.
    assert "Cannot interpolate data of type 'list'" in new.dvc("repro", ok=False)


@pytest.mark.slow
def test_only_a_change_in_a_held_out_file_or_folder_reruns_the_reading(held_out):
    assert held_out.is_up_to_date("check", "download")
    assert stages_run(held_out.dvc("repro", "download")) == []
    for name in ("dev.csv", "held/first.csv", "held/second.csv"):
        write_table(held_out.path / name, rows=12)
        assert stages_run(held_out.dvc("repro", "download")) == READ_AGAIN
    held_out.dvc("exp", "run", "check", "-S", "data.test=null")
    assert sorted(path.name for path in held_out.path.glob("held/*")) == ["first.csv", "second.csv"]
    held_out.commit()
    assert SECRET not in held_out.git_objects()


@pytest.mark.slow
def test_a_held_out_file_that_has_gone_stops_the_run_and_its_key_is_named(held_out):
    (held_out.path / "dev.csv").unlink()
    assert "data.validation/file-that-params.yaml-names" in held_out.dvc("repro", ok=False).replace("\\", "/")
    assert "data.validation: dev.csv does not exist" in held_out.dvc("repro", "--force", ok=False)
    held_out.edit({"data": {"validation": None}})
    assert stages_run(held_out.dvc("repro", "check")) == ["check"]


@pytest.mark.slow
def test_a_copy_that_follows_links_leaks_nothing_and_still_sees_a_change(with_held_out, tmp_path):
    copy = Project(shutil.copytree(with_held_out.path, tmp_path / "copy", symlinks=False))
    assert SECRET in (copy.path / "data/links/data.test/first.csv").read_text(encoding="utf-8")
    assert copy.run("git", "status", "--porcelain") == ""
    write_table(copy.path / "dev.csv", rows=12)
    assert stages_run(copy.dvc("exp", "run", "download")) == READ_AGAIN
    copy.commit()
    assert SECRET not in copy.git_objects()


@pytest.mark.slow
def test_a_link_that_another_commit_left_does_not_stand_for_an_equal_file(held_out):
    shutil.copy(held_out.path / "dev.csv", held_out.path / "twin.csv")
    held_out.edit({"data": {"validation": "twin.csv"}})
    held_out.dvc("repro", "check")
    held_out.run("git", "restore", ".")
    held_out.dvc("checkout", "check")
    write_table(held_out.path / "dev.csv", rows=12)
    assert stages_run(held_out.dvc("repro", "download")) == READ_AGAIN


@pytest.mark.slow
def test_added_files_reach_a_pulled_clone_and_a_temporary_copy(held_out, tmp_path):
    held_out.dvc("add", TABLE, "dev.csv", "held")
    held_out.dvc("remote", "add", "--default", "storage", tmp_path / "remote")
    held_out.commit()
    held_out.dvc("push")
    held_out.run("git", "clone", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    clone.dvc("pull", "--allow-missing")  # The stages after `download` have never run.
    assert stages_run(clone.dvc("repro", "download")) == ["check"]
    assert clone.run("git", "status", "--porcelain") == ""

    write_table(tmp_path / "outside.csv", rows=18)
    output = held_out.dvc("exp", "run", "preprocess", "--temp", "-S", f"data.test={tmp_path}/outside.csv")
    assert f"Read {241 + 31 + 19} rows" in output  # Each table also has its row with no text.
    assert SECRET not in held_out.git_objects()


@pytest.mark.slow
def test_where_links_are_not_allowed_nothing_goes_stale(new, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(
        "import os\ndef refuse(*_, **__): raise PermissionError(1, 'Operation not permitted')\nos.symlink = refuse\n"
    )
    no_links = ACTIVE | {"PYTHONPATH": f"{tmp_path / 'site'}{os.pathsep}{ACTIVE['PYTHONPATH']}"}

    def repro():
        return stages_run(new.run(sys.executable, "-m", "dvc", "repro", "download", env=no_links))

    assert repro() == READ_AGAIN
    assert new.run("git", "diff", "dvc.yaml") == ""
    write_table(new.path / "test.csv", rows=30)
    new.edit({"data": {"test": "test.csv"}})
    assert [repro(), repro()] == [READ_AGAIN, ["check"]]
    write_table(new.path / "test.csv", rows=12)
    assert repro() == READ_AGAIN
    assert stages_run(new.dvc("repro", "download")) == ["check"]  # Now with links
    assert new.run("git", "diff", "dvc.yaml") == ""


@pytest.mark.parametrize(("second", "always"), [("stages", "false"), ("presets", "true")])
def test_two_different_local_encoders_make_the_check_always_run(second, always, new):
    watch(new.path, [OptionalFile("", Path(folder), "", "encoder") for folder in ("stages", second)])
    assert f"always_changed: {always} " in (new.path / "dvc.yaml").read_text(encoding="utf-8")
