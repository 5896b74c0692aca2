"""Small projects in temporary folders, driven through real git and DVC."""

import csv
import json
import os
import random
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml import YAML

from tests.pipeline.imports import ROOT
from textlogit.pipeline.create import create_project
from textlogit.pipeline.params_file import merged, rewritten

# A project runs the installed library, and that must be this checkout.
_THIS_LIBRARY = os.environ | {"PYTHONPATH": str(ROOT)}
ACTIVE = _THIS_LIBRARY | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
INACTIVE = _THIS_LIBRARY | {
    "PATH": os.pathsep.join(part for part in os.get_exec_path() if Path(part) != Path(sys.executable).parent)
}
SECRET = "zq7secret"  # Is in every text and label, and in no source file but this one.
SMALL = {
    "data": {"source": "my 'reviews' 评论.csv", "group": "shop"},
    "features": {"use": ["relevance"]},
    "train": {"optimizers": ["adagrad", "minibatch"], "learning_rates": [0.1, 1.0], "losses": ["squared_hinge"]},
}


def write_table(path, rows=240):
    """Write noisy texts of three classes, with a group column, and one row that has no text."""
    draw = random.Random(0)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerows([["text", "label", "shop"], ["", f"{SECRET}0", "0"]])
        for row in range(rows):
            words = [f"word{draw.randrange(12) + 4 * (row % 3)}" for _ in range(5)]
            writer.writerow([" ".join([SECRET, *words, "The", "#Cafés", "好!"]), f"{SECRET}{row % 3}", row // 2])


@dataclass
class Project:
    path: Path

    @staticmethod
    def small(path):
        create_project(path)
        project = Project(path)
        write_table(path / SMALL["data"]["source"])
        project.edit(SMALL)
        project.commit()
        return project

    def run(self, *command, ok=True, env=ACTIVE):
        """Return all that the command prints."""
        done = subprocess.run(
            command, cwd=self.path, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
        )
        assert (done.returncode == 0) == ok, done.stdout
        assert "Traceback" not in done.stdout, done.stdout
        return done.stdout

    def dvc(self, *arguments, ok=True):
        return self.run(sys.executable, "-m", "dvc", *arguments, ok=ok)

    def textlogit(self, *arguments, ok=True):
        """With -P, Python leaves the current folder off its path, as it does for the installed command."""
        return self.run(sys.executable, "-P", "-m", "textlogit", *arguments, ok=ok, env=INACTIVE)

    def make_like_a_clone(self):
        """Give the project the library's source, and this repository's dvc.yaml and .gitignore, in place of its pin."""
        shutil.copytree(ROOT / "textlogit", self.path / "textlogit", ignore=shutil.ignore_patterns("__pycache__"))
        for name in ("dvc.yaml", ".gitignore"):
            shutil.copy(ROOT / name, self.path)
        (self.path / "textlogit-pin.txt").unlink()
        self.commit()

    def is_up_to_date(self, *stages):
        return json.loads(self.dvc("status", "--json", *stages)) == {}

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--allow-empty", "--message", "Record a run")

    def params(self):
        return YAML(typ="safe").load(self.path / "params.yaml")

    def edit(self, changes):
        file = self.path / "params.yaml"
        file.write_text(rewritten(file.read_bytes(), merged(self.params(), changes)), encoding="utf-8")

    def json(self, name):
        return json.loads((self.path / name).read_bytes())

    def grid(self):
        return list(csv.DictReader((self.path / "metrics/grid.csv").read_text().splitlines()))

    def outputs(self):
        files = [path for name in ("data/pipeline", "metrics", "models") for path in (self.path / name).rglob("*")]
        return {path.relative_to(self.path): path.read_bytes() for path in files if path.is_file()}

    def git_objects(self):
        return self.run("git", "cat-file", "--batch-all-objects", "--batch")


def stages_run(output):
    return re.findall(r"Running stage '(.+)':", output)
