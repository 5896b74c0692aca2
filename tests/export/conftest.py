import subprocess
import sys
from functools import cache

import numpy as np
import pandas as pd
import pytest

from textlogit import TextClassifier
from textlogit.export import classifier
from textlogit.export.folder import export


@pytest.fixture(scope="session")
def reopened(tmp_path_factory):
    """Return a function that saves a model of the library, and opens it with classifier.py."""
    path = tmp_path_factory.mktemp("reopened") / "model"

    def reopen(model):
        model.save(path)
        return classifier.load(path)

    return reopen


@pytest.fixture(scope="session")
def trained(tmp_path_factory, make_texts):
    """Return a function that gives the file of a model with "two" or "three" classes, or of "tags and columns"."""

    @cache
    def train(name):
        path = tmp_path_factory.mktemp("trained") / "model"
        if name == "tags and columns":  # The shop changes what the title's words mean, which calls for a cross.
            title, body, shop = np.random.default_rng(0).integers(2, size=(3, 300))
            cells = {"title": (title, "good", "bad"), "body": (body, "soup", "cake"), "shop": (shop, "north", "1")}
            table = pd.DataFrame({name: np.where(*choice) for name, choice in cells.items()})
            table["body"] += " " + table.index.astype(str)
            table.loc[:30, "shop"] = ""
            TextClassifier(category="shop").fit(table, np.column_stack([title ^ shop, body, shop])).save(path)
        else:
            texts, labels = make_texts(classes={"two": 2, "three": 3}[name])
            table = pd.DataFrame({"review": texts})
            TextClassifier(text="review").fit(table, [label.replace("class", "类") for label in labels]).save(path)
        return path

    return train


@pytest.fixture
def exported(trained, tmp_path):
    export(trained("three"), tmp_path / "out")
    return tmp_path / "out"


@pytest.fixture
def bare():
    """Return a function that runs a Python which sees nothing but its standard library."""

    def run(folder, *arguments, stdin=b"", status=0):
        done = subprocess.run(
            [sys.executable, "-I", "-S", *arguments], cwd=folder, input=stdin, capture_output=True, env={"LC_ALL": "C"}
        )
        assert done.returncode == status and b"Traceback" not in done.stderr, done.stderr
        return done

    return run
