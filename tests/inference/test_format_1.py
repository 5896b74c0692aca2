"""Users have files like those in format1/. If this fails, change the code, and never the files or their figures."""

import json
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from tests.encoder import tiny
from textlogit import load

FOLDER = Path(__file__).with_name("format1")
PROBABILITIES = json.loads((FOLDER / "probabilities.json").read_text(encoding="utf-8"))
WEIGHTINGS = ["binary", "counts", "class_counts", "class_shares", "tfidf", "relevance"]
TOKENIZERS = ["unicode", "whitespace", "tweet"]


def assert_as_released(model, name, tmp_path):
    model.save(tmp_path / "again")
    texts, expected = zip(*PROBABILITIES[name].items(), strict=True)
    for own in model, load(tmp_path / "again"):
        np.testing.assert_allclose(own.predict_proba(texts), expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize("name", ["-".join(pair) for pair in product(WEIGHTINGS, TOKENIZERS)])
def test_it_gives_the_releases_probabilities_also_when_saved_again(name, tmp_path):
    assert_as_released(load(FOLDER / f"{name}.safetensors"), name, tmp_path)


@pytest.mark.slow
def test_its_encoder_still_sees_removed_tokens(extra, tmp_path):
    model, folder = load(FOLDER / "encoder.safetensors"), tiny.write(tmp_path / "tiny", tiny.model_files())
    model = replace(model, scorer=replace(model.scorer, encoder=replace(model.scorer.encoder, name=folder)))
    assert model.scorer.preprocess.remove_tokens == ("bad",)
    assert_as_released(model, "encoder", tmp_path)
    with_token, without = model.predict_proba(["bad good", "good"])
    assert np.abs(with_token - without).max() > 1e-4  # Ten times what the comparison above allows
