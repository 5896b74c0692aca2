"""Which figures a grid gets, and saving them as PNG files or as SVG for a page."""

import io
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from textlogit.evaluation.tally import Tally
from textlogit.files import replacing
from textlogit.report import comparisons
from textlogit.report.confusion import confusion_matrix
from textlogit.report.label_errors import label_errors
from textlogit.report.style import display_names, house_style, sentence_case


def grid_figures(
    grid: pd.DataFrame, curves: pd.DataFrame, best_run: int, baseline: float | None = None, for_browser: bool = False
) -> dict[str, Figure]:
    """Return the figures by name, in reading order. `figure.get_label()` is a figure's title.

    grid, curves: the rows of metrics/grid.csv and metrics/curves.csv.
    baseline: the score of the commonest label, drawn as a line.
    for_browser: keep the characters that no installed font has, for `to_svg`.
    """
    with house_style(for_browser):
        kinds = list(grid.features.unique())
        names = dict(zip(kinds, display_names([str(kind) for kind in kinds], for_browser), strict=True))
        runs = comparisons.Runs(grid.assign(features=grid.features.map(names)), best_run, baseline)
        named = {"overview": comparisons.overview(runs), **dict(_learning_rate_figures(runs))}
        if len(curves):
            named["curves"] = comparisons.training_curves(runs, curves)
        if grid.loss.nunique() > 1:
            named["loss"] = comparisons.loss_effect(runs)
        if grid.batch_size[grid.optimizer == "minibatch"].nunique() > 1:
            named["batch_size"] = comparisons.batch_size_effect(runs)
        if grid.feature_count.nunique() > 1:
            named["feature_count"] = comparisons.feature_count_effect(runs)
    return named


def error_figure(tally: Tally, for_browser: bool = False) -> Figure:
    with house_style(for_browser):
        return (confusion_matrix if tally.exclusive else label_errors)(tally, for_browser)


def draw_all(
    grid: pd.DataFrame,
    curves: pd.DataFrame,
    best_run: int,
    tally: Tally | None,
    folder: str | Path,
    baseline: float | None = None,
) -> list[Path]:
    """Write each figure to `folder` as NAME.png, and return the paths. Equal input gives equal bytes."""
    named, paths = grid_figures(grid, curves, best_run, baseline), []
    if tally:
        named["confusion" if tally.exclusive else "label_errors"] = error_figure(tally)
    for name, figure in named.items():
        paths.append(Path(folder, f"{name}.png"))
        with house_style(), replacing(paths[-1]) as partial:
            figure.savefig(partial, dpi=110, metadata={"Software": None}, pil_kwargs={"compress_level": 3})
    return paths


def to_svg(figure: Figure) -> str:
    """Return an <svg> element to put in a page. Its text is escaped text, which the browser's fonts draw."""
    document = io.StringIO()
    with house_style(for_browser=True):
        figure.savefig(document, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    _, tag, rest = document.getvalue().partition("<svg")
    return tag + rest


def _learning_rate_figures(runs: comparisons.Runs) -> Iterator[tuple[str, Figure]]:
    """Yield a figure of all kinds for each budget; for the phrase tutorial's kinds, its two pairs for each budget."""
    if runs.grid.learning_rate.nunique() == runs.grid.optimizer.nunique() == 1:
        return
    kinds = list(runs.grid.features.unique())
    layouts = {"": kinds}
    if set(kinds) == {"set_of_words", "bag_of_words", "bigrams"}:
        layouts = {f"_{words}": [words, "bigrams"] for words in ["set_of_words", "bag_of_words"]}
    budgets = runs.ranked.groupby("samples", dropna=False)
    for samples, rows in budgets:
        budget, title = "", f"{sentence_case(runs.score_name)} by learning rate"
        if budgets.ngroups > 1:
            budget, title = f"_{samples:.0f}", f"{title}, after {samples:,.0f} rows seen"
        for suffix, shown in layouts.items():
            yield f"learning_rates{suffix}{budget}", comparisons.learning_rates(runs, rows, shown, title)
