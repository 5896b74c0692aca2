"""A class and its entry in WEIGHTINGS are all that a new weighting needs."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from tests.features.plain import assert_same_columns, whole
from textlogit import InputError, load
from textlogit.data.examples import TEST, TRAIN
from textlogit.evaluation.evaluate import evaluate
from textlogit.features.splits import featurize
from textlogit.features.weightings import WEIGHTINGS, Weighting
from textlogit.settings.config import parse_params
from textlogit.training.checks import check_params
from textlogit.training.fitting import fit


class Rarity(Weighting):
    """A count over the root of the number of training rows that have the n-gram."""

    def shapes(self, ngrams, classes):
        return {"rarity": (ngrams,)}

    def fit(self, counts, statistics):
        return {"rarity": (statistics.rows_with**-0.5).astype(np.float32)}

    def apply(self, counts, arrays):
        counts.by_pattern.scale_columns(arrays["rarity"])
        return counts.matrix()


def test_a_new_weighting_is_checked_trained_saved_and_explained(monkeypatch, make_dataset, tmp_path):
    train = {"optimizers": ["adagrad"], "losses": ["squared_hinge"], "learning_rates": [1]}
    params = parse_params({"features": {"use": ["mine"], "mine": {"weighting": "rarity"}}, "train": train})
    with pytest.raises(InputError, match="unknown value 'rarity'"):
        check_params(params)
    monkeypatch.setitem(WEIGHTINGS, "rarity", Rarity())
    check_params(params)

    dataset = make_dataset(signal=0.6)
    taught, new = (dataset.texts.take(dataset.rows(part)).to_list() for part in (TRAIN, TEST))
    counts = CountVectorizer(token_pattern=r"\S+").fit_transform(taught).toarray()
    matrix = featurize(dataset, params.features.kinds["mine"], params)[1].train.matrix
    assert_same_columns(whole(matrix), counts / np.sqrt((counts > 0).sum(axis=0)))

    model = fit(dataset, params).model
    model.save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert evaluate(loaded, dataset).scores["accuracy"] > 0.9
    np.testing.assert_array_equal(loaded.predict_proba(new), model.predict_proba(new))
    assert loaded.explain(new[0]).label == model.predict(new[:1])[0]
