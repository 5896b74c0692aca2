"""`textlogit run`, and the two tutorials' published figures."""

import os
import signal
import subprocess
import sys

import dvc.api
import numpy as np
import pytest
from safetensors.numpy import load

import textlogit
from tests.pipeline.projects import INACTIVE, SECRET, Project, stages_run, write_table
from textlogit.arrays.csr import Csr
from textlogit.data.targets import Targets
from textlogit.features.matrix import Matrix
from textlogit.features.statistics import Supervision
from textlogit.pipeline.create import create_project
from textlogit.settings.params import Train
from textlogit.training.descent import descend
from textlogit.training.runs import Run

SOURCES = os.environ.get("TEXTLOGIT_SOURCES")
needs_sources = pytest.mark.skipif(not SOURCES, reason="set TEXTLOGIT_SOURCES to a folder with the corpora's archives")
EDITED = b"# My notes\r\nseed:   7\r\ntrain: {optimisers: [adam], l2: [9]}\r\n"


@pytest.fixture
def edited(tmp_path):
    create_project(tmp_path / "project")
    (tmp_path / "project/params.yaml").write_bytes(EDITED)
    return Project(tmp_path / "project")


def assert_as_it_was(project, params=EDITED):
    assert (project.path / "params.yaml").read_bytes() == params
    assert project.run("git", "stash", "list") == ""
    assert project.run("git", "branch", "--show-current").strip()
    assert project.run("git", "diff", "--cached", "--name-only", "params.yaml") == ""


def experiments(project):
    return project.run("git", "for-each-ref", "--format=%(objectname)", "refs/exps").split()


def two_classes(y):
    return Supervision(Targets(np.arange(2), y))


def cross_entropy(scores, y):
    return np.mean(np.logaddexp(0, scores) - y * scores)


@pytest.mark.slow
@needs_sources
def test_tweets_gives_the_published_figures(edited):
    output = edited.textlogit("run", "tweets")
    assert "dvc exp run -S data.source=data/corpora/tweets.yaml" in output
    assert "until the next `dvc repro`" in output
    assert_as_it_was(edited)
    assert edited.json("metrics/summary.json")["test"]["accuracy"] == 0.9945
    assert {":(", ":)"} <= {shortcut["token"] for shortcut in edited.json("metrics/audit.json")["shortcuts"]}

    model = textlogit.load(edited.path / "models/model.safetensors")
    assert np.count_nonzero(model.scorer.featurizer.blocks[0].arrays["by_class"]) == 11_335
    # The columns follow the sorted classes, negative and positive, and the bias comes last.
    trained = model.scorer.weights.numbers[::-1, 0]
    np.testing.assert_allclose(trained, [2.78057e-07, 1.087296e-03, -9.69530e-04], rtol=1e-4)
    stored = "data/pipeline/features/frequency.safetensors"
    features = load(dvc.api.read(stored, str(edited.path), experiments(edited)[0], mode="rb"))
    counts, y = features["train.direct.data"].reshape(-1, 2), features["train.y"]
    assert counts[0].tolist() == [61, 3020]
    published = {
        "I am happy": 0.53932,
        "I am very pleasent": 0.50000,
        "I am bad": 0.49072,
        "this movie should have been great.": 0.53324,
        "awful": 0.49327,
        "It's wonderful": 0.50489,
    }
    chances = model.predict_proba(list(published))[:, 1]
    np.testing.assert_allclose(chances, list(published.values()), rtol=0, atol=1e-4)

    # The tutorial's cost is the one before its last update.
    run = Run("batch", "cross_entropy", len(y), 6_499 * len(y), 1e-9)
    *_, (_, weights) = descend(Matrix.plain(Csr.from_dense(counts), 2), two_classes(y), [run], Train(), 0)
    assert cross_entropy(counts @ weights[:2, 0].astype(float) + weights[2, 0], y) == pytest.approx(0.1308848, rel=1e-5)
    assert float(edited.grid()[0]["train_loss"]) == 0.1309
    assert edited.json("metrics/summary.json")["best"]["learning_rate"] == 1e-9


