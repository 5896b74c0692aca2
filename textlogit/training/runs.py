"""One run's settings, and what became of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.arithmetic import ceil_div
from textlogit.data.targets import Targets
from textlogit.features.featurizer import Span
from textlogit.features.streamed import AnyMatrix

# Of a text column's own block and of a category's, beside 1 for the block that all texts share
COLUMN_WEIGHT, CATEGORY_WEIGHT = 0.4, 0.4
LED_WEIGHT = 0.15  # Of all other blocks of text, beside 1 for a column that leads


@dataclass(frozen=True)
class Run:
    optimizer: str
    loss: str
    batch_size: int
    samples: int
    learning_rate: float
    l2: float = 0.0
    encoder_weight: float = 0.0
    naive_bayes: float = 0.0
    lead_column: int = 0  # A text column, counted from 1, that outweighs the others. 0 is none.
    cross_weight: float = 0.0  # Of the words under each category's value
    epochs: int = 0  # What `samples` came from, or 0 where `train.samples` gave it

    @property
    def updates(self) -> int:
        return ceil_div(self.samples, self.batch_size)

    def block_factors(self, spans: Sequence[Span]) -> list[float]:
        """Return each block's factor. Together they keep a row as long as it is with one block, so the rates suit."""
        weights = np.array([self._block_weight(span) for span in spans])
        return (weights / np.linalg.norm(weights)).tolist()

    def view_of(self, matrix: AnyMatrix, spans: Sequence[Span]) -> AnyMatrix:
        """Return the matrix with each block, and the sentence vectors, at this run's weight."""
        if len(spans) > 1:
            widths = [span.stop - span.start for span in spans]
            matrix = matrix.with_sparse_times(np.repeat(np.array(self.block_factors(spans), np.float32), widths))
        return matrix.with_dense_times(self.encoder_weight)

    def _block_weight(self, span: Span) -> float:
        if span.role in ("category", "cross"):
            return CATEGORY_WEIGHT if span.role == "category" else self.cross_weight
        if self.lead_column:
            return 1.0 if (span.role, span.column + 1) == ("column", self.lead_column) else LED_WEIGHT
        return 1.0 if span.role == "texts" else COLUMN_WEIGHT


class Scores(NamedTuple):
    main: float  # The accuracy or, with several labels a row, micro F1
    macro_f1: float
    average_precision: float | None = None  # Only for two classes

    def by(self, metric: str) -> float:
        return {"macro_f1": self.macro_f1, "average_precision": self.average_precision or 0.0}.get(metric, self.main)


@dataclass(frozen=True)
class Point:
    """A checkpoint of a run's curve. The scores are main ones, as in `Scores`."""

    updates: int
    train_loss: float
    train_score: float
    validation_score: float | None


@dataclass
class Result:
    """A score is None if the run diverged, or if there are no such rows."""

    features: str  # The kind's name
    feature_count: int
    run: Run
    is_default: bool = False  # Whether it has the settings that win unless another run is clearly better
    diverged: bool = False
    train_loss: float | None = None
    train: Scores | None = None
    validation: Scores | None = None
    test: Scores | None = None
    log_loss: float | None = None  # Calibrated, on the validation rows or else the training rows
    curve: list[Point] = field(default_factory=list)
    validation_predictions: Targets | None = None
    validation_outputs: ndarray | None = (
        None  # The raw scores, if `keep_outputs` asks for them or there is only one a row
    )
