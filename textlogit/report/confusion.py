"""The confusion matrix: labelled cell by cell for a few classes, and beside its commonest errors for many."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from textlogit.evaluation.tally import Tally
from textlogit.report.style import COLOURS, EDGE, add_panel, canvas, display_names, numbering_note, widest

MAX_LABELLED_CLASSES = 20
LISTED_ERRORS = 20


def confusion_matrix(tally: Tally, for_browser: bool) -> Figure:
    names, counts = display_names(tally.classes, for_browser), tally.matrix()
    rows = "test rows" if tally.given.sum() == tally.true.sum() else "answers"  # Fewer, if the model abstains
    subtitle = f"{np.trace(counts):,} of {counts.sum():,} {rows} are right.{numbering_note(tally.classes, for_browser)}"
    if len(names) <= MAX_LABELLED_CLASSES:
        return _labelled(names, counts, subtitle)
    return _summarized(names, counts, tally.commonest_swaps(LISTED_ERRORS), subtitle)


def _labelled(names: list[str], counts: NDArray[np.integer], subtitle: str) -> Figure:
    side = max(3.0, len(names) * max(0.36, widest([f"{counts.max():,}"]) + 0.1))
    label_width = widest(names)
    upright = label_width < side / len(names) - 0.1
    left, bottom = label_width + 0.6, 0.65 if upright else 0.75 * label_width + 0.7
    figure = canvas("Confusion matrix", subtitle, left + side + 1.1, bottom + side + 0.1)
    axes = add_panel(figure, left, bottom, side, side)
    shares = _shade(axes, add_panel(figure, left + side + 0.15, bottom, 0.12, side), counts)
    axes.set_yticks(range(len(names)), names)
    axes.set_xticks(range(len(names)), names)
    if not upright:
        for label in axes.get_xticklabels():
            label.set(rotation=45, horizontalalignment="right", rotation_mode="anchor")
    for true, predicted in np.argwhere(counts):
        colour = "white" if shares[true, predicted] > 0.6 else "black"
        axes.text(predicted, true, f"{counts[true, predicted]:,}", color=colour, ha="center", va="center")
    return figure


def _summarized(names: list[str], counts: NDArray[np.integer], swaps: NDArray[np.integer], subtitle: str) -> Figure:
    pairs = [f"{names[true]} → {names[predicted]}" for true, predicted, _ in swaps]
    side, bars_left = 4.6, 6.7 + widest(["", *pairs])
    figure = canvas("Confusion matrix", subtitle, bars_left + 2 + EDGE if pairs else 6.5, side + 0.9)
    axes = add_panel(figure, 0.8, 0.6, side, side)
    _shade(axes, add_panel(figure, 0.95 + side, 0.6, 0.12, side), counts)
    axes.set(xticks=[], yticks=[], title=f"All {len(names):,} classes")
    if pairs:
        bars = add_panel(figure, bars_left, 0.6, 2, side)
        bars.bar_label(bars.barh(range(len(pairs)), swaps[:, 2], color=COLOURS[0]), padding=3)
        bars.set_yticks(range(len(pairs)), pairs)
        bars.set(ylim=(LISTED_ERRORS - 0.5, -0.5), xmargin=0.25, xlabel="test rows")
        bars.set_title("Commonest errors: true → predicted", loc="right")
        bars.xaxis.set_major_locator(MaxNLocator(3, integer=True))
    return figure


def _shade(axes: Axes, key: Axes, counts: NDArray[np.integer]) -> NDArray[np.float32]:
    """Shade each cell by its share of its row, so that rare classes show as clearly as common ones."""
    shares = np.divide(counts, np.maximum(counts.sum(axis=1, keepdims=True), 1), dtype=np.float32)
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none", interpolation_stage="data")
    axes.set(xlabel="predicted", ylabel="true")
    axes.spines[:].set_visible(True)
    axes.figure.colorbar(image, cax=key, ticks=[0, 0.5, 1], format=PercentFormatter(1), label="share of the true class")
    return shares
