"""Choosing the winner. Test scores take no part in it."""

from collections.abc import Sequence

from textlogit.data.examples import TRAIN, VALIDATION
from textlogit.errors import InputError
from textlogit.text.dataset import Dataset
from textlogit.training.metrics import METRICS, Measure, average_precision, clearly_better, rarer_class
from textlogit.training.runs import Result

# A few rows cannot choose an encoder's weight. Leaving the usual one must earn this × the distance in log-likelihood.
_USUAL_ENCODER_WEIGHT, _FIRMNESS = 1.0, 5.0


def choose(results: Sequence[Result], dataset: Dataset, metric: str) -> int:
    """Return the index of the run with the best validation score; ties go to the lower calibrated log-loss.

    The best of hundreds of runs on a few rows is mostly luck, so where the grid holds the default settings, another
    run must be clearly better than they are. With neither those nor validation rows, the training score chooses.
    """
    alive = [at for at, result in enumerate(results) if not result.diverged]
    if not alive:
        raise InputError("every run diverged; add smaller values to train.learning_rates")
    best = max(alive, key=lambda at: (deciding_score(results[at], metric), -_log_loss(results[at])))
    defaults = [at for at in alive if results[at].is_default]
    if not defaults:
        return best
    if not len(rows := dataset.rows(VALIDATION)):
        return min(defaults, key=lambda at: _doubt(results[at]))  # A training score is no evidence against them.
    # Several runs have the default settings where the weight of an encoder or of the columns varies.
    # Log-loss tells those apart better than the score does.
    default = min(defaults, key=lambda at: len(rows) * _log_loss(results[at]) + _doubt(results[at]))
    challenger, holder = (validation_measure(results[at], dataset, metric) for at in (best, default))
    return best if clearly_better(challenger, holder, dataset.groups_of(rows), max(len(alive) - 1, 1)) else default


def validation_measure(result: Result, dataset: Dataset, metric: str) -> Measure:
    """Return the score, row by row, of a run that has validation predictions."""
    truth = dataset.taught_targets(dataset.rows(VALIDATION))
    if metric == "average_precision":
        rare = rarer_class(dataset.taught_targets(dataset.rows(TRAIN)).rows_per_class())
        return average_precision(truth.y == rare, result.validation_outputs @ truth.outputs.towards(rare))
    assert result.validation_predictions is not None
    return METRICS[metric](truth, result.validation_predictions)


def deciding_score(result: Result, metric: str) -> float:
    """Return the score on the validation rows, or else on the training rows. A diverged run has 0."""
    scores = result.validation or result.train
    return scores.by(metric) if scores else 0.0


def _doubt(result: Result) -> float:
    return _FIRMNESS * abs(result.run.encoder_weight - _USUAL_ENCODER_WEIGHT)


def _log_loss(result: Result) -> float:
    assert result.log_loss is not None
    return result.log_loss
