"""The report: one HTML file that needs nothing else."""

import base64
import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from textlogit import __version__
from textlogit.audit.results import Audit
from textlogit.evaluation.evaluate import Evaluation
from textlogit.evaluation.learning_curve import learning_curve
from textlogit.files import write_text
from textlogit.messages import counted
from textlogit.parallel.threads import together
from textlogit.report import verdict
from textlogit.report.diagnostics import calibration_figure, learning_figure
from textlogit.report.inline import Gallery
from textlogit.report.plots import figures
from textlogit.report.shading import confident_errors
from textlogit.training.choice import deciding_score
from textlogit.training.fitting import Fit
from textlogit.training.metrics import confusion_matrix
from textlogit.training.records import curve_records, grid_records

_MOST_RUNS = 2_000
_CONFUSIONS = 5
_FEW_CLASSES = 12  # Up to here, each class gets a longer list of words.
_INVISIBLE = dict.fromkeys(
    [*range(9), 11, *range(14, 32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A)], "\ufffd"
)


def write_report(path: str | Path, fit: Fit, evaluation: Evaluation | None, audit: Audit) -> None:
    dataset, winner, gallery = fit.dataset, fit.results[fit.winner], Gallery()
    classes = [str(label) for label in dataset.targets.classes]
    confusion = confusion_matrix(evaluation.truth, evaluation.predicted) if evaluation else None

    def draw() -> dict[str, Markup]:
        grid, curves = _frame(grid_records(fit.results, "accuracy")), _frame(curve_records(fit.results, "accuracy"))
        baseline = evaluation.baseline if evaluation else None
        named = figures(grid, curves, fit.winner, classes, confusion, baseline, for_browser=True)
        if grid.features.nunique() == 1:
            del named["overview"]  # It would compare one kind with nothing.
        if evaluation:
            named["calibration"] = calibration_figure(evaluation)
        return {name: gallery.add(name, figure) for name, figure in named.items()}

    drawn, curve = together(draw, lambda: learning_curve(fit))
    if curve:
        drawn["learning"] = gallery.add("learning", learning_figure(curve))
    style, script = _asset("page.css") + gallery.css, _asset("page.js")
    page = _environment().get_template("page.html")
    html = page.render(
        policy=f"default-src 'none'; img-src data:; style-src {_digest(style)}; script-src {_digest(script)}; "
        "base-uri 'none'; form-action 'none'",
        style=Markup(style),
        script=Markup(script),
        version=__version__,
        source=Path(dataset.examples.origin.name).name or dataset.examples.origin.name,
        fit=fit,
        winner=winner,
        parts=np.bincount(dataset.split, minlength=3).tolist(),
        classes=classes,
        rows=dataset.examples.rows,
        test=evaluation,
        audit=audit,
        doubts=[*audit.findings, *verdict.doubts(fit, evaluation)],
        figures=drawn,
        runs=_ranked_runs(fit),
        is_default=winner.is_default,
        per_class=_per_class(fit, evaluation),
        confusions=[] if confusion is None else verdict.commonest_confusions(confusion, _CONFUSIONS),
        calibration=evaluation and verdict.calibration_words(fit, evaluation),
        learning=curve and verdict.learning_words(curve),
        strongest=fit.model.strongest_words(15 if len(classes) <= _FEW_CLASSES else 6),
        mistakes=confident_errors(fit, evaluation) if evaluation else [],
    )
    # A file name that is not valid Unicode holds surrogates, which UTF-8 cannot write.
    write_text(path, html.translate(_INVISIBLE).encode(errors="replace").decode())


def _frame(records: list[dict[str, Any]]) -> pd.DataFrame:
    """Return the records with NaN for a missing score."""
    frame = pd.DataFrame(records)
    return frame.astype({name: float for name in frame if name.startswith(("train_", "validation_", "test_", "log_"))})


def _ranked_runs(fit: Fit) -> list[dict[str, Any]]:
    """Return the winner, and then the best of the others by a score that is never the test score."""
    scores = [deciding_score(result, fit.params.model.metric) for result in fit.results]
    runs = sorted(
        grid_records(fit.results, "accuracy"), key=lambda run: (run["run"] != fit.winner, -scores[run["run"]])
    )
    return runs[:_MOST_RUNS]


def _per_class(fit: Fit, evaluation: Evaluation | None) -> list[dict[str, Any]]:
    """Return each class's rows and test scores, the weakest class first."""
    classes = fit.dataset.targets.classes
    scores = evaluation.per_class() if evaluation else [{"label": label, "f1": None} for label in classes]
    totals = np.bincount(fit.dataset.targets.y, minlength=len(classes)).tolist()
    rows = [row | {"total": total} for row, total in zip(scores, totals, strict=True)]
    return sorted(rows, key=lambda row: np.inf if row["f1"] is None else row["f1"])


def _varying(names: list[str], runs: list[dict[str, Any]]) -> list[str]:
    return [name for name in names if len({run[name] for run in runs}) > 1]


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("textlogit.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent="{:.1%}".format, whole="{:,}".format, counted=counted, varying=_varying)
    return environment


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _digest(content: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}'"
