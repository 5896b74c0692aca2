from contextlib import ExitStack
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from tests.service.running import serving
from textlogit import TextClassifier
from textlogit.inference.head import Threshold


def abstaining(classifier, rows):
    """Return the model with a threshold that about half of such rows reach, however well it was trained."""
    model, middle = classifier.model_, float(np.median(classifier.predict_proba(rows).max(axis=1)))
    return replace(model, head=replace(model.head, promised=(Threshold("precision", None, 0.9, middle),)))


@pytest.fixture(scope="session")
def tickets(make_texts):
    """Return a function that makes rows of three columns, and their labels. Pydantic would refuse two of the names."""

    def make(rows, seed):
        bodies, labels = make_texts(rows, signal=0.15, seed=seed)
        channels = ["web", 7, True, None, 2.5]
        cells = zip(bodies, labels, strict=True)
        return [
            {"_subject": body[:9], "model_config": body, "渠道": channels[(int(label[-1]) + at % 3) % 5]}
            for at, (body, label) in enumerate(cells)
        ], labels

    return make


@pytest.fixture(scope="session")
def model_path(tmp_path_factory, make_texts, tickets):
    """Return a function that trains a kind of model, once, and gives its file."""

    def several_labels():
        (texts, labels), (more, others) = make_texts(500, 4), make_texts(500, 4, seed=1)
        joined = [f"{text} {other}" for text, other in zip(texts, more, strict=True)]
        return TextClassifier().fit(joined, [sorted({*pair}) for pair in zip(labels, others, strict=True)])

    def wide(several):
        texts, labels = make_texts(600, classes=200)
        y = [[label, "odd"][: 1 + int(label[-1]) % 2] for label in labels] if several else labels
        classifier = TextClassifier(epochs=1).fit(texts, y)
        assert classifier.model_.scorer.weights.is_sparse
        return classifier

    texts, labels = make_texts()
    trainers = {
        "plain": lambda: TextClassifier().fit(texts, [int(label[-1]) for label in labels]),
        "tags": several_labels,
        "careful tags": lambda: abstaining(several_labels(), texts),
        "columns": lambda: abstaining(TextClassifier(category="渠道").fit(*tickets(500, 0)), tickets(100, 1)[0]),
        "wide": lambda: wide(several=False),
        "wide tags": lambda: wide(several=True),
    }

    @cache
    def path(kind):
        trainers[kind]().save(file := tmp_path_factory.mktemp("model") / "model.safetensors")
        return file

    return path


@pytest.fixture(scope="session")
def service_of(model_path):
    """Return a function that gives the running service of a kind of model. Tests share these."""
    with ExitStack() as stack:
        yield cache(lambda kind: stack.enter_context(serving(model_path(kind))))
