"""Small projects in temporary folders, driven through real git and DVC."""

import csv
import json
import os
import random
import re
import shutil
import subprocess
import sys
from contextlib import chdir
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML
from safetensors.numpy import load_file

from tests.pipeline.imports import ROOT
from textlogit.data.reading import read_examples
from textlogit.pipeline.create import create_project
from textlogit.pipeline.params_file import merged, read_with_defaults, rewritten
from textlogit.pipeline.runs_file import read_results
from textlogit.text.dataset import prepare
from textlogit.training.finalize import finalize
from textlogit.training.fitting import fit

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

    def plots(self, command):
        answer = json.loads(self.dvc("plots", command, "--json"))
        assert not answer.get("errors"), answer["errors"]
        return answer["data"]

    def assert_model_is_the_librarys(self, scratch):
        """In memory the library trains one kind, so it gets the one that won."""
        with chdir(self.path):
            params = read_with_defaults(Path("params.yaml"))
            kind = read_results(params.features.use)[self.json("data/pipeline/winner.json")["run"]].features
            params = replace(params, features=replace(params.features, use=(kind,)))
            fitted = fit(prepare(read_examples(params.data), params), params)
        # `fit` calibrates on the grid's own validation scores. The pipeline computes them again, in another order.
        winner = replace(fitted.results[fitted.winner], validation_outputs=None)
        finalize(fitted.dataset, winner, params).model.save(scratch / "model")
        saved = self.path / "models/model.safetensors"
        assert (scratch / "model").read_bytes() == saved.read_bytes()
        fitted.model.save(scratch / "fitted")
        for name, array in load_file(scratch / "fitted").items():
            if name != "checksum":
                np.testing.assert_allclose(load_file(saved)[name], array, rtol=1e-3, atol=1e-5, err_msg=name)

    def git_objects(self):
        return self.run("git", "cat-file", "--batch-all-objects", "--batch")


def stages_run(output):
    return re.findall(r"Running stage '(.+)':", output)
