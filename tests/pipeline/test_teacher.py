"""Unlabelled rows and a teacher in the pipeline, and the command of docs/teacher.md."""

import os
import shutil
import sys

import numpy as np
import pytest

from tests.pipeline.projects import ACTIVE, SECRET, SMALL, Project, stages_run
from tests.pipeline.test_defaults import RELEASED
from tests.pipeline.test_docs import blocks
from tests.teaching.topics import LABELS, UNUSED, partly_labelled, write_csv, write_teacher
from textlogit import load
from textlogit.pipeline.params_file import read_with_defaults

pytestmark = pytest.mark.slow


def test_from_own_answers_to_a_teacher_that_changes(extra, new):
    texts, labels = partly_labelled(90, 150)
    # The table's words stand in no source file, and one of them is in the unlabelled rows alone.
    texts[90:] = [f"{text} {SECRET}" for text in texts[90:]]
    write_csv(new.path / SMALL["data"]["source"], text=texts, label=labels, shop=range(240))
    new.edit({"train": {"optimizers": ["adagrad"]}})
    assert "unlabelled rows" in new.dvc("repro", "evaluate").partition("Running stage 'evaluate'")[2]
    assert new.json("metrics/summary.json")["teaching"]["unlabelled"] == 150
    new.commit()

    write_teacher(new.path / "models/mine")
    printed = new.dvc("exp", "run", "-S", "model.teacher=models/mine")
    assert "The teacher reads" in printed and "featurize@relevance" not in stages_run(printed)
    assert "learnt from the teacher" in (new.path / "metrics/report.html").read_text(encoding="utf-8")
    model = load(new.path / "models/model.safetensors")
    assert np.mean(model.predict(UNUSED.ravel().tolist()) == np.repeat(LABELS, UNUSED.shape[1])) > 0.9
    assert new.json("metrics/summary.json")["teaching"]["teacher_share"] > 0
    new.commit()
    in_git = new.git_objects()
    assert SECRET not in in_git and texts[0].split()[0] not in in_git

    new.edit({"train": {"learning_rates": [0.5]}})
    assert stages_run(new.dvc("repro", "finalize")) == ["check", "train@relevance", "finalize"]
    write_teacher(new.path / "models/mine", seed=1)
    assert stages_run(new.dvc("repro", "preprocess")) == ["check", "preprocess"]


def test_the_released_file_has_no_teacher_and_learns_from_unlabelled_rows(tmp_path):
    settings = read_with_defaults(shutil.copy(RELEASED, tmp_path / "params.yaml")).model
    assert (settings.teacher, settings.max_unlabelled) == (None, "auto")


@pytest.mark.skipif(os.name == "nt", reason="the command is written for a POSIX shell")
def test_the_command_of_the_page(minilm, tmp_path):
    foods = ["apple", "bread", "cheese", "rice", "soup", "cake", "pasta", "bean", "carrot", "onion", "grape", "lemon"]
    animals = ["dog", "cat", "horse", "cow", "lion", "tiger", "bear", "wolf", "fox", "deer", "mouse", "zebra"]
    texts = [f"I saw the {word}" for word in [*foods, *animals, "honey", "otter"]]
    write_csv(tmp_path / "tickets.csv", text=texts, label=["food"] * 12 + ["animal"] * 12 + [None] * 2)
    # The command as it is written, but with a tenth of the teacher's words
    small = "from textlogit import __main__, limits; limits.MAX_TEACHER_WORDS = 2500; __main__.main()"
    [block] = blocks("docs/teacher.md")
    script = f'textlogit() {{ "$PYTHON" -c "{small}" "$@"; }}\n{block}'
    printed = Project(tmp_path).run("bash", "-ec", script, env=ACTIVE | {"PYTHON": sys.executable})
    assert "The teacher reads 24 labelled rows, 2 unlabelled rows" in printed
    assert printed.endswith("Saved the model as model.\n")
    assert load(tmp_path / "model").predict(["food", "animals"]).tolist() == ["food", "animal"]
