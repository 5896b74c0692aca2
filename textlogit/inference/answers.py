"""The columns that `predict` adds to a table."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy import ndarray

from textlogit.arrays.arrow import TEXT, from_numpy, strings
from textlogit.data.inputs import Inputs
from textlogit.data.targets import Targets
from textlogit.inference.head import likeliest
from textlogit.inference.keep import Condition
from textlogit.inference.model import Model

_DIGITS = 8  # The weights have no more.
_SEPARATORS = "|;,/ "


@dataclass(frozen=True)
class Answers:
    """With several labels a row, or with `top`, the prediction and the confidence are lists, the likeliest first."""

    model: Model
    output_column: str | None = None  # The prediction's name, which then also begins those of the other columns
    probabilities: bool = False  # Whether each class gets a column
    top: int | None = None  # Give so many labels, whatever their probabilities.
    as_lists: bool = True  # Whether the output's format has lists. If not, their items are joined in one cell.
    keep: tuple[Condition, ...] = ()  # A row is written if all of these hold.

    @cached_property
    def names(self) -> list[str]:
        others = ["confidence", *(f"probability_{label}" for label in self.model.classes_ if self.probabilities)]
        if self.output_column in (None, "prediction"):
            return ["prediction", *others]
        return [str(self.output_column), *(f"{self.output_column}_{name}" for name in others)]

    @cached_property
    def separator(self) -> str:
        """The model's label separator, or else the first usual one that stands in no label."""
        labels = "".join(map(str, self.model.classes_))
        return self.model.label_separator or next((mark for mark in _SEPARATORS if mark not in labels), "\n")

    @cached_property
    def _labels(self) -> pa.Array:
        return strings(map(str, self.model.classes_))

    def columns(self, inputs: Inputs) -> tuple[list[pa.Array], ndarray]:
        """Return the new columns for all rows, and whether each row is kept."""
        head, scores = self.model.head, self.model.scorer.scores(inputs)
        chances, given = head.probabilities(scores), head.answer(scores)
        decided = head.decide(scores) if head.may_abstain and head.outputs.exclusive else given  # For the confidence
        chosen = _likeliest_first(decided, chances) if self.top is None else likeliest(head.classes, chances, self.top)
        labels = self._labels.take(from_numpy(chosen.labels))
        answers = [labels, _rounded(chances[chosen.rows_of_labels(), chosen.labels])]
        if not chosen.exclusive:
            answers = [self._by_row(items, chosen.offsets) for items in answers]
        if head.may_abstain and self.top is None:
            is_answered, nothing = from_numpy(given.labels_per_row() > 0), pa.nulls(len(scores), answers[0].type)
            answers[0] = pc.if_else(is_answered, answers[0], nothing)
        is_kept = np.ones(len(scores), bool)
        for condition in self.keep:  # By the probability as it is written, so that the output bears the condition out.
            is_kept &= condition.holds(chances[:, condition.label].round(_DIGITS))
        return [*answers, *map(_rounded, chances.T if self.probabilities else [])], is_kept

    def _by_row(self, items: pa.Array, offsets: ndarray) -> pa.Array:
        if self.as_lists:
            return pa.ListArray.from_arrays(from_numpy(offsets.astype(np.int32)), items)
        lists = pa.LargeListArray.from_arrays(from_numpy(offsets), items.cast(TEXT))
        return pc.binary_join(lists, strings([self.separator])[0])


def _likeliest_first(chosen: Targets, chances: ndarray) -> Targets:
    if chosen.exclusive:
        return chosen
    rows = chosen.rows_of_labels()
    return replace(chosen, labels=chosen.labels[np.lexsort((-chances[rows, chosen.labels], rows))])


def _rounded(probabilities: ndarray) -> pa.Array:
    return from_numpy(probabilities.round(_DIGITS))
