"""What only the report of a training shows: the runs, and what the model has learnt."""

from typing import Any

import pandas as pd

from textlogit.evaluation.evaluate import Evaluation
from textlogit.report.inline import Gallery
from textlogit.report.plots import grid_figures
from textlogit.training.choice import deciding_score
from textlogit.training.fitting import Fit
from textlogit.training.metrics import main_score
from textlogit.training.records import Record, curve_records, grid_records

_MOST_RUNS = 2_000
_FEW_CLASSES = 12  # Up to here, each class gets a longer list of words.
_NAMES = ["features", "optimizer", "loss"]
_NUMBERS = ["batch_size", "l2", "encoder_weight", "lead_column", "cross_weight", "samples"]


def study_values(fit: Fit, evaluation: Evaluation | None, gallery: Gallery) -> dict[str, Any]:
    score, has_few = main_score(fit.dataset.targets.exclusive), len(fit.model.classes_) <= _FEW_CLASSES
    records, baseline = grid_records(fit.results, score), evaluation.baseline if evaluation else None
    grid, curves = _frame(records), _frame(curve_records(fit.results, score))
    figures = grid_figures(grid, curves, fit.winner, baseline, for_browser=True)
    if grid.features.nunique() == 1:
        del figures["overview"]  # It would compare one kind with nothing.
    runs = _ranked(fit, records)[:_MOST_RUNS]
    class_rows = fit.dataset.targets.rows_per_class().tolist()
    words = fit.model.strongest_words(15 if has_few else 6)
    strongest = zip(words, class_rows, words.values(), strict=False)  # The model lacks the classes of test rows alone.
    return {
        "winner": fit.results[fit.winner],
        "comparisons": [gallery.add(name, figure) for name, figure in figures.items()],
        "runs": runs,
        "run_names": _varying(_NAMES, runs),
        "run_numbers": ["learning_rate", *_varying(_NUMBERS, runs)],
        "run_scores": {part: key for part in ("validation", "test") if grid[key := f"{part}_{score}"].notna().any()},
        "score": score,
        "class_rows": class_rows,
        "has_few_classes": has_few,
        "strongest": sorted(strongest, key=lambda entry: -entry[1]),
    }


def _frame(records: list[dict[str, Any]]) -> pd.DataFrame:
    """Return the records with NaN for a missing score."""
    frame = pd.DataFrame(records)
    return frame.astype({name: float for name in frame if name.startswith(("train_", "validation_", "test_", "log_"))})


def _ranked(fit: Fit, records: list[Record]) -> list[Record]:
    """Return the winner, and then the others by a score that is never the test score."""
    scores = [deciding_score(result, fit.params.model.metric) for result in fit.results]
    return sorted(records, key=lambda run: (run["run"] != fit.winner, -scores[run["run"]]))


def _varying(names: list[str], runs: list[Record]) -> list[str]:
    return [name for name in names if len({run.get(name) for run in runs}) > 1]
