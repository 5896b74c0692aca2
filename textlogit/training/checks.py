"""Checking settings against each other, and against the names that the library knows."""

import re
from math import prod

from textlogit import limits
from textlogit.errors import InputError
from textlogit.features.weightings import WEIGHTINGS, ClassCounts
from textlogit.kernels.losses import LOSSES
from textlogit.kernels.optimizers import OPTIMIZERS
from textlogit.settings.params import Kind, Params
from textlogit.settings.schema import check_choice
from textlogit.text.tokenizers import TOKENIZERS


def check_params(params: Params) -> None:
    train, kinds = params.train, params.features.kinds
    check_choice("preprocess.tokenizer", params.preprocess.tokenizer, TOKENIZERS)
    for optimizer in train.optimizers:
        check_choice("train.optimizers", optimizer, OPTIMIZERS)
    for loss in train.losses:
        check_choice("train.losses", loss, LOSSES)
    for name in params.features.use:
        check_choice("features.use", name, kinds)
        _check_kind(name, kinds[name])
    if params.split.validation + params.split.test >= 1:
        raise InputError("split.validation and split.test leave no rows to train on; make their sum less than 1")
    axes = train.optimizers, train.learning_rates, train.losses, train.batch_sizes, train.l2, train.samples or [0]
    if (runs := len(params.features.use) * prod(map(len, axes))) > limits.MAX_GRID_RUNS:
        raise InputError(
            f"the grid has {runs:,} runs, more than {limits.MAX_GRID_RUNS:,}; shorten the lists in `train`"
        )


def _check_kind(name: str, kind: Kind) -> None:
    key = f"features.{name}"
    if not re.fullmatch(r"\w+", name, re.ASCII):
        raise InputError(f"{key}: a kind's name becomes a file name; use only letters, digits and _")
    check_choice(f"{key}.weighting", kind.weighting, WEIGHTINGS)
    if kind.naive_bayes and isinstance(WEIGHTINGS[kind.weighting], ClassCounts):
        raise InputError(f"{key}.naive_bayes needs a column per n-gram; set it to 0, or use another weighting")
    if name == "embedding" and kind.encoder is None:
        raise InputError(f"{key}.encoder is null; name one, such as Xenova/all-MiniLM-L6-v2, or a local folder")
    if not (kind.ngram_range or kind.char_range or kind.encoder):
        raise InputError(f"{key} has no features; set its ngram_range, char_range or encoder")
