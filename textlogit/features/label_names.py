"""Made-up training rows whose text is a label's own name.

Among many tags most are rare, and a text that says "food safety" is likely to have the tag food-safety even if no
training row shows it.
"""

import re

import numpy as np
from numpy import ndarray

from textlogit.arrays.strings import Strings
from textlogit.data.inputs import Inputs
from textlogit.data.targets import Targets
from textlogit.settings.params import Preprocess
from textlogit.text.tokenized import Tokenized, tokenize_inputs

_COPIES = 3


def names_as_texts(classes: ndarray) -> tuple[ndarray, list[str]]:
    """Return the classes whose names are more than a number, and those names with spaces between their words."""
    texts = [re.sub(r"[\W_]+", " ", str(label)) for label in classes]
    named = [at for at, text in enumerate(texts) if any(map(str.isalpha, text))]
    return np.array(named, np.int32), [texts[at] for at in named]


def name_rows(classes: ndarray, like: Tokenized, settings: Preprocess) -> tuple[Tokenized, Targets]:
    """Return rows with the same columns as `like`."""
    named, texts = names_as_texts(classes)
    labels = np.tile(named, _COPIES)
    names, empty = Strings.of(texts * _COPIES), Strings.of([""] * len(labels))
    inputs = Inputs((names, *[empty] * (like.text_columns - 1)), (empty,) * len(like.categories))
    return tokenize_inputs(inputs, settings), Targets(classes, labels, np.arange(len(labels) + 1))
