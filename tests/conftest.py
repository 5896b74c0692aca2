import os
import signal

import numpy as np
import pytest
from hypothesis import settings

from tests.teaching.topics import write_teacher
from textlogit.arrays.strings import Strings
from textlogit.data.examples import Examples
from textlogit.data.inputs import Inputs
from textlogit.data.python_labels import as_targets
from textlogit.encoder.source import identify
from textlogit.errors import InputError
from textlogit.settings.params import Params
from textlogit.text.dataset import prepare
from textlogit.training import sparsity

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")
os.environ.pop("DASK_SCHEDULER_ADDRESS", None)  # Tests use only the clusters that they start.
# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def make_texts():
    """Return a function that makes texts and labels. A word belongs to the text's class with the chance `signal`."""

    def make(rows=300, classes=3, signal=0.3, seed=0):
        random = np.random.default_rng(0)
        words = ["".join(random.choice(list("abcdefghé"), random.integers(2, 8))) for _ in range(20 * (classes + 3))]
        random = np.random.default_rng(seed)
        texts, y = [], random.permutation(rows) % classes
        for label in y:
            own = random.random(random.integers(3, 14)) < signal
            chosen = np.where(
                own, 20 * (label + 3) + random.integers(20, size=len(own)), random.zipf(1.3, len(own)) % 60
            )
            texts.append(" ".join(words[at] for at in chosen))
        return texts, [f"class {label:02}" for label in y]

    return make


@pytest.fixture(scope="session")
def make_dataset(make_texts):
    def make(params=None, **options):
        texts, labels = make_texts(**options)
        return prepare(Examples(Inputs((Strings.of(texts),)), as_targets(labels)), params or Params())

    return make


@pytest.fixture
def sparse_weights(monkeypatch):
    """Let even a small table get sparse weights, if it has enough classes."""
    monkeypatch.setattr(sparsity, "_MOST_DENSE_WEIGHTS", 0)


@pytest.fixture(scope="session")
def extra():
    for package in ("huggingface_hub", "tokenizers"):
        pytest.importorskip(package, reason="needs the encoder extra")


@pytest.fixture(scope="session")
def minilm(extra):
    try:
        return identify("Xenova/all-MiniLM-L6-v2")
    except InputError as error:
        if "cannot download" not in str(error):
            raise
        pytest.skip(f"needs the model hub: {error}")  # .ci/run allows this only where the hub is out of reach.


@pytest.fixture(scope="session")
def teacher(extra, tmp_path_factory):
    """The folder of an encoder that knows the words of tests/teaching/topics.py."""
    return write_teacher(tmp_path_factory.mktemp("teacher"))
