"""A grid's results as tables. A run's number is its place in the list of results.

`score` is the main score's name in the columns: `accuracy`, or `micro_f1` with several labels a row.
"""

from collections.abc import Sequence
from math import log10
from typing import Any

from textlogit.training.choice import deciding_score
from textlogit.training.runs import Result

Record = dict[str, Any]
_SETTINGS = ["optimizer", "learning_rate", "loss", "batch_size", "l2", "encoder_weight", "samples", "updates"]
COLUMN_SETTINGS = ["lead_column", "cross_weight"]


def grid_records(results: Sequence[Result], score: str) -> list[Record]:
    """Return a row for each run."""
    settings = _SETTINGS + [name for name in COLUMN_SETTINGS if any(getattr(result.run, name) for result in results)]
    return [
        {
            "run": number,
            "features": result.features,
            "feature_count": result.feature_count,
            **{name: getattr(result.run, name) for name in settings},
            "diverged": result.diverged,
            "train_loss": result.train_loss,
            f"train_{score}": result.train and result.train.main,
            f"validation_{score}": result.validation and result.validation.main,
            "validation_macro_f1": result.validation and result.validation.macro_f1,
            f"test_{score}": result.test and result.test.main,
            "log_loss": result.log_loss,
        }
        for number, result in enumerate(results)
    ]


def curve_records(results: Sequence[Result], score: str) -> list[Record]:
    """Return a row for each checkpoint of each run."""
    return [
        {
            "run": number,
            "updates": point.updates,
            "train_loss": point.train_loss,
            f"train_{score}": point.train_score,
            f"validation_{score}": point.validation_score,
        }
        for number, result in enumerate(results)
        for point in result.curve
    ]


# dvc.yaml names the columns of the next two for `dvc plots`, so there the main score is always `accuracy`.


def progress_records(result: Result) -> list[Record]:
    """Return one run's curve by rows seen, which compare across batch sizes."""
    return [
        {
            "rows_seen": point.updates * result.run.batch_size,
            "train_loss": point.train_loss,
            "accuracy": point.train_score if point.validation_score is None else point.validation_score,
        }
        for point in result.curve
    ]


def rate_records(results: Sequence[Result]) -> list[Record]:
    """Return the best score at each learning rate where some run did not diverge."""
    best: dict[float, float] = {}
    for result in results:
        if not result.diverged:
            rate = result.run.learning_rate
            best[rate] = max(best.get(rate, 0), deciding_score(result, "accuracy"))
    return [{"learning_rate": rate, "log10_rate": log10(rate), "accuracy": best[rate]} for rate in sorted(best)]
