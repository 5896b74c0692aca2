"""Checking settings against each other, and against the names that the library knows."""

import re

from textlogit import limits
from textlogit.data.targets import Targets
from textlogit.errors import InputError
from textlogit.features.weightings import WEIGHTINGS
from textlogit.kernels.losses import LOSSES
from textlogit.kernels.optimizers import OPTIMIZERS
from textlogit.settings.params import KINDS, Kind, Params, as_tuple
from textlogit.settings.promises import promises_of
from textlogit.settings.schema import check_choice
from textlogit.settings.sizes import bytes_of
from textlogit.text.tokenizers import TOKENIZERS
from textlogit.training.grid import TableShape, grid_of
from textlogit.training.promising import class_of
from textlogit.training.shrinking import bytes_for_scorer

_MANY_ROWS = 2**62  # Then no two batch sizes are the same for being more than the table has.


def check_params(params: Params) -> None:
    train, kinds = params.train, params.features.kinds
    check_choice("preprocess.tokenizer", params.preprocess.tokenizer, TOKENIZERS)
    for optimizer in train.optimizers:
        check_choice("train.optimizers", optimizer, OPTIMIZERS)
    for loss in train.losses:
        check_choice("train.losses", loss, LOSSES)
    if params.model.teacher == "":  # As from a shell variable that is not set
        raise InputError("model.teacher (--teacher) is empty; name a Hugging Face model or a folder, or leave it out")
    for name in params.features.use:
        check_choice("features.use", name, kinds)
        _check_kind(name, kinds[name])
        if params.model.teacher and kinds[name].encoder:
            raise InputError(
                "a teacher makes a model that needs no encoder; give only one of --teacher and --encoder "
                f"(in params.yaml, set model.teacher to null, or take {name} out of features.use)"
            )
    if params.split.validation + params.split.test >= 1:
        raise InputError("split.validation and split.test leave no rows to train on; make their sum less than 1")
    _check_size_of_grid(params)
    promises_of(params.model)
    bytes_of(params.model.max_size)


def check_against_labels(params: Params, training: Targets) -> None:
    """Refuse, before any training, settings that do not suit the table's labels."""
    if params.model.metric == "average_precision" and not training.outputs.is_shared:
        raise InputError("the metric average_precision needs two classes, and one label a row; choose macro_f1")
    for promise in promises_of(params.model):
        class_of(promise, training.classes)
    if size := bytes_of(params.model.max_size):
        bytes_for_scorer(size, training.classes)


def _check_size_of_grid(params: Params) -> None:
    runs, table = 0, TableShape(_MANY_ROWS, True, len(as_tuple(params.data.text)), bool(params.data.category))
    for name in params.features.use:
        for group in grid_of(params.features.kinds[name], params.train, table):
            if (runs := runs + len(group)) > limits.MAX_GRID_RUNS:
                raise InputError(f"the grid has over {limits.MAX_GRID_RUNS:,} runs; shorten the lists in `train`")


def _check_kind(name: str, kind: Kind) -> None:
    key = f"features.{name}"
    if not re.fullmatch(r"\w+", name, re.ASCII):
        raise InputError(f"{key}: a kind's name becomes a file name; use only letters, digits and _")
    check_choice(f"{key}.weighting", kind.weighting, WEIGHTINGS)
    if kind.naive_bayes and not WEIGHTINGS[kind.weighting].has_ngram_columns:
        raise InputError(f"{key}.naive_bayes needs a column per n-gram; set it to 0, or use another weighting")
    if kind.encoder is None and (shipped := KINDS.get(name, kind).encoder):
        raise InputError(f"{key}.encoder is null; name one, such as {shipped}, or a local folder")
    if not (kind.ngram_range or kind.char_range or kind.encoder):
        raise InputError(f"{key} has no features; set its ngram_range, char_range or encoder")
