"""`dvc exp run`, the commands that compare experiments, and what reaches git."""

import json
import re
import shlex

import pytest

from tests.pipeline.imports import ROOT
from tests.pipeline.projects import SECRET, stages_run, write_table

pytestmark = pytest.mark.slow


def test_a_new_rate_reruns_training_and_shows_in_every_comparison(project):
    output = project.dvc("exp", "run", "--name", "slow", "-S", "train.learning_rates=[0.003]")
    assert stages_run(output) == ["check", "train@relevance", "finalize", "evaluate", "plot", "audit", "report"]
    table = [line.split() for line in project.dvc("metrics", "diff").splitlines()]
    assert len(table) < 20
    assert any(row[1:2] == ["best.learning_rate"] and row[2] in ("0.1", "1.0") and row[3] == "0.003" for row in table)
    assert "train.learning_rates" in project.dvc("params", "diff")
    [call] = re.findall(r"^dvc (exp show .*)", (ROOT / "docs/pipeline.md").read_text(encoding="utf-8"), re.MULTILINE)
    shown = project.dvc(*shlex.split(call), "--no-pager")
    assert max(map(len, shown.splitlines())) <= 80, shown
    assert all(word in shown for word in ("slow", "test.accuracy", "0.003")), shown
    plots = project.plots("diff")
    assert set(plots) == {"accuracy_by_rate", "winner_accuracy", "winner_loss"}
    points = plots["accuracy_by_rate"][0]["content"]["data"]["values"]
    rates = {(point["rev"], point["learning_rate"]) for point in points}
    assert rates == {("HEAD", "0.1"), ("HEAD", "1.0"), ("workspace", "0.003")}
    assert SECRET not in project.git_objects()


def test_temporary_and_queued_experiments_run_their_own_copy(project, tmp_path):
    project.make_like_a_clone()
    write_table(tmp_path / "outside.csv", rows=90)
    project.dvc("exp", "run", "evaluate", "--temp", "--name", "outside", "-S", f"data.source={tmp_path}/outside.csv")
    write_table(project.path / "data/added.csv", rows=60)
    project.dvc("add", "data/added.csv")
    project.commit()
    project.dvc("exp", "run", "evaluate", "--queue", "--name", "added", "-S", "data.source=data/added.csv")
    (project.path / "textlogit/training/grid.py").write_text("raise SystemExit('the live tree was run')")
    project.dvc("exp", "run", "--run-all")
    for name, rows in {"outside": 90, "added": 60}.items():
        [ref] = project.run("git", "for-each-ref", "--format=%(refname)", f"refs/exps/**/{name}").split()
        assert json.loads(project.run("git", "show", f"{ref}:metrics/summary.json"))["rows"]["used"] == rows
    assert project.json("metrics/summary.json")["rows"]["used"] == 240
    assert SECRET not in project.git_objects()


@pytest.mark.parametrize("is_clone", [False, True])
def test_no_table_reaches_git_wherever_it_lies(is_clone, new):
    if is_clone:
        new.make_like_a_clone()
    folders = [".", ".dvc", "data", "data/corpora", "data/links", "data/links/guard", "docs", "metrics", "presets"]
    for folder in [*folders, "stages", "tests/a", "textlogit/text"] if is_clone else [*folders, "stages"]:
        for name in ("mine.csv", "mine.txt", "mine.xlsx", "mine/good/1.txt"):
            write_table(new.path / folder / name, rows=30)
    new.commit()
    for key, path in {"source": "data/corpora/mine.csv", "test": "mine", "validation": "docs/mine.csv"}.items():
        new.dvc("exp", "run", "check", "-S", f"data.{key}={path}")
        new.commit()
    objects = new.git_objects()
    assert "validation: docs/mine.csv" in objects
    assert SECRET not in objects
    assert (new.path / "mine/good/1.txt").exists()  # Replacing the link to a folder leaves the folder alone.


def test_a_table_that_a_temporary_copy_lacks_must_be_added_and_committed(new):
    output = new.dvc("exp", "run", "--temp", ok=False)
    assert "`dvc add` the table and commit" in output
