"""A grid's results as tables. A run's number is its place in the list of results."""

from collections.abc import Sequence
from dataclasses import fields
from math import log10
from typing import TYPE_CHECKING, Any

from textlogit.training.sweep import Point, Result

if TYPE_CHECKING:
    import pandas as pd

Record = dict[str, Any]
SCORES = ["train_loss", "train_accuracy", "validation_accuracy", "validation_macro_f1", "test_accuracy", "log_loss"]
_SETTINGS = ["optimizer", "learning_rate", "loss", "batch_size", "l2", "encoder_weight", "samples", "updates"]
_POINT = [field.name for field in fields(Point)]


def grid_records(results: Sequence[Result]) -> list[Record]:
    """Return a row for each run."""
    return [
        {
            "run": number,
            "features": result.features,
            "feature_count": result.feature_count,
            **{name: getattr(result.run, name) for name in _SETTINGS},
            "diverged": result.diverged,
            **{name: getattr(result, name) for name in SCORES},
        }
        for number, result in enumerate(results)
    ]


def curve_records(results: Sequence[Result]) -> list[Record]:
    """Return a row for each checkpoint of each run."""
    return [{"run": number, **vars(point)} for number, result in enumerate(results) for point in result.curve]


def progress_records(result: Result) -> list[Record]:
    """Return one run's curve by rows seen, which compare across batch sizes."""
    size = result.run.batch_size
    return [{"rows_seen": p.updates * size, "train_loss": p.train_loss, "accuracy": _accuracy(p)} for p in result.curve]


def rate_records(results: Sequence[Result]) -> list[Record]:
    """Return the best accuracy at each learning rate where some run did not diverge."""
    best: dict[float, float] = {}
    for result in results:
        if not result.diverged:
            best[result.run.learning_rate] = max(best.get(result.run.learning_rate, 0), _accuracy(result))
    return [{"learning_rate": rate, "log10_rate": log10(rate), "accuracy": best[rate]} for rate in sorted(best)]


def _accuracy(scored: Result | Point) -> float:
    """On the validation rows, or else the training rows."""
    assert scored.train_accuracy is not None
    return scored.train_accuracy if scored.validation_accuracy is None else scored.validation_accuracy


def grid_frame(results: Sequence[Result]) -> "pd.DataFrame":
    """Return `grid_records` as a frame, with NaN for a missing score."""
    import pandas as pd

    return pd.DataFrame(grid_records(results)).astype(dict.fromkeys(SCORES, float))


def curves_frame(results: Sequence[Result]) -> "pd.DataFrame":
    """Return `curve_records` as a frame, with NaN for a missing score."""
    import pandas as pd

    types = {"run": int, **dict.fromkeys(_POINT, float), "updates": int}
    return pd.DataFrame(curve_records(results), columns=list(types)).astype(types)
