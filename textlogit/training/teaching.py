"""Whether a student replaces the plain model, and the record of that."""

from dataclasses import dataclass

from textlogit.training.heads import HeldOut, rough_head
from textlogit.training.metrics import METRICS, Measure, average_precision, rarer_class, standard_error


@dataclass(frozen=True)
class Teaching:
    teacher: str | None  # None where the model's own answers were the labels
    is_used: bool
    unlabelled: int = 0  # Rows that the student learnt from
    made_up: int = 0
    teacher_share: float = 0.0
    # By `model.metric`, on held-out rows that are no test rows. None if there are none.
    score_with: float | None = None
    score_without: float | None = None
    scored_rows: int = 0
    diverged: bool = False


def compare(student: HeldOut, plain: HeldOut, metric: str, has_teacher: bool) -> tuple[bool, float, float]:
    """Tell whether to keep the student, and return both scores.

    A teacher nearly always helps, and was asked for, so it loses only by more than a standard error.
    """
    ours, theirs = (_measure(own, metric) for own in (student, plain))
    slack = standard_error(ours.influence - theirs.influence, student.units) if has_teacher else 0.0
    return ours.value >= theirs.value - slack, ours.value, theirs.value


def _measure(held_out: HeldOut, metric: str) -> Measure:
    scores, truth, _ = held_out
    if metric == "average_precision":
        rare = rarer_class(truth.rows_per_class())
        return average_precision(truth.y == rare, scores @ truth.outputs.towards(rare))
    return METRICS[metric](truth, rough_head(scores, truth)[0].decide(scores))
