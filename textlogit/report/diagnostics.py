"""The figures of calibration and of the learning curve."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from textlogit.evaluation.evaluate import Evaluation
from textlogit.evaluation.learning_curve import LearningCurve
from textlogit.report.style import COLOURS, GREY, add_panel, canvas, house_style
from textlogit.training.metrics import SCORE_NAMES

_ROWS_PER_BIN = 20


def calibration_figure(evaluation: Evaluation) -> Figure:
    bins = min(max(len(evaluation.truth) // _ROWS_PER_BIN, 1), 10)
    sizes, confidences, accuracies = evaluation.calibration_bins(bins)
    low = max(min(confidences.min(), accuracies.min()) - 0.08, -0.02)
    with house_style():
        figure, axes = single_panel("Calibration", f"Each point is about {sizes.mean():,.0f} test rows.")
        axes.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1, label="as sure as it is right")
        axes.plot(confidences, accuracies, color=COLOURS[0], marker="o")
        axes.set(xlim=(low, 1.02), ylim=(low, 1.02), xlabel=confidence_name(evaluation), ylabel="share that is right")
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.legend(loc="lower right")
    return figure


def learning_figure(curve: LearningCurve) -> Figure:
    with house_style():
        figure, axes = single_panel("Learning curve", "The band is the 95% interval.")
        lows, highs = zip(*curve.intervals, strict=True)
        axes.fill_between(curve.sizes, lows, highs, color=COLOURS[0], alpha=0.15, linewidth=0)
        axes.plot(curve.sizes, curve.scores, color=COLOURS[0], marker="o")
        for size, score, high in zip(curve.sizes, curve.scores, highs, strict=True):
            axes.annotate(f"{score:.1%}", (size, high), (-3, 5), textcoords="offset points", ha="center", size=9)
        ylabel = f"{curve.scored_on} {SCORE_NAMES[curve.metric]}"
        axes.set(xscale="log", xlabel="training rows", ylabel=ylabel, xmargin=0.13, ymargin=0.1)
        axes.xaxis.set_minor_locator(NullLocator())
        axes.set_xticks(curve.sizes, [f"{size:,}" for size in curve.sizes], size=9)
        axes.set_ylim(max(axes.get_ylim()[0], -0.02), min(axes.get_ylim()[1], 1.03))
    return figure


def confidence_name(evaluation: Evaluation) -> str:
    return "the model's confidence" if evaluation.truth.exclusive else "probability of the likeliest label"


def single_panel(title: str, subtitle: str, room_below: float = 0) -> tuple[Figure, Axes]:
    """Return a figure narrow enough for a phone."""
    figure = canvas(title, subtitle, 4.5, 3.5 + room_below)
    axes = add_panel(figure, 0.9, 0.55 + room_below, 3.35, 2.85)
    axes.grid(axis="y")
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure, axes
