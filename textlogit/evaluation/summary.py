"""What `metrics/summary.json` and `textlogit train --json` hold: no text and no label, since it goes into git."""

from dataclasses import asdict
from typing import Any

from textlogit.data.examples import VALIDATION
from textlogit.evaluation.evaluate import Evaluation
from textlogit.inference.model import Model
from textlogit.training.fitting import Fit
from textlogit.training.metrics import accuracy, main_score
from textlogit.training.records import COLUMN_SETTINGS

_SETTINGS = ["optimizer", "learning_rate", "loss", "batch_size", "l2", "samples", "encoder_weight"]
_TEST_SCORES = ["accuracy", "macro_f1", "log_loss", "calibration_error"]


def summarize(fit: Fit, evaluation: Evaluation | None) -> dict[str, Any]:
    dataset, winner = fit.dataset, fit.results[fit.winner]
    exclusive, skipped = dataset.targets.exclusive, dataset.examples.origin.skipped
    with_intervals = dict.fromkeys(["accuracy", main_score(exclusive)])
    settings = _SETTINGS + ([] if dataset.examples.origin.columns.is_one_text else COLUMN_SETTINGS)
    validation: dict[str, float | None] = {**with_intervals, "macro_f1": None}
    if winner.validation and winner.validation_predictions is not None:
        exact = accuracy(dataset.targets.take(dataset.rows(VALIDATION)), winner.validation_predictions).value
        validation |= {
            "accuracy": exact,
            main_score(exclusive): winner.validation.main,
            "macro_f1": winner.validation.macro_f1,
        }
    summary: dict[str, Any] = {
        "rows": {"read": len(dataset) + skipped, "used": len(dataset), "skipped": skipped},
        "best": {"features": winner.features, **{name: getattr(winner.run, name) for name in settings}},
        "validation": validation,
        "test": scores_of_test(fit.model, evaluation),
        "baseline": evaluation.baselines if evaluation else with_intervals,
    }
    if fit.teaching:  # A teacher's name may be a path.
        summary["teaching"] = {name: value for name, value in asdict(fit.teaching).items() if name != "teacher"}
    return summary


def scores_of_test(model: Model, evaluation: Evaluation | None) -> dict[str, float | None]:
    """Return every score that suits the model, as None where it could not be measured."""
    outputs, with_intervals = model.head.outputs, ["accuracy"]
    names = (
        _TEST_SCORES + ["average_precision"] * outputs.is_shared + ["coverage", "precision"] * model.head.may_abstain
    )
    if not outputs.exclusive:
        names, with_intervals = [*names, "micro_f1", "precision_at_1"], [*with_intervals, "micro_f1"]
    scores = {name: evaluation.scores.get(name) if evaluation else None for name in names}
    for name in with_intervals:
        scores[f"{name}_low"], scores[f"{name}_high"] = evaluation.intervals[name] if evaluation else (None, None)
    return scores
