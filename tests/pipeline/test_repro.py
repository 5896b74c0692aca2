"""`dvc repro`: its results, its refusals, and how it recovers."""

import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import textlogit
from tests.pipeline.projects import ACTIVE, SECRET, SMALL, Project, stages_run, write_table
from textlogit.arrays.strings import Strings
from textlogit.data.examples import Examples
from textlogit.data.inputs import Inputs
from textlogit.data.python_labels import as_targets
from textlogit.encoder.source import identify, read_files
from textlogit.pipeline import dataset_file
from textlogit.settings.params import Params
from textlogit.text.dataset import prepare

pytestmark = pytest.mark.slow
TABLE = SMALL["data"]["source"]


def test_the_model_is_the_one_that_the_library_makes_in_memory(finished, tmp_path):
    finished.assert_model_is_the_librarys(tmp_path)


def test_the_metrics_are_the_saved_models_on_the_test_rows(finished):
    rows = pq.read_table(finished.path / "data/pipeline/dataset.parquet").to_pandas()
    assert list(rows) == ["row", "text", "label", "split", "group", "tokens"]
    assert (rows.row[0], rows.tokens[0][0], rows.tokens[0][-1]) == (2, SECRET, "!")
    assert rows.groupby("group").split.nunique().max() == 1
    test = rows[rows.split == "test"]
    right = textlogit.load(finished.path / "models/model.safetensors").predict(test.text) == test.label
    summary, confusion = finished.json("metrics/summary.json"), finished.json("metrics/classes.json")["confusion"]
    assert summary["test"]["accuracy"] == round(right.mean(), 4)
    assert summary["rows"] == {"read": 241, "used": 240, "skipped": 1}
    assert sum(cell["rows"] for cell in confusion if cell["true"] == cell["predicted"]) == right.sum()
    assert len(finished.grid()) == 4


@pytest.mark.parametrize("groups", [None, np.array([1, 0, 1, 2, 2, 0])])
def test_a_dataset_comes_back_from_several_row_groups(groups, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(dataset_file, "_TOKENS_AT_ONCE", 3)
    texts = Strings.of(["\u200b", "\u200b", "B a b c d", "好 ÉCOLE 👍🏽", "\u200b", "a\nz"])
    targets, split = as_targets(["否", "No", "no way", "no way", "No", "否"]), np.array([2, 0, 0, 1, 0, 2], np.int8)
    before = prepare(Examples(Inputs((texts,)), targets, groups=groups, given_split=split), Params())
    dataset_file.write_dataset(before)
    after = dataset_file.read_dataset()
    assert pq.read_metadata("data/pipeline/dataset.parquet").num_row_groups > 1
    assert (after.texts.to_list(), after.tokens.to_lists()) == (texts.to_list(), before.tokens.to_lists())
    np.testing.assert_array_equal(after.tokens.keys, before.tokens.keys)
    assert after.targets.classes[after.targets.labels].tolist() == ["否", "No", "no way", "no way", "No", "否"]
    np.testing.assert_array_equal(after.split, split)
    np.testing.assert_array_equal(after.examples.groups, groups)


def test_a_second_run_runs_nothing_and_leaves_git_clean(finished):
    assert stages_run(finished.dvc("repro")) == []
    assert finished.is_up_to_date()
    assert finished.run("git", "status", "--porcelain") == ""


def error_line(output):
    [line] = [line for line in output.splitlines() if line.startswith("error: ")]
    return line


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"train": {"optimizers": ["newton"]}}, ["'newton'", "sgd, minibatch, batch, adagrad"]),
        ({"train": {"learning_rates": [-1]}}, ["train.learning_rates[0] is -1", "above 0"]),
        ({"train": {"epoch": 3}}, ["train.epoch;", "epochs"]),
        ({"features": {"use": ["few"], "few": {"top_k": 9}}}, ["features.few.weighting is missing"]),
    ],
)
def test_the_check_names_a_mistake(changes, words, new):
    new.edit(changes)
    line = error_line(new.run(sys.executable, "-m", "stages", "check", ok=False))
    assert all(word in line for word in words), line


@pytest.mark.parametrize(
    ("changes", "words", "stages"),
    [
        ({"data": {"source": "gone.csv"}}, ["gone.csv does not exist"], ["check"]),
        ({"data": {"label": "stars"}}, ["'stars'", "shop", "data.label"], ["check", "download"]),
    ],
)
def test_a_mistake_stops_the_run_at_once(changes, words, stages, project, finished):
    project.edit(changes)
    output = project.dvc("repro", ok=False)
    assert all(word in error_line(output) for word in words), output
    assert stages_run(output) == stages
    kept = [path for path in finished.outputs() if path.parts[0] != "data"]
    assert all((project.path / path).read_bytes() == (finished.path / path).read_bytes() for path in kept)


def test_no_parameter_reaches_a_shell(project):
    code = "x'\"; touch made; $(touch made) `touch made`"
    shutil.copy(project.path / TABLE, project.path / f"{code}.csv")
    project.edit({"data": {"source": f"{code}.csv"}})
    assert "preprocess" in stages_run(project.dvc("repro", "preprocess"))
    project.edit({"features": {"use": [code], code: project.params()["features"]["tfidf"]}})
    assert "only letters, digits and _" in project.dvc("repro", ok=False)
    project.dvc("repro", "--single-item", "featurize", ok=False)  # This skips the check, and finds no settings.
    assert not list(project.path.rglob("made"))


