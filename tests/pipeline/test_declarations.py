"""What dvc.yaml declares is what the stages use."""

import shutil
import sys
from pathlib import Path

import pytest
from dvc.repo import Repo
from ruamel.yaml import YAML

from tests.pipeline.imports import ROOT, imported_files
from tests.pipeline.projects import ACTIVE, SMALL, Project
from textlogit.pipeline import settings
from textlogit.pipeline.params_file import default_values, merged
from textlogit.pipeline.presets import leaves
from textlogit.pipeline.settings import shares
from textlogit.settings.config import parse_params

STAGES = {name: stage.get("do", stage) for name, stage in YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"].items()}
# For each parameter: another valid value, and the first stage that it affects.
CHANGES = {
    "seed": (1, "preprocess"),
    "data.source": ("data/corpora/tweets.yaml", "download"),
    "data.validation": ("other.csv", "download"),
    "data.test": ("other.csv", "download"),
    "data.text": (["one", "other"], "download"),
    "data.category": ("other", "download"),
    "data.weight": ("other", "download"),
    "data.separator": (";", "download"),
    "data.quote": ("none", "download"),
    "data.sheet": ("other", "download"),
    "data.label_separator": (";", "preprocess"),
    "data.empty_labels": ("none", "preprocess"),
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
    "model.precision": (0.9, "finalize"),
    "model.recall": ({"a": 0.8}, "finalize"),
    "model.all_rows": (True, "finalize"),
    "model.max_size": ("1MB", "finalize"),
    "model.teacher": ("./no/such/folder", "preprocess"),
    "model.max_unlabelled": (0, "preprocess"),
    "model.refit": (False, "finalize"),
    "model.calibrate": (False, "finalize"),
    "model.mix_classes": (False, "finalize"),
}


def changed(values, key):
    nested = CHANGES[key][0]
    for name in reversed(key.split(".")):
        nested = {name: nested}
    return merged(values, nested)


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
@pytest.mark.slow
def test_a_stage_declares_the_scripts_that_it_imports(name):
    declared = {Path(dep) for dep in STAGES[name]["deps"] if dep.startswith("stages/")}
    imported = {path for path in imported_files(f"stages.{name}") if path.parts[0] == "stages"}
    assert declared == imported - {Path("stages/__init__.py")}
    assert STAGES[name]["cmd"] == f"python -m stages {name}"


def test_the_library_reaches_every_stage_through_the_settings(tmp_path, monkeypatch):
    def written(checksum):
        monkeypatch.setattr(settings, "code_checksum", lambda: checksum)
        settings.write_settings(parse_params(merged(default_values(), SMALL)), [])
        return {path.as_posix(): path.read_bytes() for path in Path("data/pipeline/settings").iterdir()}

    monkeypatch.chdir(tmp_path)
    before, after = written("one"), written("other")
    files = {path for path in before if before[path] != after[path]}
    assert "${library}" in STAGES["check"]["deps"]
    for name in list(STAGES)[1:]:
        assert files & {dep.replace("${item}", "relevance") for dep in STAGES[name]["deps"]}, name


@pytest.mark.parametrize("key", CHANGES)
def test_each_parameter_reruns_from_the_first_stage_that_it_affects(key):
    values = merged(default_values(), SMALL)
    before, after = shares(parse_params(values)), shares(parse_params(changed(values, key)))
    files = [f"data/pipeline/settings/{name}.json" for name in before if before[name] != after[name]]
    deps = {name: [dep.replace("${item}", "relevance") for dep in stage["deps"]] for name, stage in STAGES.items()}
    assert next(name for name in STAGES if set(files) & set(deps[name])) == CHANGES[key][1]


@pytest.mark.slow
@pytest.mark.parametrize("name", list(STAGES)[1:])
def test_a_stage_needs_nothing_that_it_does_not_declare(name, finished, tmp_path):
    """With only its `deps` at hand, and no params.yaml, a stage writes the same bytes."""
    with Repo(str(finished.path)) as repo:
        [stage] = [stage for stage in repo.index.stages if stage.name.partition("@")[0] == name]
    needed = [*(dep.def_path for dep in stage.deps), "stages/__init__.py", "stages/__main__.py"]
    for dep in needed:
        (tmp_path / dep).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (finished.path / dep).is_dir() else shutil.copy)(finished.path / dep, tmp_path / dep)
    alone = Project(tmp_path)
    alone.run(sys.executable, "-m", "stages", name, env=ACTIVE | {"DVC_STAGE": stage.name})
    written, expected = alone.outputs(), finished.outputs()
    assert all((tmp_path / out.def_path).exists() for out in stage.outs)
    assert [path for path in written if written[path] != expected[path]] == []
