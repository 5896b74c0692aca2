"""What dvc.yaml declares is what the stages use."""

import shutil
import sys
from pathlib import Path

import pytest
from dvc.repo import Repo
from ruamel.yaml import YAML

from tests.pipeline.imports import ROOT, imported_files
from tests.pipeline.projects import ACTIVE, Project
from textlogit.project.presets import default_values, leaves

STAGES = {name: stage.get("do", stage) for name, stage in YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"].items()}
# For each parameter: another valid value, and the first stage that it affects.
CHANGES = {
    "seed": (1, "preprocess"),
    "data.source": ("data/corpora/tweets.yaml", "download"),
    "data.text": ("other", "download"),
    "data.label": ("other", "download"),
    "data.split": ("other", "download"),
    "data.group": (None, "download"),
    "data.encoding": ("utf-16", "download"),
    "data.first_rows": (50, "preprocess"),
    "split.validation": (0.3, "preprocess"),
    "split.test": (0.4, "preprocess"),
    "split.stratify": (False, "preprocess"),
    "split.keep_together": (False, "preprocess"),
    "preprocess.tokenizer": ("whitespace", "preprocess"),
    "preprocess.clean_tweets": (True, "preprocess"),
    "preprocess.remove_tokens": (["word1"], "preprocess"),
    "preprocess.stop_words": (True, "preprocess"),
    "preprocess.drop_punctuation": (True, "preprocess"),
    "preprocess.stem": (True, "preprocess"),
    "features.use": (["relevance", "tfidf"], "finalize"),
    "features.relevance.weighting": ("binary", "featurize"),
    "features.relevance.ngram_range": ([1, 3], "featurize"),
    "features.relevance.skip": (1, "featurize"),
    "features.relevance.char_range": ([2, 2], "featurize"),
    "features.relevance.min_df": (3, "featurize"),
    "features.relevance.top_k": (9, "featurize"),
    "features.relevance.encoder": ("./no/such/folder", "featurize"),
    "features.relevance.encoder_weights": ([3.0], "train"),
    "features.relevance.naive_bayes": (0.9, "train"),
    "train.optimizers": (["sgd"], "train"),
    "train.learning_rates": ([0.003], "train"),
    "train.losses": (["cross_entropy"], "train"),
    "train.batch_sizes": ([3], "train"),
    "train.l2": ([0.1], "train"),
    "train.samples": ([99], "train"),
    "train.epochs": (1, "train"),
    "train.sampling": ("replacement", "train"),
    "train.initial_weights": ("normal", "train"),
    "train.bias": (False, "train"),
    "train.class_weight": ("balanced", "train"),
    "model.metric": ("macro_f1", "finalize"),
    "model.refit": (False, "finalize"),
    "model.calibrate": (False, "finalize"),
    "model.mix_classes": (False, "finalize"),
}


def change(project, key):
    nested = CHANGES[key][0]
    for name in reversed(key.split(".")):
        nested = {name: nested}
    project.edit(nested)


def test_params_yaml_has_exactly_the_librarys_keys_and_defaults():
    assert YAML(typ="safe").load(ROOT / "params.yaml") == default_values()


def test_the_reference_and_these_tests_know_every_parameter():
    reference, tested = (ROOT / "docs/parameters.md").read_text(encoding="utf-8"), set(CHANGES)
    for key, _ in leaves(default_values()):
        name = key.split(".")[-1]
        is_of_kind = key.count(".") == 2
        assert f"`{name if is_of_kind else key}`" in reference
        assert (f"features.relevance.{name}" if is_of_kind else key) in tested


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_declares_the_code_that_it_imports_and_no_other(name):
    declared = {Path(dep) for dep in STAGES[name]["deps"] if dep.startswith(("stages/", "textlogit/"))}
    imported = {path for path in imported_files(f"stages.{name}") if path.name != "__init__.py"}
    assert declared == {path.parent if path.parent in declared else path for path in imported}
    assert STAGES[name]["cmd"] == f"python -m stages.{name}"


def test_each_parameter_reruns_from_the_first_stage_that_it_affects(project):
    original = (project.path / "params.yaml").read_bytes()
    for key, (_, first) in CHANGES.items():
        change(project, key)
        with Repo(str(project.path)) as repo:
            stale = [stage.name for stage in repo.index.stages if any(dep.status() for dep in stage.params)]
        stale = [name.removesuffix("@relevance") for name in stale if not name.endswith("@tfidf")]
        assert stale[:2] == ["check", first], key
        (project.path / "params.yaml").write_bytes(original)


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_needs_nothing_that_it_does_not_declare(name, finished, tmp_path):
    """With only its `deps` at hand and every other parameter changed, a stage writes the same bytes."""
    with Repo(str(finished.path)) as repo:
        [stage] = [stage for stage in repo.index.stages if stage.name.partition("@")[0] == name]
    alone, keys = Project(tmp_path), [key for dep in stage.params for key in dep.params]
    for dep in [*(dep.def_path for dep in stage.deps), "params.yaml", "stages/__init__.py", "textlogit/__init__.py"]:
        (tmp_path / dep).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (finished.path / dep).is_dir() else shutil.copy)(finished.path / dep, tmp_path / dep)
    if name == "check":  # It declares the whole file.
        keys = list(CHANGES)
        (tmp_path / finished.params()["data"]["source"]).touch()
    for key in CHANGES:
        if not any(f"{key}.".startswith(f"{declared}.") for declared in keys):
            change(alone, key)
    alone.run(sys.executable, "-m", f"stages.{name}", env=ACTIVE | {"DVC_STAGE": stage.name})
    written, expected = alone.outputs(), finished.outputs()
    assert all((tmp_path / out.def_path).exists() for out in stage.outs)
    assert [path for path in written if written[path] != expected[path]] == []