@pytest.mark.skipif(os.name == "nt", reason="needs process groups")
def test_a_fresh_clone_with_no_remote_is_killed_and_then_gives_the_same_bytes(finished, tmp_path):
    finished.run("git", "clone", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    shutil.copy(finished.path / TABLE, clone.path)
    unbuffered = ACTIVE | {"PYTHONUNBUFFERED": "1"}
    options = {"cwd": clone.path, "env": unbuffered, "stdout": subprocess.PIPE, "start_new_session": True}
    for moment in (b"Split into ", b"Chose "):  # Each is printed just before its stage writes.
        with subprocess.Popen([sys.executable, "-m", "dvc", "repro"], **options) as dvc:
            assert any(line.startswith(moment) for line in dvc.stdout)
            os.killpg(dvc.pid, signal.SIGKILL)
    clone.dvc("repro")
    written = clone.outputs()
    assert [path for path, content in finished.outputs().items() if written[path] != content] == []
    assert clone.run("git", "status", "--porcelain") == ""


def test_a_pulled_clone_is_up_to_date_after_a_kind_was_dropped_and_the_table_edited(new, tmp_path):
    new.dvc("add", TABLE)
    new.edit({"features": {"use": ["relevance", "bigrams"]}})
    new.dvc("repro", "train@bigrams")
    new.edit({"features": {"use": ["relevance"]}})
    write_table(new.path / TABLE, rows=120)
    new.dvc("repro")
    new.dvc("remote", "add", "--default", "storage", tmp_path / "remote")
    new.commit()
    new.dvc("push")
    new.run("git", "clone", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    clone.dvc("pull")
    clone.textlogit("predict", "models/model.safetensors", TABLE, "-o", tmp_path / "predicted.csv")
    assert (tmp_path / "predicted.csv").read_bytes().count(b"\n") == 122
    assert clone.is_up_to_date()
    assert clone.run("git", "status", "--porcelain") == ""
    assert SECRET not in clone.git_objects()


def test_a_largest_size_holds_for_the_saved_model_and_the_metrics_are_its_own(new, make_texts):
    texts, labels = make_texts(4000, classes=12)
    pq.write_table(pa.table({"text": texts, "label": labels}), new.path / "large.parquet")
    new.edit({"data": {"source": "large.parquet", "group": None}, "train": {"optimizers": ["adagrad"]}})
    new.dvc("repro", "finalize")
    saved = new.path / "models/model.safetensors"
    assert saved.stat().st_size > 50_000
    new.commit()
    output = new.dvc("exp", "run", "evaluate", "-S", "model.max_size=50kB")
    assert stages_run(output) == ["check", "finalize", "evaluate"]
    assert saved.stat().st_size <= 50_000 and "model.max_size" in new.dvc("params", "diff")
    test = pq.read_table(new.path / "data/pipeline/dataset.parquet").to_pandas().query("split == 'test'")
    accuracy = (textlogit.load(saved).predict(test.text) == test.label).mean()
    assert new.json("metrics/summary.json")["test"]["accuracy"] == round(accuracy, 4) > 0.7


def test_a_table_with_training_rows_alone_gives_null_scores(project):
    project.edit({"data": {"first_rows": 21}, "split": {"validation": 0, "test": 0}})
    project.dvc("repro")
    summary = project.json("metrics/summary.json")
    assert (summary["rows"]["used"], summary["validation"]["accuracy"], summary["test"]["accuracy"]) == (20, None, None)


def test_only_featurize_runs_the_encoder_and_again_when_its_folder_changes(project, tmp_path):
    pytest.importorskip("onnxruntime", reason="needs the encoder extra")
    folder = project.path / "minilm"
    for name, content in read_files(identify("Xenova/all-MiniLM-L6-v2")).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    kind = {"encoder": "minilm", "encoder_weights": [1.0]}
    project.edit({"data": {"first_rows": 61}, "features": {"use": ["embedding"], "embedding": kind}})
    project.dvc("repro", "featurize")
    with (folder / "config.json").open("a") as file:
        file.write("\n")
    assert stages_run(project.dvc("repro", "featurize")) == ["check", "featurize@embedding"]

    project.edit({"features": {"embedding": {"encoder_weights": [0.5]}}})
    (tmp_path / "onnxruntime.py").write_text("raise SystemExit('the encoder was loaded')")
    no_encoder = ACTIVE | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{ACTIVE['PYTHONPATH']}"}
    output = project.run(sys.executable, "-m", "dvc", "repro", env=no_encoder)
    assert stages_run(output)[:3] == ["check", "train@embedding", "finalize"]
    assert project.is_up_to_date()
    project.commit()
    assert "minilm/" not in project.run("git", "ls-files") and "onnx" not in project.run("git", "ls-files")
    test = pq.read_table(project.path / "data/pipeline/dataset.parquet").to_pandas().query("split == 'test'")
    model = textlogit.load(project.path / "models/model.safetensors")
    chances = model.predict_proba(test.text)[np.arange(len(test)), np.searchsorted(model.classes_, test.label)]
    assert model.scorer.encoder.name == str(folder)
    assert project.json("metrics/summary.json")["test"]["log_loss"] == pytest.approx(-np.log(chances).mean(), rel=1e-3)
