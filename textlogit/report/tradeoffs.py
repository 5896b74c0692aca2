"""What a higher threshold buys and costs: precision against the share of rows answered, and against recall."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from numpy import ndarray

from textlogit.evaluation.evaluate import Evaluation, top_label
from textlogit.evaluation.tally import Tally
from textlogit.report.diagnostics import single_panel
from textlogit.report.style import COLOURS, GREY, display_names, house_style

_POINTS = 100
_FEWEST_ANSWERS = 10  # The precision of fewer is noise, and would set the figure's scale.
_MOST_LINES = 6
_LISTED_SHARES = (1, 0.75, 0.5, 0.25)
_LEGEND_LINE = 0.21  # Inches


class Cuts(NamedTuple):
    """For each threshold, how many answers reach it, and how many of those are right."""

    thresholds: ndarray
    given: ndarray
    right: ndarray

    @staticmethod
    def at_shares(shares: ndarray, counted: ndarray, probabilities: ndarray, of_right: ndarray) -> "Cuts":
        """Cut where these shares of `counted` are kept. `of_right` are the right ones among `probabilities`."""
        thresholds = np.unique(np.quantile(counted, 1 - shares, method="inverted_cdf"))
        given, right = (own.size - np.sort(own, None).searchsorted(thresholds) for own in (probabilities, of_right))
        return Cuts(thresholds, given, right)

    @property
    def precision(self) -> ndarray:
        return self.right / self.given

    def steady(self) -> "Cuts":
        """Leave out the cuts with very few answers, except the lowest."""
        is_kept = self.given >= min(_FEWEST_ANSWERS, self.given[0])
        return Cuts(*(own[is_kept] for own in self))


def coverage_cuts(evaluation: Evaluation, shares: ndarray) -> Cuts:
    """Answer only the rows whose likeliest label is likely enough."""
    confidence, is_right = top_label(evaluation.probabilities, evaluation.truth)
    return Cuts.at_shares(shares, confidence, confidence, confidence[is_right]).steady()


def recall_cuts(evaluation: Evaluation, label: int | None = None) -> Cuts:
    """Give one label, or else each label, to the rows where it is likely enough. Some row must have it."""
    probabilities = evaluation.probabilities
    rows, labels = evaluation.truth.rows_of_labels(), evaluation.truth.labels
    is_wanted = labels < probabilities.shape[1] if label is None else labels == label
    of_right = probabilities[rows[is_wanted], labels[is_wanted]]
    of_all = probabilities if label is None else probabilities[:, label]
    return Cuts.at_shares(np.linspace(0, 1, _POINTS + 1), of_right, of_all, of_right).steady()


def coverage_table(evaluation: Evaluation) -> list[tuple[float, float, float]]:
    """Return the share answered, the precision and the threshold at a few cuts."""
    cuts = coverage_cuts(evaluation, np.array(_LISTED_SHARES))
    return list(zip(cuts.given / len(evaluation.truth), cuts.precision, cuts.thresholds, strict=True))


def coverage_figure(evaluation: Evaluation, tally: Tally) -> Figure:
    rows, cuts = len(evaluation.truth), coverage_cuts(evaluation, np.linspace(0, 1, _POINTS + 1))
    with house_style():
        figure, axes = single_panel("Precision by share answered", "The surest rows are answered first.")
        axes.plot(cuts.given / rows, cuts.precision, color=COLOURS[0], marker="." if len(cuts.given) == 1 else "")
        if tally.exclusive and (answers := tally.given.sum()):
            axes.plot(answers / rows, tally.right.sum() / answers, "o", color=COLOURS[0], label="the model as it is")
            axes.legend(loc="lower left")
        low, high = axes.dataLim.intervaly
        axes.set_ylim(max(min(low, high - 0.05) - 0.15 * (high - low), 0) - 0.01, min(high + 0.05, 1.01))
        _name_axes(axes, "share of the test rows answered")
        if not tally.exclusive:
            axes.set_ylabel("precision of the likeliest label")
    return figure


def recall_figure(evaluation: Evaluation, tally: Tally) -> Figure | None:
    """Draw each label, or all together and the commonest few. Return None if no test row has a label of the model."""
    rows = tally.true[: evaluation.probabilities.shape[1]]
    if not (labels := np.argsort(-rows, kind="stable")[: np.count_nonzero(rows)].tolist()):
        return None
    lines: list[int | None] = labels if len(labels) <= _MOST_LINES else [None, *labels[: _MOST_LINES - 2]]
    with house_style(for_browser=True):
        names, room = display_names(tally.classes, for_browser=True), _LEGEND_LINE * len(lines) + 0.1
        figure, axes = single_panel("Precision by recall", "Each dot is the model as it is.", room_below=room)
        handles = []
        for label, colour in zip(lines, COLOURS if lines is labels else [GREY, *COLOURS], strict=False):
            own = slice(None) if label is None else label
            right, given, true = tally.right[own].sum(), tally.given[own].sum(), tally.true[own].sum()
            cuts, width = recall_cuts(evaluation, label), 2.6 if label is None else 1.4
            handles += axes.plot(cuts.right / true, cuts.precision, color=colour, linewidth=width)
            if given:
                axes.plot(right / true, right / given, "o", color=colour, markeredgecolor="white", zorder=3)
        axes.set_ylim(-0.02, 1.02)
        _name_axes(axes, "recall")
        together = f"all {len(tally.classes):,} {'classes' if tally.exclusive else 'labels'} together"
        legend = [together if label is None else names[label] for label in lines]
        corner = {"bbox_to_anchor": (0.75, room), "bbox_transform": figure.dpi_scale_trans}
        figure.legend(handles, legend, loc="upper left", borderaxespad=0, labelspacing=0.4, **corner)
    return figure


def _name_axes(axes: Axes, xlabel: str) -> None:
    axes.set(xlim=(0, 1.03), xlabel=xlabel, ylabel="precision")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
