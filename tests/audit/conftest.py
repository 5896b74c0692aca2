import csv
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from textlogit.arrays.strings import Strings
from textlogit.audit.audit import audit
from textlogit.evaluation.evaluate import evaluate
from textlogit.settings.params import Params
from textlogit.text.dataset import prepare
from textlogit.training.fitting import fit, small_grid


@pytest.fixture(scope="session")
def reviews():
    """2,000 of the bundled reviews, half of each label."""
    with (Path(__file__).parents[2] / "data/corpora/polarity.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    rows = rows[:1000] + rows[-1000:]
    return [row["text"] for row in rows], [row["label"] for row in rows]


@pytest.fixture(scope="session")
def dataset_of():

    def make(texts, labels, params=None, split=None, groups=None):
        classes, y = np.unique(labels, return_inverse=True)
        split = None if split is None else np.array(split, np.int8)
        return prepare(Strings.of(texts), y.astype(np.int32), classes, params or Params(), split, groups)

    return make


@pytest.fixture(scope="session")
def audit_of(dataset_of):

    def run(texts, labels, params=None, split=None, groups=None, others=None):
        params = params or small_grid()
        fitted = fit(dataset_of(texts, labels, params, split, groups), params)
        rows = np.arange(len(texts)) + 1
        return audit(fitted, evaluate(fitted.model, fitted.dataset), rows, pa.table(others or {}))

    return run
