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


def name_rows(classes: ndarray, like: Tokenized, settings: Preprocess) -> tuple[Tokenized, Targets]:
    """Return rows with the same columns as `like`. A label that is a mere number gets none."""
    words = [re.sub(r"[\W_]+", " ", str(label)) for label in classes]
    labels = np.array([at for at, name in enumerate(words) if any(map(str.isalpha, name))] * _COPIES, np.int32)
    names, empty = Strings.of([words[at] for at in labels]), Strings.of([""] * len(labels))
    inputs = Inputs((names, *[empty] * (like.text_columns - 1)), (empty,) * len(like.categories))
    return tokenize_inputs(inputs, settings), Targets(classes, labels, np.arange(len(labels) + 1))
