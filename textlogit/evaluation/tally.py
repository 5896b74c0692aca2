"""Which labels a model gave rightly, missed, added, and gave in place of which."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray

from textlogit.arrays.ragged import lengths_of, offsets_of, take_rows
from textlogit.data.targets import Targets
from textlogit.evaluation.evaluate import Evaluation


@dataclass(frozen=True)
class Tally:
    """`right`, `missing` and `extra` count test rows for each class."""

    classes: list[str]
    exclusive: bool
    right: ndarray
    missing: ndarray  # The row has the label, and the model did not give it.
    extra: ndarray  # The model gave the label, and the row does not have it.
    swaps: ndarray  # A line for each pair of a missing and an extra label that share rows: missing, extra, rows

    @staticmethod
    def of(evaluation: Evaluation) -> "Tally":
        truth, count = evaluation.truth, len(evaluation.truth.classes)
        missing, extra = wrong_labels(evaluation)
        beside, offsets = take_rows(extra.labels, extra.offsets, missing.rows_of_labels())
        pairs = np.repeat(missing.labels.astype(np.int64), lengths_of(offsets)) * count + beside
        pairs, rows = np.unique(pairs, return_counts=True)
        return Tally(
            [str(label) for label in truth.classes],
            truth.exclusive,
            truth.rows_per_class() - missing.rows_per_class(),
            missing.rows_per_class(),
            extra.rows_per_class(),
            np.column_stack([*np.divmod(pairs, count), rows]),
        )

    @staticmethod
    def from_json(values: dict[str, Any]) -> "Tally | None":
        """Read what `classes_json` wrote."""
        if not (classes := values["classes"]):
            return None
        rows, missing, extra = (np.array([own[name] for own in classes]) for name in ("rows", "missing", "extra"))
        cells = np.array([[cell["true"], cell["predicted"], cell["rows"]] for cell in values["confusion"]], np.int64)
        cells = cells.reshape(-1, 3)
        names, swaps = [str(own["label"]) for own in classes], cells[cells[:, 0] != cells[:, 1]]
        return Tally(names, not values["several_labels"], rows - missing, missing, extra, swaps)

    @property
    def true(self) -> ndarray:
        return self.right + self.missing

    @property
    def given(self) -> ndarray:
        return self.right + self.extra

    def matrix(self) -> ndarray:
        """Return true × predicted counts: the right labels on the diagonal, and the swaps around it."""
        counts = np.diag(self.right.astype(np.int32))
        counts[self.swaps[:, 0], self.swaps[:, 1]] = self.swaps[:, 2]
        return counts

    def commonest_swaps(self, most: int) -> ndarray:
        return self.swaps[np.argsort(-self.swaps[:, 2], kind="stable")[:most]]


def wrong_labels(evaluation: Evaluation) -> tuple[Targets, Targets]:
    """Return each test row's missing labels and its extra ones. A row with no answer has only missing ones."""
    truth, predicted = evaluation.truth, evaluation.predicted

    def only_in(ours: Targets, theirs: Targets) -> Targets:
        is_alone = ~ours.found_in(theirs)
        return Targets(truth.classes, ours.labels[is_alone], offsets_of(ours.sum_by_row(is_alone).astype(np.int64)))

    return only_in(truth, predicted), only_in(predicted, truth)


def class_records(evaluation: Evaluation, tally: Tally) -> list[dict[str, Any]]:
    """Return each class's scores, with the rows in which it is missing and extra."""
    counts = zip(evaluation.per_class(), tally.missing.tolist(), tally.extra.tolist(), strict=True)
    return [scores | {"missing": missing, "extra": extra} for scores, missing, extra in counts]


def classes_json(evaluation: Evaluation | None) -> dict[str, Any]:
    """Return the content of metrics/classes.json."""
    if evaluation is None:
        return {"classes": [], "confusion": []}
    tally = Tally.of(evaluation)
    diagonal = [[at, at, rows] for at, rows in enumerate(tally.right.tolist()) if rows]
    cells = sorted(diagonal + tally.swaps.tolist())
    return {
        "several_labels": not tally.exclusive,
        "classes": class_records(evaluation, tally),
        "confusion": [{"true": true, "predicted": given, "rows": rows} for true, given, rows in cells],
    }
