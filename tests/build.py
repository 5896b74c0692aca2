"""Short ways to build the core's types in tests."""

from dataclasses import replace

import numpy as np

from textlogit.arrays.strings import Strings
from textlogit.data.examples import Examples
from textlogit.data.inputs import Inputs
from textlogit.data.targets import Targets
from textlogit.text.tokenized import Tokenized
from textlogit.text.tokens import Tokens


def one_label(y, classes=None):
    """Return targets whose classes are the numbers from 0: as many as `classes`, or else up to the highest in `y`."""
    return Targets(np.arange(classes or np.max(y) + 1), np.array(y, np.int32))


def examples_of(texts, targets, **fields):
    return Examples(Inputs((Strings.of(texts),)), targets, **fields)


def with_rows(dataset, tokens, y):
    """Return the dataset with other tokens and labels, and the same split."""
    examples = replace(dataset.examples, targets=Targets(dataset.targets.classes, y))
    return replace(dataset, examples=examples, tokenized=Tokenized(Tokens.of(tokens)))
