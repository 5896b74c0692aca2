import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from textlogit.arrays.strings import Strings
from textlogit.audit.audit import audit, quick_findings
from textlogit.data.examples import Examples
from textlogit.data.inputs import Inputs
from textlogit.data.python_labels import as_targets
from textlogit.evaluation.evaluate import evaluate
from textlogit.settings.params import Params
from textlogit.text.dataset import prepare
from textlogit.training.defaults import small_grid
from textlogit.training.fitting import fit


@pytest.fixture(scope="session")
def reviews():
    """2,000 of the bundled reviews, half of each label."""
    with (Path(__file__).parents[2] / "data/corpora/polarity.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    rows = rows[:1000] + rows[-1000:]
    return [row["text"] for row in rows], [row["label"] for row in rows]


@pytest.fixture(scope="session")
def dataset_of():
    def make(texts, labels, params=None, split=None, others=None, more_texts=(), categories=(), **fields):
        inputs = Inputs(tuple(map(Strings.of, [texts, *more_texts])), tuple(map(Strings.of, categories)))
        split = None if split is None else np.array(split, np.int8)
        examples = Examples(inputs, as_targets(labels), given_split=split, others=others and pa.table(others), **fields)
        return prepare(examples, params or Params())

    return make


@pytest.fixture(scope="session")
def fit_of(dataset_of):
    """Return a function that gives a fit and its evaluation."""

    def run(texts, labels, params=None, **options):
        params = params or small_grid(several_labels=isinstance(labels[0], list))
        fitted = fit(dataset_of(texts, labels, params, **options), params)
        return fitted, evaluate(fitted.model, fitted.dataset)

    return run


@pytest.fixture(scope="session")
def audit_of(fit_of):
    return lambda *table, **options: audit(*fit_of(*table, **options))


@pytest.fixture(scope="session")
def quick_findings_of(fit_of):
    return lambda *table, **options: quick_findings(*fit_of(*table, **options))


@pytest.fixture(scope="session")
def command():
    def run(*arguments):
        return subprocess.run([sys.executable, "-m", "textlogit", *arguments], capture_output=True, text=True)

    return run
