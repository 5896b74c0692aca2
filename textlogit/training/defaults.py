"""The settings that do best on most tables, and the small grid around them."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from textlogit.data.examples import Examples
from textlogit.settings.config import parse_params
from textlogit.settings.params import KINDS, Kind, Params
from textlogit.training.runs import Run

KIND = KINDS["relevance"]
OPTIMIZER, LOSS, RATE = "adagrad", "squared_hinge", 1.0
_RATES = (0.3, RATE, 3.0)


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
    examples: Examples | None = None,
) -> Params:
    """Return the settings of `textlogit train` and `TextClassifier`, for these examples."""
    # Other rates are worth a try only where the grid has no other axis.
    is_plain = examples is None or (examples.targets.exclusive and examples.origin.columns.is_one_text)
    name = "relevance" if encoder is None else "embedding"
    if learning_rates is None:
        learning_rates = _RATES if is_plain and not encoder else [RATE]
    train = {"optimizers": [OPTIMIZER], "losses": [LOSS], "learning_rates": learning_rates}
    return parse_params(
        {
            "seed": seed,
            "preprocess": {"remove_tokens": remove_tokens},
            "features": {"use": [name], name: asdict(KIND) | {"encoder": encoder and str(encoder)}},
            "train": {**train, "epochs": epochs, "class_weight": class_weight},
            "model": {"metric": metric, "precision": precision, "recall": recall, "all_rows": all_rows},
        }
    )
