"""Choosing the winner. Test scores take no part in it."""

from collections.abc import Sequence

from textlogit.data.split import VALIDATION
from textlogit.errors import InputError
from textlogit.settings.params import Params
from textlogit.text.dataset import Dataset
from textlogit.training.descent import Run
from textlogit.training.metrics import clearly_better
from textlogit.training.sweep import Result

DEFAULT_FEATURES = ("relevance", "embedding")
DEFAULT_OPTIMIZER, DEFAULT_LOSS, DEFAULT_RATE = "adagrad", "squared_hinge", 1.0


def choose(results: Sequence[Result], dataset: Dataset, params: Params) -> int:
    """Return the index of the run with the best validation score; ties go to the lower calibrated log-loss.

    The best of hundreds of runs on a few rows is mostly luck, so where the grid holds the default settings, another
    run must be clearly better than they are. With neither those nor validation rows, the training score chooses.
    """
    alive = [at for at, result in enumerate(results) if not result.diverged]
    if not alive:
        raise InputError("every run diverged; add smaller values to train.learning_rates")
    rows, metric = dataset.rows(VALIDATION), params.model.metric
    score = f"{'validation' if len(rows) else 'train'}_{metric}"
    best = max(alive, key=lambda at: (getattr(results[at], score), -_log_loss(results[at])))
    defaults = [at for at in alive if default_run(results[at].features, results[at].run)]
    if not defaults:
        return best
    if not len(rows):
        return defaults[0]  # A training score is no evidence against them.
    # Several runs have the default settings when the encoder's weight varies. Log-loss tells those apart best.
    default = min(defaults, key=lambda at: _log_loss(results[at]))
    challenger, holder = results[best].validation_predictions, results[default].validation_predictions
    assert challenger is not None and holder is not None
    tries = max(len(alive) - 1, 1)
    return (
        best if clearly_better(metric, dataset.y[rows], challenger, holder, dataset.groups_of(rows), tries) else default
    )


def _log_loss(result: Result) -> float:
    assert result.log_loss is not None
    return result.log_loss


def default_run(features: str, run: Run) -> bool:
    settings = run.optimizer, run.loss, run.learning_rate, run.l2
    return features in DEFAULT_FEATURES and settings == (DEFAULT_OPTIMIZER, DEFAULT_LOSS, DEFAULT_RATE, 0)
