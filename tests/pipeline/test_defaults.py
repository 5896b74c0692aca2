"""A key that params.yaml lacks takes its default."""

import hashlib
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from dvc.utils.hydra import apply_overrides
from ruamel.yaml import YAML

from tests.pipeline.imports import ROOT
from tests.pipeline.projects import SMALL, stages_run
from textlogit.pipeline.params_file import default_values, read_with_defaults, rewritten
from textlogit.settings.params import KINDS, Params

RELEASED = Path(__file__).parent / "release/params.yaml"


def test_the_released_file_is_kept_byte_for_byte():
    assert hashlib.sha256(RELEASED.read_bytes()).hexdigest() == (
        "710407f1df51d0749467dc54f9da4026dd7e436b990bb807b1c5c56b2341f480"
    )


@pytest.mark.slow
def test_the_released_file_runs(new):
    shutil.copy(RELEASED, new.path)
    assert stages_run(new.dvc("repro", "train@frequency"))[-1] == "train@frequency"
    assert (new.path / "params.yaml").read_bytes() == RELEASED.read_bytes()


def test_a_shipped_kind_keeps_its_own_defaults_and_an_empty_section_has_them_all(tmp_path):
    (tmp_path / "params.yaml").write_text("train:\nfeatures: {relevance: {min_df: 2}, mine: {weighting: binary}}")
    params = read_with_defaults(tmp_path / "params.yaml")
    assert params.train == Params().train
    assert params.features.kinds["relevance"] == replace(KINDS["relevance"], min_df=2)
    assert params.features.kinds["mine"] == KINDS["set_of_words"]


def test_a_file_that_dvc_has_rewritten_can_be_set_back_to_the_defaults(tmp_path):
    """`textlogit run` does that after a `dvc exp run -S`, which changes the layout of every list."""
    path = Path(shutil.copy(ROOT / "params.yaml", tmp_path))
    apply_overrides(path, ["train.samples=[5,6]", "preprocess.remove_tokens=[a]", "features.tfidf.char_range=null"])
    text = rewritten(path.read_bytes(), default_values())
    assert YAML(typ="safe").load(text) == default_values()
    assert "# The kinds to compare" in text


@pytest.mark.slow
def test_leaving_out_every_default_changes_nothing_and_a_plus_adds_a_key(project):
    (project.path / "params.yaml").write_text(rewritten(b"", SMALL), encoding="utf-8")
    assert stages_run(project.dvc("repro")) == ["check"]
    output = project.dvc("exp", "run", "finalize", "-S", "+model.calibrate=false")
    assert stages_run(output) == ["check", "finalize"]
    assert "model.calibrate" in project.dvc("params", "diff")
