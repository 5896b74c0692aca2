"""Two models on the same rows."""

from dataclasses import dataclass

from numpy import ndarray

from textlogit.evaluation.evaluate import Evaluation
from textlogit.training.metrics import SCORE_NAMES, Z_95, micro_f1, standard_error


@dataclass(frozen=True)
class Comparison:
    """The first model's main score less the second's, with a paired 95% interval."""

    metric: str
    difference: float
    low: float
    high: float
    other: float  # The second model's score

    def verdict(self, first: str, second: str) -> str:
        if self.low > 0 or self.high < 0:
            judgement = f"{first} is {'better' if self.low > 0 else 'worse'} than {second}"
        else:
            judgement = f"These rows cannot tell {first} from {second}"
        return (
            f"{judgement}: {SCORE_NAMES[self.metric]} {self.other + self.difference:.1%} against {self.other:.1%}, a "
            f"difference of {100 * self.difference:+.1f} points (95% interval {100 * self.low:+.1f} to "
            f"{100 * self.high:+.1f})."
        )


def compare(first: Evaluation, second: Evaluation, units: ndarray) -> Comparison:
    """Only the rows on which the models differ tell them apart, so this is far surer than two separate intervals."""
    ours, theirs = (micro_f1(own.truth, own.predicted) for own in (first, second))
    difference, influence = ours.value - theirs.value, ours.influence - theirs.influence
    # As if one more row had gone each way. Without that, a few differing rows on one side would look like proof.
    error = (standard_error(influence, units) ** 2 + 2 * float(influence.any()) / (units.max() + 1) ** 2) ** 0.5
    return Comparison(first.main, difference, difference - Z_95 * error, difference + Z_95 * error, theirs.value)
