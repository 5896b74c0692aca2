"""The two reports: of a training, and of a saved model on a new table."""

from collections.abc import Sequence
from pathlib import Path

from textlogit.audit.results import Audit
from textlogit.evaluation.evaluate import Evaluation
from textlogit.evaluation.learning_curve import learning_curve
from textlogit.evaluation.statements import how_tested, promise_lines
from textlogit.inference.model import Model
from textlogit.parallel.threads import together
from textlogit.report import split_words, verdict
from textlogit.report.diagnostics import learning_figure
from textlogit.report.inline import Gallery
from textlogit.report.leading import leading_values
from textlogit.report.render import write_page
from textlogit.report.study import study_values
from textlogit.text.dataset import Dataset
from textlogit.training.fitting import Fit


def write_report(path: str | Path, fit: Fit, evaluation: Evaluation | None, audit: Audit) -> None:
    """Write the leading sections, the study of the runs and the audit."""
    statements = [*how_tested(fit), *promise_lines(fit.model, evaluation)]
    gallery, split = Gallery(), split_words.of_training(fit)
    # Matplotlib's settings are global, so only one of the two threads draws.
    values, curve = together(
        lambda: leading_values(fit.model, fit.dataset, evaluation, gallery) | study_values(fit, evaluation, gallery),
        lambda: learning_curve(fit),
    )
    if curve:
        values |= {"learning": verdict.learning_words(curve), "curve": gallery.add("learning", learning_figure(curve))}
    words = {"split": split, "findings": [*audit.findings, *split.doubts], "statements": statements}
    write_page(path, gallery, {"learning": None, **values, **words, "fit": fit, "audit": audit})


def write_evaluation_report(
    path: str | Path,
    model: Model,
    dataset: Dataset,
    evaluation: Evaluation | None,
    findings: Sequence[str],
    statements: Sequence[str],
) -> None:
    """Write the leading sections alone, for a table of test rows. `evaluation` is None if it has no labels.

    `findings` are things to distrust, such as a shift. `statements` are plain sentences for the verdict.
    """
    gallery = Gallery()
    words = {"split": split_words.of_new_table(dataset), "findings": findings, "statements": statements}
    write_page(path, gallery, {**leading_values(model, dataset, evaluation, gallery), **words, "fit": None})
