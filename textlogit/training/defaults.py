"""The settings that do best on most tables, and the small grid around them."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from textlogit.data.examples import Examples
from textlogit.settings.config import parse_params
from textlogit.settings.params import KINDS, Kind, Params
from textlogit.settings.promises import promises_of
from textlogit.training.runs import Run

KIND = KINDS["relevance"]
OPTIMIZER, LOSS, RATE = "adagrad", "squared_hinge", 1.0
# The hinge stops caring about rows that are clearly right, so it ranks the far ends worse.
_RANKING_LOSS, _RANKING_RATE = "cross_entropy", 3.0
# In texts of this many bytes on average, skipping pairs are half of the work and gain nothing.
_LONG_TEXT = 1_000
_FEWER_EPOCHS, _MIDDLING_ROWS = 6, range(2_000, 40_000)  # Above those rows, `auto` is no more than that.
_ROWS_A_CLASS = 60  # Classes with fewer need every epoch.
MANY_ROWS, SLIGHT_VALIDATION = 250_000, 0.02


def has_default_settings(kind: Kind, run: Run) -> bool:
    settings = kind.weighting, run.optimizer, run.loss, run.learning_rate, run.l2
    return settings == (KIND.weighting, OPTIMIZER, LOSS, RATE, 0)


def small_grid(
    *,
    encoder: str | Path | None = None,
    class_weight: str | None = None,
    metric: str = "accuracy",
    learning_rates: Sequence[float] | None = None,
    epochs: int | str = "auto",
    remove_tokens: Sequence[str] = (),
    seed: int = 0,
    precision: Any = None,
    recall: Any = None,
    all_rows: bool = False,
    max_size: int | str | None = None,
    teacher: str | Path | None = None,
    max_unlabelled: int | str = "auto",
    examples: Examples | None = None,
) -> Params:
    """Return the settings of `textlogit train` and `TextClassifier`, for these examples."""
    name = "relevance" if encoder is None else "embedding"
    model = {"metric": metric, "precision": precision, "recall": recall, "all_rows": all_rows, "max_size": max_size}
    model |= {"teacher": None if teacher is None else str(teacher), "max_unlabelled": max_unlabelled}
    loss, rate = LOSS, RATE
    if examples is not None and examples.targets.outputs.is_shared and _ranks(parse_params({"model": model})):
        loss, rate = _RANKING_LOSS, _RANKING_RATE
    rates = [rate] if learning_rates is None else learning_rates
    is_long = examples is not None and sum(len(own.data) for own in examples.inputs.texts) > _LONG_TEXT * len(examples)
    kind = replace(KIND, encoder=None if encoder is None else str(encoder), skip=0 if is_long else KIND.skip)
    if epochs == "auto" and examples is not None and not encoder and _needs_fewer_epochs(examples):
        epochs = _FEWER_EPOCHS
    train = {"optimizers": [OPTIMIZER], "losses": [loss], "learning_rates": rates}
    # On so many rows, a small share validates well enough, and a second fit with them would gain nothing.
    split = {"validation": SLIGHT_VALIDATION} if examples is not None and len(examples) >= MANY_ROWS else {}
    return parse_params(
        {
            "seed": seed,
            "split": split,
            "preprocess": {"remove_tokens": remove_tokens},
            "features": {"use": [name], name: asdict(kind)},
            "train": {**train, "epochs": epochs, "class_weight": class_weight},
            "model": model,
        }
    )


def _needs_fewer_epochs(examples: Examples) -> bool:
    """Tell whether AdaGrad is done before `auto` ends, which also has slower optimizers to suit."""
    outputs = examples.targets.outputs
    return outputs.exclusive and len(examples) in _MIDDLING_ROWS and len(examples) >= _ROWS_A_CLASS * outputs.classes


def _ranks(params: Params) -> bool:
    """Tell whether the order of all rows matters more than the side of the usual threshold that each falls on."""
    has_own_threshold = any(promise.label is not None for promise in promises_of(params.model))
    return has_own_threshold or params.model.metric == "average_precision"
