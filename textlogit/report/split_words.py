"""Every sentence of the report about how the rows were divided, and which of them the model has seen."""

from dataclasses import dataclass, field

import numpy as np

from textlogit.messages import counted
from textlogit.text.dataset import Dataset
from textlogit.training.fitting import Fit
from textlogit.training.metrics import SCORE_NAMES, main_score


@dataclass(frozen=True)
class SplitWords:
    rows: str  # Ends the line under the title
    unscored: str  # The verdict, if there is no evaluation
    doubts: list[str] = field(default_factory=list)
    choice: str = ""  # On the rows that chose the settings
    calibration: str = ""


def of_training(fit: Fit) -> SplitWords:
    train, validation, test = np.bincount(fit.dataset.split, minlength=3).tolist()
    rows = counted(len(fit.dataset), "labelled row" if fit.teaching else "row")
    untaught = " The runs that are compared here learnt from the labelled rows alone." if fit.is_taught else ""
    if fit.is_cross_validated:
        return SplitWords(
            rows=f"from {rows}, each a test row once in a cross-validation",
            unscored="",
            choice=(
                f"The plots and the table of runs show one split, into {train:,} train, {validation:,} validation and "
                f"{test:,} test rows, so a test score there can differ from the one above.{untaught}"
            ),
        )
    settings, doubts, choice = fit.params.model, [], "Test rows had no part in the choice."
    if not test:
        doubts.append("No rows were kept for testing, so nothing here is an unbiased score. Mark some rows as test.")
    if not validation:
        doubts.append("There are no validation rows, so the settings were not chosen on unseen texts.")
    if test and validation and (settings.refit or settings.mix_classes):
        change = "trained again with the validation rows" if settings.refit else "adjusted on the validation rows"
        choice += (
            f" The plots and the table of runs show the chosen run before it was {change}, so its test score there "
            "can differ from the one above."
        )
    return SplitWords(
        rows=f"from {rows}: {train:,} train, {validation:,} validation and {test:,} test",
        unscored=_without_test_rows(fit, validation),
        doubts=doubts,
        choice=choice + untaught,
        calibration="" if settings.calibrate and validation else "It was not calibrated.",
    )


def of_new_table(dataset: Dataset) -> SplitWords:
    return SplitWords(
        rows=f"applied to this table's {counted(len(dataset), 'row')}",
        unscored="There is no score, because the table has no labels.",
    )


def _without_test_rows(fit: Fit, validation_rows: int) -> str:
    if (scores := fit.results[fit.winner].validation) is None:
        return "There is no test score: every row was used for training, so nothing tells how it does on new texts."
    name = SCORE_NAMES[main_score(fit.dataset.targets.exclusive)]
    whose = "From the labelled rows alone, the model's" if fit.is_taught else "The model's"
    return (
        f"There is no test score. {whose} {name} is {scores.main:.1%} on "
        f"{counted(validation_rows, 'validation row')}, which also chose it and so may flatter it."
    )
