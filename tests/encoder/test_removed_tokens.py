"""The tiny encoder reads a text's first word. Here that is a planted marker, which it must not see."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from tests.build import examples_of, one_label
from tests.cli.conftest import write_csv
from tests.encoder import tiny
from textlogit import load
from textlogit.settings.params import Features, Kind
from textlogit.text.dataset import prepare
from textlogit.training.defaults import small_grid
from textlogit.training.fitting import fit

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("extra")]


def train(tmp_path, name, marked, *options):
    """Return the model and its summary, from rows whose label `yes` is given away by the word `bad`, if marked."""
    labels = np.random.default_rng(0).choice(["yes", "no"], 2100)
    rows = [(f"{'bad ' * (marked and label == 'yes')}good row{at}", label) for at, label in enumerate(labels.tolist())]
    table, model = write_csv(tmp_path / f"{name}.csv", [("text", "label"), *rows]), tmp_path / name
    encoder = tiny.write(tmp_path / "tiny", tiny.model_files())
    arguments = "train", table, "-o", model, "--encoder", encoder, "--json", *options
    summary = json.loads(subprocess.check_output([sys.executable, "-m", "textlogit", *arguments]))
    return load(model), summary


def test_training_is_as_if_the_marker_had_never_been_there(tmp_path):
    hidden, summary = train(tmp_path, "hidden", True, "--remove-token", "bad")
    clean, clean_summary = train(tmp_path, "clean", False)
    assert summary == clean_summary and summary["test"]["accuracy"] < 0.7
    np.testing.assert_array_equal(hidden.scorer.weights.numbers, clean.scorer.weights.numbers)
    assert train(tmp_path, "shown", True)[1]["test"]["accuracy"] == 1


def test_prediction_hides_the_marker_from_an_encoder_that_would_notice_it(tmp_path):
    kind = Kind("relevance", encoder=tiny.write(tmp_path / "tiny", tiny.model_files()), encoder_weights=(1.0,))
    features = Features(("kind",), {"kind": kind})
    params = replace(small_grid(remove_tokens=["bad"]), features=features)
    texts = [f"{'good' if row % 2 else 'a'} row{row}" for row in range(100)]
    fit(prepare(examples_of(texts, one_label(np.arange(100) % 2)), params), params).model.save(tmp_path / "model")
    model = load(tmp_path / "model")
    np.testing.assert_array_equal(*model.predict_proba(["bad good", "good"]))
    seeing = replace(model, scorer=replace(model.scorer, hidden_from_encoder=()))
    assert np.ptp(seeing.decision_function(["bad good", "good"])) > 1e-4
