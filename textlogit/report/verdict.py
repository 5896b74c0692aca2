"""What the numbers mean, in plain words."""

from collections.abc import Iterator
from typing import NamedTuple

from textlogit.evaluation.evaluate import Evaluation, top_label
from textlogit.evaluation.learning_curve import LearningCurve
from textlogit.messages import counted, listed
from textlogit.report.style import sentence_case
from textlogit.training.metrics import SCORE_NAMES

_MISCALIBRATED = 0.05
_ROWS_TO_CALIBRATE = 200
_FURTHER_SCORES = {"macro_f1": "macro F1", "precision_at_1": "precision at 1", "average_precision": "average precision"}


class Tile(NamedTuple):
    title: str
    value: float
    note: str


def tiles(evaluation: Evaluation) -> list[Tile]:
    """Return the main score, the baseline, and those further scores that the evaluation has."""
    notes = {name: f"{low:.1%} to {high:.1%}" for name, (low, high) in evaluation.intervals.items()}
    values = evaluation.scores | {"baseline": evaluation.baseline}
    titles = {evaluation.main: f"test {SCORE_NAMES[evaluation.main]}", "baseline": "baseline", **_FURTHER_SCORES}
    titles.setdefault("accuracy", "all labels right")
    return [
        Tile(sentence_case(title), values[name], notes.get(name, ""))
        for name, title in titles.items()
        if name in values
    ]


def class_doubts(evaluation: Evaluation) -> Iterator[str]:
    """Yield the reasons for distrust that the audit does not give: classes without rows or hits."""
    nouns = ("class", "classes") if evaluation.truth.exclusive else ("label", "labels")
    classes, taught = evaluation.per_class(), evaluation.probabilities.shape[1]
    known = sorted(classes[:taught], key=lambda row: -row["rows"])
    groups = {
        "Training never saw {} of the test rows, which the model therefore always misses": classes[taught:],
        "The model finds no test row of {}": [row for row in known if row["recall"] == 0],
        "There are no test rows for {}": [row for row in known if not row["rows"]],
    }
    for sentence, rows in groups.items():
        if rows:
            yield f"{sentence.format(counted(len(rows), *nouns))}: {listed([str(row['label']) for row in rows], 5)}."


def calibration_words(evaluation: Evaluation) -> str:
    confidence, right = (float(own.mean()) for own in top_label(evaluation.probabilities, evaluation.truth))
    lead, error = confidence - right, evaluation.scores["calibration_error"]
    if len(evaluation.truth) < _ROWS_TO_CALIBRATE:
        judgement = "There are too few test rows to judge the model's confidence."
    elif error <= _MISCALIBRATED:
        judgement = "The model's confidence can be taken at its word."
    elif abs(lead) < error / 2:
        judgement = "The model's confidence is only a rough guide."
    else:
        judgement = f"The model is {'more' if lead > 0 else 'less'} confident than it should be."
    of_what = "" if evaluation.truth.exclusive else " of its likeliest label"
    return (
        f"{judgement} On average it is {confidence:.1%} sure{of_what} and {right:.1%} right, and the "
        f"curve below typically misses the diagonal by {100 * error:.1f} points."
    )


def learning_words(curve: LearningCurve) -> str:
    judgement = {
        "rising": "More labelled rows would likely help.",
        "flat": "More labelled rows of the same kind would likely help little.",
        "unclear": f"There are too few {curve.scored_on} rows to tell whether more labelled rows would help.",
    }[curve.outlook]
    return (
        f"{judgement} Going from {curve.sizes[-2]:,} to {curve.sizes[-1]:,} training rows took "
        f"{curve.scored_on} {SCORE_NAMES[curve.metric]} from {curve.scores[-2]:.1%} to {curve.scores[-1]:.1%}."
    )
