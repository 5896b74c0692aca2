"""What the numbers mean, in plain words."""

from collections.abc import Iterator

import numpy as np
from numpy import ndarray

from textlogit.data.examples import VALIDATION
from textlogit.evaluation.evaluate import Evaluation
from textlogit.evaluation.learning_curve import LearningCurve
from textlogit.messages import counted, listed
from textlogit.training.fitting import Fit
from textlogit.training.metrics import SCORE_NAMES

_MISCALIBRATED = 0.05
_ROWS_TO_CALIBRATE = 200


def doubts(fit: Fit, evaluation: Evaluation | None) -> Iterator[str]:
    """Yield the reasons for distrust that the audit does not give: parts and classes without rows or hits."""
    if evaluation is None:
        yield "No rows were kept for testing, so nothing here is an unbiased score. Mark some rows as test."
    else:
        classes = evaluation.per_class()
        if missed := [str(row["label"]) for row in classes if row["recall"] == 0]:
            yield f"The model finds no test row of {counted(len(missed), 'class', 'classes')}: {listed(missed, 5)}."
        if untested := [str(row["label"]) for row in classes if not row["rows"]]:
            yield f"There are no test rows for {counted(len(untested), 'class', 'classes')}: {listed(untested, 5)}."
    if not len(fit.dataset.rows(VALIDATION)):
        yield "There are no validation rows, so the settings were not chosen on unseen texts."


def calibration_words(fit: Fit, evaluation: Evaluation) -> str:
    confidence, error = float(evaluation.probabilities.max(axis=1).mean()), evaluation.scores["calibration_error"]
    lead = confidence - evaluation.scores["accuracy"]
    if len(evaluation.truth.y) < _ROWS_TO_CALIBRATE:
        judgement = "There are too few test rows to judge the model's confidence."
    elif error <= _MISCALIBRATED:
        judgement = "The model's confidence can be taken at its word."
    elif abs(lead) < error / 2:
        judgement = "The model's confidence is only a rough guide."
    else:
        judgement = f"The model is {'more' if lead > 0 else 'less'} confident than it should be."
    calibrated = fit.params.model.calibrate and len(fit.dataset.rows(VALIDATION))
    return (
        f"{judgement} On average it is {confidence:.1%} sure and {evaluation.scores['accuracy']:.1%} right, and the "
        f"curve below typically misses the diagonal by {_points(error)}."
    ) + ("" if calibrated else " It was not calibrated.")


def learning_words(curve: LearningCurve) -> str:
    judgement = {
        "rising": "More labels would likely help.",
        "flat": "More labels of the same kind would likely help little.",
        "unclear": f"There are too few {curve.scored_on} rows to tell whether more labels would help.",
    }[curve.outlook]
    return (
        f"{judgement} Going from {curve.sizes[-2]:,} to {curve.sizes[-1]:,} training rows took "
        f"{curve.scored_on} {SCORE_NAMES[curve.metric]} from {curve.scores[-2]:.1%} to {curve.scores[-1]:.1%}."
    )


def commonest_confusions(confusion: ndarray, most: int) -> list[tuple[int, int, int]]:
    """Return the true class, the predicted class and the rows of the commonest errors."""
    cells = [(true, given, int(confusion[true, given])) for true, given in np.argwhere(confusion) if true != given]
    return sorted(cells, key=lambda cell: -cell[2])[:most]


def _points(share: float) -> str:
    return f"{100 * share:.1f} points"
