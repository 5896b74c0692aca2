"""`--keep 'LABEL>=P'`: which rows `predict` writes."""

import math
import operator
import re
from dataclasses import dataclass

from numpy import ndarray

from textlogit.errors import InputError
from textlogit.messages import listed, shown

_COMPARISONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
_CONDITION = re.compile(r"(?P<label>.+)(?P<comparison>[<>]=?)(?P<probability>[^<>]*)", re.DOTALL)


@dataclass(frozen=True, order=True)
class Condition:
    label: int
    comparison: str
    probability: float

    @staticmethod
    def parse(text: str, classes: ndarray) -> "Condition":
        """The last comparison sign counts, so a label may hold one."""
        parts = _CONDITION.fullmatch(text)
        if not parts or not 0 <= (probability := _number(parts["probability"])) <= 1:
            raise InputError(
                f"--keep {shown(text)} is not a label, one of >=, >, <= and <, and a probability from 0 to 1; "
                f"write it in quotes, as in --keep {shown(f'{classes[-1]}>=0.9')}"
            )
        labels = list(map(str, classes))
        label = parts["label"] if parts["label"] in labels else parts["label"].strip()
        if label not in labels:
            raise InputError(f"the model has no label {shown(label)} (it has {listed(labels)}); correct --keep")
        return Condition(labels.index(label), parts["comparison"], probability)

    def holds(self, probabilities: ndarray) -> ndarray:
        """Take each row's probability of this condition's label."""
        return _COMPARISONS[self.comparison](probabilities, self.probability)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
