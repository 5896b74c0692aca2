"""The whole audit, and the part of it that needs no further fit."""

import pyarrow as pa
from numpy import ndarray

from textlogit.audit.results import Audit, Conflicts
from textlogit.audit.scores import measure_noise
from textlogit.model.evaluation import Evaluation
from textlogit.model.fitting import Fit


def audit(fit: Fit, evaluation: Evaluation | None, rows: ndarray, others: pa.Table) -> Audit:
    """`rows` holds each dataset row's number in the user's table, and `others` that table's columns with no role."""
    return Audit([], (), None, None, Conflicts(0, 0), (), measure_noise(fit, evaluation))
