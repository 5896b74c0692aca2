"""The files that params.yaml names are dependencies."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from tests.pipeline.projects import SECRET, SMALL, Project, stages_run, write_table
from textlogit.errors import InputError
from textlogit.pipeline.inputs import named_files
from textlogit.pipeline.links import write_links
from textlogit.pipeline.params_file import default_values, merged
from textlogit.settings.config import parse_params

TABLE = SMALL["data"]["source"]


@pytest.mark.parametrize(("encoder", "expected"), [(None, []), ("owner/model", []), ("mine", ["mine"])])
def test_a_list_counts_and_an_encoder_only_if_it_is_a_folder(encoder, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine").mkdir()
    params = parse_params(merged(default_values(), {"features": {"tfidf": {"encoder": encoder}}}))
    params = replace(params, data=replace(params.data, source=("a.csv", "b.csv")))
    assert [str(file.path) for file in named_files(params)] == ["a.csv", "b.csv", *expected]


@pytest.mark.slow
def test_dvc_sees_a_change_in_any_of_many_files_and_folders(new):
    names = [*(f"{number}.csv" for number in range(6)), "folder"]
    for name in [*names[:-1], "folder/first.csv"]:
        write_table(new.path / name, rows=3)
    script = new.path / "stages/check.py"
    more = f"named_files(params) + [named_files(params)[0]._replace(path=Path(name)) for name in {names}]"
    script.write_text(script.read_text().replace("named_files(params)", more))
    new.dvc("exp", "run", "check")
    for name in ("5.csv", "folder/second.csv"):
        before = new.json("data/pipeline/settings/download.json")
        write_table(new.path / name, rows=4)
        assert stages_run(new.dvc("repro", "check")) == ["check"]
        assert new.json("data/pipeline/settings/download.json") != before
    assert new.is_up_to_date("check")
    new.commit()
    assert SECRET not in new.git_objects()


@pytest.mark.slow
def test_a_copy_that_turned_the_links_into_files_gets_them_back(finished, tmp_path):
    copy = Project(shutil.copytree(finished.path, tmp_path / "copy", symlinks=False))
    assert stages_run(copy.dvc("repro")) == ["check"]
    assert copy.run("git", "status", "--porcelain") == ""


@pytest.mark.slow
def test_where_links_are_not_allowed_the_advice_works(project, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(1, "Operation not permitted")

    monkeypatch.setattr(Path, "symlink_to", refuse)
    with pytest.raises(InputError, match="add `always_changed: true`"):
        write_links(project.path, [Path(TABLE)])
    file = project.path / "dvc.yaml"
    file.write_text(file.read_text().replace("  check:\n", "  check:\n    always_changed: true\n"))
    assert stages_run(project.dvc("repro", "download")) == ["check"]
    assert not any(path.is_symlink() for path in project.path.glob("data/links/**/*"))
    write_table(project.path / TABLE, rows=30)
    assert stages_run(project.dvc("repro", "download")) == ["check", "download"]


@pytest.mark.slow
def test_a_link_that_leads_nowhere_stops_the_run_and_force_names_the_file(project):
    (project.path / TABLE).unlink()
    assert "file-named-in-params-1" in project.dvc("repro", ok=False)
    assert f"data.source: {TABLE} does not exist" in project.dvc("repro", "--force", ok=False)


def test_more_folders_than_dvc_can_follow_are_refused(new):
    with pytest.raises(InputError, match="more than 4 folders"):
        write_links(new.path, [Path(name) for name in ("stages", "presets", "data", ".dvc", ".git")])
