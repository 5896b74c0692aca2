"""What the leading sections show: all that a model and a table tell, with no knowledge of the training."""

from pathlib import Path
from typing import Any

import numpy as np

from textlogit.evaluation.evaluate import Evaluation
from textlogit.evaluation.tally import Tally, class_records
from textlogit.inference.model import Model
from textlogit.report import tradeoffs, verdict
from textlogit.report.diagnostics import calibration_figure
from textlogit.report.inline import Gallery
from textlogit.report.mistakes import confident_errors
from textlogit.report.plots import error_figure
from textlogit.text.dataset import Dataset
from textlogit.training.metrics import SCORE_NAMES, main_score

_SWAPS = 5


def leading_values(model: Model, dataset: Dataset, evaluation: Evaluation | None, gallery: Gallery) -> dict[str, Any]:
    name, exclusive = dataset.examples.origin.name, model.head.outputs.exclusive
    values = {
        "source": Path(name).name or name or "Texts",
        "model": model,
        "several": not exclusive,
        "score_name": SCORE_NAMES[main_score(exclusive)],
        "test": evaluation,
    }
    return values | (_scored(model, dataset, evaluation, gallery) if evaluation else {"class_doubts": []})


def _scored(model: Model, dataset: Dataset, evaluation: Evaluation, gallery: Gallery) -> dict[str, Any]:
    tally = Tally.of(evaluation)
    as_given = Tally.of(evaluation.of_given_labels())  # Where the model stands on the two curves
    figures = {
        "coverage": tradeoffs.coverage_figure(evaluation, as_given),
        "recall": tradeoffs.recall_figure(evaluation, as_given),
        "errors": error_figure(tally, for_browser=True),
        "calibration": calibration_figure(evaluation),
    }
    return {
        "tiles": verdict.tiles(evaluation),
        "class_doubts": list(verdict.class_doubts(evaluation)),
        "per_class": _worst_first(class_records(evaluation, tally), tally.exclusive),
        "coverage": tradeoffs.coverage_table(evaluation),
        "tally": tally,
        "swaps": tally.commonest_swaps(_SWAPS).tolist(),
        "mistakes": confident_errors(model, dataset, evaluation),
        "calibration": verdict.calibration_words(evaluation),
        "figures": {name: figure and gallery.add(name, figure) for name, figure in figures.items()},
    }


def _worst_first(classes: list[dict[str, Any]], exclusive: bool) -> list[dict[str, Any]]:
    """Sort by F1. Among tags, so many rare ones have an F1 of 0 that the number of errors says more."""
    numbered = [row | {"number": number} for number, row in enumerate(classes)]
    by_errors = sorted(numbered, key=lambda row: -row["missing"] - row["extra"])
    return sorted(by_errors, key=lambda row: np.inf if row["f1"] is None else row["f1"]) if exclusive else by_errors
