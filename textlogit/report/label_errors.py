"""What stands for the confusion matrix with several labels a row: the labels that are most often missing or extra."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from textlogit.evaluation.tally import Tally
from textlogit.report.style import COLOURS, EDGE, add_panel, canvas, display_names, numbering_note, widest

LISTED_LABELS = 20


def label_errors(tally: Tally, for_browser: bool) -> Figure:
    worst = np.argsort(-(tally.missing + tally.extra), kind="stable")[:LISTED_LABELS]
    names = np.array(display_names(tally.classes, for_browser), object)[worst].tolist()
    subtitle = f"All {len(worst)} labels, the most errors first."
    if len(worst) < len(tally.classes):
        subtitle = f"The {len(worst)} of {len(tally.classes):,} labels with the most errors."
    subtitle += numbering_note(tally.classes, for_browser)
    left, width, height = widest(names) + 0.3, 3.0, 0.22 * len(worst)
    figure = canvas("Missing and extra labels", subtitle, left + width + 2 * EDGE, height + 0.9)
    axes = add_panel(figure, left, 0.55, width, height)
    start = np.zeros(len(worst), np.int64)
    for name, colour in {"missing": COLOURS[0], "extra": COLOURS[1], "right": "#cfd4da"}.items():
        rows = getattr(tally, name)[worst]
        axes.barh(range(len(worst)), rows, left=start, color=colour, label=name)
        start = start + rows
    axes.set_yticks(range(len(worst)), names)
    axes.set(xlim=(0, max(start.max(), 1) * 1.03), ylim=(len(worst) - 0.4, -0.6), xlabel="test rows")
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], integer=True))
    axes.grid(axis="x")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0, handlelength=1, columnspacing=1.2)
    return figure