def test_the_descent_alone_gives_the_published_cost_and_weights():
    random = np.random.RandomState(1)
    X, y = random.rand(10, 2) * 2000, (random.rand(10) > 0.35).astype(np.int32)
    empty = [Csr(np.zeros(rows + 1, np.int64), np.empty(0, np.int32), np.empty(0)) for rows in (10, 0)]
    matrix = Matrix(Csr.from_dense(X), *empty, np.empty((10, 0)), 2)

    def weights_after(updates):
        *_, (_, weights) = descend(
            matrix, two_classes(y), [Run("batch", "cross_entropy", 10, 10 * updates, 1e-8)], Train(), 0
        )
        return weights[:, 0]

    before = weights_after(699)
    assert cross_entropy(X @ before[:2] + before[2], y) == pytest.approx(0.67094970, abs=5e-9)
    np.testing.assert_allclose(weights_after(700), [0.00035658, 7.309e-05, 4.1e-07], rtol=0, atol=5e-9)


@pytest.mark.slow
@needs_sources
@pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory as Linux reports it")
def test_phrases_gives_the_documented_figures_in_under_two_gigabytes(edited):
    measured = (
        "import resource, subprocess, sys; subprocess.run([sys.executable, '-m', 'textlogit', 'run', 'phrases'], "
        "check=True); print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    assert int(edited.run(sys.executable, "-c", measured).split()[-1]) * 1024 < 2e9
    summary = edited.json("metrics/summary.json")
    assert summary["rows"]["used"] == 159_274
    assert [f"{summary[name]['accuracy']:.1%}" for name in ("test", "baseline")] == ["45.7%", "51.3%"]
    assert len(edited.grid()) == 3 * 3 * 7 * 2
    assert {run["updates"] for run in edited.grid() if run["optimizer"] == "batch"} == {"1"}
    assert len(list(edited.path.glob("metrics/plots/learning_rates_*_of_words_*.png"))) == 4
    assert edited.json("metrics/audit.json")["leaks"]["group"]["column"] == "sentence"


@pytest.mark.slow
def test_a_preset_is_an_experiment_from_the_defaults_whose_outputs_stay_until_the_next_repro(project, finished):
    write_table(project.path / "../it's mine.csv", rows=60)
    (project.path / "presets/mine.yaml").write_text(
        "data: {source: ../it's mine.csv}\nfeatures: {use: [tfidf]}\ntrain: {losses: [squared_hinge]}"
    )
    before = (project.path / "params.yaml").stat()
    project.textlogit("run", "mine", "-S", "train.optimizers=[adagrad]", "-S", "train.learning_rates=[0.5]")
    after = (project.path / "params.yaml").stat()
    assert (after.st_ino, after.st_ctime_ns) == (before.st_ino, before.st_ctime_ns)
    assert [(run["optimizer"], run["learning_rate"]) for run in project.grid()] == [("adagrad", "0.5")]
    [experiment] = experiments(project)
    assert "group: null" in project.run("git", "show", f"{experiment}:params.yaml")
    assert "../it's mine.csv" in project.dvc("exp", "show", "--csv")
    assert SECRET not in project.git_objects()
    assert list(project.path.glob(".dvc/tmp/preset-*")) == []

    assert "train@relevance" not in stages_run(project.dvc("repro"))
    assert project.outputs() == finished.outputs()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["tweet"], "choose from phrases, tweets"),
        (["tweets", "-S", "train.epoch=3"], "unknown parameter train.epoch; the valid keys there are optimizers"),
        (["tweets", "-S", "seed"], "KEY=VALUE"),
        (["tweets", "-S", "seed=[1"], "cannot apply -S"),
        (["tweets", "-S", "train.optimizers=[newton]"], "choose from sgd"),
    ],
)
@pytest.mark.slow
def test_a_failure_leaves_params_yaml_as_it_was(arguments, words, edited):
    (edited.path / "params.yaml").write_bytes(b"not: [yaml")
    assert words in edited.textlogit("run", *arguments, ok=False)
    assert_as_it_was(edited, b"not: [yaml")


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs process groups")
@pytest.mark.parametrize(("name", "whole_group"), [("SIGINT", True), ("SIGTERM", False), ("SIGKILL", True)])
def test_a_signal_does_not_lose_the_users_params(name, whole_group, edited):
    (edited.path / "stages/check.py").write_text("import time; print('waiting', flush=True); time.sleep(60)")
    command = [sys.executable, "-m", "textlogit", "run", "tweets"]
    with subprocess.Popen(
        command, cwd=edited.path, env=INACTIVE, stdout=subprocess.PIPE, start_new_session=True
    ) as run:
        assert any(line.startswith(b"waiting") for line in run.stdout)
        (os.killpg if whole_group else os.kill)(run.pid, getattr(signal, name))
    assert_as_it_was(edited)
    if name != "SIGKILL":
        assert run.returncode == 130
        assert list(edited.path.glob(".dvc/tmp/preset-*")) == []
