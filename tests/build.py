"""Short ways to build the core's types in tests."""

from dataclasses import replace

import numpy as np

from textlogit.arrays.strings import Strings
from textlogit.data.examples import Examples, Origin
from textlogit.data.inputs import Columns, Inputs
from textlogit.data.python_labels import as_targets
from textlogit.data.targets import Targets
from textlogit.settings.params import Features
from textlogit.text.tokenized import Tokenized
from textlogit.text.tokens import Tokens
from textlogit.training.defaults import small_grid


def one_label(y, classes=None):
    """Return targets whose classes are the numbers from 0: as many as `classes`, or else up to the highest in `y`."""
    return Targets(np.arange(classes or np.max(y) + 1), np.array(y, np.int32))


def examples_of(texts, targets, **fields):
    return Examples(Inputs((Strings.of(texts),)), targets, **fields)


def table_of(texts, labels, form, **fields):
    """Return examples in one of the forms "plain", "weights", "columns" and "tags"."""
    random, examples = np.random.default_rng(0), examples_of(texts, as_targets(labels), **fields)
    if form == "weights":
        return replace(examples, weights=random.uniform(0.2, 3, len(texts)))
    if form == "columns":
        titles, desks = [" ".join(text.split()[::-2]) for text in texts], random.choice(["a", "b", ""], len(texts))
        inputs = Inputs((Strings.of(titles), Strings.of(texts)), (Strings.of(desks.tolist()),))
        return replace(examples, inputs=inputs, origin=Origin(columns=Columns(("title", "body"), ("desk",))))
    if form == "tags":  # Each text is joined with the one before it, and some rows have no label.
        joined = [f"{text} {texts[row - 1]}" if row % 9 else "nothing" * (row % 4) for row, text in enumerate(texts)]
        tags = [{label, labels[row - 1]} if row % 9 else set() for row, label in enumerate(labels)]
        return examples_of(joined, as_targets(tags), **fields)
    return examples


def params_of(kind, **options):
    """Return the default fit's settings, but for this feature kind."""
    return replace(small_grid(**options), features=Features(("kind",), {"kind": kind}))


def with_rows(dataset, tokens, y):
    """Return the dataset with other tokens and labels, and the same split."""
    examples = replace(dataset.examples, targets=Targets(dataset.targets.classes, y))
    return replace(dataset, examples=examples, tokenized=Tokenized(Tokens.of(tokens)))
