"""Figures that compare the runs of a grid.

Each takes the grid with its best runs first, so the first run of any group stands for the group.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, NullLocator, PercentFormatter, StrMethodFormatter
from matplotlib.transforms import offset_copy

from textlogit.arithmetic import ceil_div
from textlogit.report.style import GREY, add_legend, add_panel, canvas, series_styles, widest
from textlogit.training.metrics import SCORE_NAMES, main_score

SPLITS = ["train", "validation", "test"]
_BASELINE: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 1, "label": "commonest label"}
_STEPS = [1, 2, 5, 10]


def score_in(grid: pd.DataFrame) -> str:
    """Return the main score's name in the grid's columns."""
    return main_score(exclusive="train_accuracy" in grid)


@dataclass
class Runs:
    grid: pd.DataFrame
    best_run: int
    baseline: float | None

    @property
    def score_name(self) -> str:
        return SCORE_NAMES[score_in(self.grid)]

    def column(self, split: str) -> str:
        """Return the column of the main score on these rows."""
        return f"{split}_{score_in(self.grid)}"

    @cached_property
    def splits(self) -> list[str]:
        return [split for split in SPLITS if split == "train" or self.grid[self.column(split)].notna().any()]

    @cached_property
    def chosen_on(self) -> str:
        return "validation" if "validation" in self.splits else "train"

    @cached_property
    def ranked(self) -> pd.DataFrame:
        """The winner, then the others by the score that chooses, which is never the test score; diverged runs last."""
        ranked = self.grid.sort_values(self.column(self.chosen_on), ascending=False, kind="stable")
        return ranked.sort_values("run", key=lambda run: run != self.best_run, kind="stable")

    @property
    def shown(self) -> list[str]:
        """The training rows, and beside them validation rows or else test rows."""
        return self.splits[:2]

    @property
    def note(self) -> str:
        return f"Each point is its best run by {self.chosen_on} {self.score_name}."

    def like_winner(self, *columns: str) -> pd.DataFrame:
        same = self.ranked.groupby(list(columns), dropna=False).ngroup()
        return self.ranked[same == same.iloc[0]]


def overview(runs: Runs) -> Figure:
    best = runs.ranked.drop_duplicates("features")
    labels = [
        f"{run.features}\n"
        + ("diverged" if run.diverged else f"{run.optimizer}, rate {run.learning_rate:g}, {run.loss}")
        for run in best.itertuples()
    ]
    left, height = widest("\n".join(labels).splitlines()) + 0.3, max(1.0, 0.55 * len(best))
    subtitle = f"The best run of each kind by {runs.chosen_on} {runs.score_name}; the winner is on top."
    figure = canvas("Feature kinds compared", subtitle, left + 4.6, height + 0.7)
    axes = add_panel(figure, left, 0.6, 4.5, height)
    styles = series_styles(SPLITS)
    for index, split in enumerate(runs.splits):
        scores = best[runs.column(split)].to_numpy()
        places = np.arange(len(best)) + 0.27 * (index - (len(runs.splits) - 1) / 2)
        axes.plot(scores, places, linestyle="none", **styles[split])
        for score, place in zip(scores, places, strict=True):
            if np.isfinite(score):
                axes.annotate(f"{score:.2%}", (score, place), (7, 0), textcoords="offset points", va="center", size=9)
    if runs.baseline is not None:
        axes.axvline(runs.baseline, **_BASELINE)
    low, high = axes.dataLim.intervalx if np.isfinite(axes.dataLim.x0) else (0, 1)
    span = max(high - low, 0.05)
    axes.set_xticks(
        [tick for tick in MaxNLocator(7, steps=_STEPS).tick_values(high - span, high) if 0 <= tick <= 1 + 1e-9]
    )
    axes.set(xlim=(high - 1.05 * span, high + 0.18 * span), xlabel=runs.score_name, ylim=(len(best) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_yticks(range(len(best)), labels)
    axes.hlines(np.arange(1, len(best)) - 0.5, *axes.get_xlim(), color="#dddddd", linewidth=0.8)
    add_legend(figure)
    return figure


def learning_rates(runs: Runs, rows: pd.DataFrame, kinds: list[str], title: str) -> Figure:
    """The score against learning rate, a line per optimizer: a row of panels for each kind, train on the left."""
    collapsed = rows.duplicated(["features", "optimizer", "learning_rate"]).any()
    subtitle = runs.note if collapsed else "Each point is one run."
    groups = {f"{kind}: ": rows[rows.features == kind] for kind in kinds}
    return _score_against(runs, groups, "learning_rate", "optimizer", title, subtitle)


def loss_effect(runs: Runs) -> Figure:
    rows = runs.like_winner("features", "optimizer")
    subtitle = f"{rows.features.iloc[0]} with {rows.optimizer.iloc[0]}. {runs.note}"
    return _score_against(runs, {"": rows}, "learning_rate", "loss", "Effect of the loss", subtitle)


def batch_size_effect(runs: Runs) -> Figure:
    rows = runs.ranked[runs.ranked.optimizer == "minibatch"]
    return _score_against(runs, {"": rows}, "batch_size", "features", "Effect of the mini-batch size", runs.note)


def feature_count_effect(runs: Runs) -> Figure:
    title = "Effect of the number of features"
    return _score_against(runs, {"": runs.ranked}, "feature_count", "features", title, runs.note)


def training_curves(runs: Runs, curves: pd.DataFrame) -> Figure:
    """Each optimizer's best run among those with the winner's features, loss and budget, so that losses compare."""
    best = runs.like_winner("features", "loss", "samples").drop_duplicates("optimizer").sort_index()
    columns = {"train_loss": "train loss"}
    columns |= {runs.column(split): f"{split} {runs.score_name}" for split in runs.splits if split != "test"}
    subtitle = f"{best.features.iloc[0]} with {best.loss.iloc[0]}: the best run of each optimizer."
    figure, panels = _panels("Training curves", subtitle, len(columns), len(columns), len(best))
    styles = series_styles(runs.grid.optimizer)
    # The same budget is a few updates to one optimizer and thousands to another. By rows seen, their curves line up.
    by_rows = best.updates.nunique() > 1
    for axes, column in zip(panels, columns, strict=True):
        for run in best.itertuples():
            # A diverging loss would flatten every other line, so such a run shows only in the legend.
            curve = curves[(curves.run == run.run) & (not run.diverged)]
            updates = f", {run.updates:,} update{'s' * (run.updates > 1)}" if by_rows else ""
            label = f"{run.optimizer}, rate {run.learning_rate:g}" + (" (diverged)" if run.diverged else updates)
            x = curve.updates * (run.batch_size if by_rows else 1)
            axes.plot(x, curve[column], **styles[run.optimizer])[0].set_label(label)
        axes.set(title=columns[column], xlabel="rows seen" if by_rows else "updates")
        axes.set_xlim(left=0)
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=_STEPS, integer=True))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        if column == "train_loss":
            if (losses := axes.dataLim.intervaly)[1] > 20 * losses[0] > 0:
                axes.set_yscale("log")
            axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    _share_score_scale(panels[1:], runs.baseline)
    add_legend(figure)
    return figure


def _score_against(runs: Runs, groups: dict[str, pd.DataFrame], x: str, by: str, title: str, note: str) -> Figure:
    """Draw the score against column `x` on a log axis: a panel for each group and split, a line for each `by`."""
    styles = series_styles(runs.grid[by])
    columns = len(runs.shown)
    figure, panels = _panels(title, note, len(groups) * len(runs.shown), columns, len(styles))
    cells = [(name, rows, split) for name, rows in groups.items() for split in runs.shown]
    any_diverged = False
    for axes, (name, rows, split) in zip(panels, cells, strict=True):
        best = rows.drop_duplicates([by, x]).sort_values(x)
        diverged = [series for series in styles if best.diverged[best[by] == series].any()]
        any_diverged |= bool(diverged)
        for series, style in styles.items():
            line = best[best[by] == series]
            if len(line):
                axes.plot(line[x].to_numpy(), line[runs.column(split)].to_numpy(), **style)
            if series in diverged:
                shift = diverged.index(series) - (len(diverged) - 1) / 2
                _mark_diverged(axes, line[x][line.diverged], style["color"], shift)
        axes.set_title(name + split)
        _log_axis(axes, np.unique(rows[x]))
    for axes in panels[::columns]:
        axes.set_ylabel(runs.score_name)
    for axes in panels[-columns:]:
        axes.set_xlabel(x.replace("_", " "))
    room_below = 0.16 if any_diverged else 0.06
    if x == "learning_rate":
        _share_score_scale(panels, runs.baseline, room_below)
    else:  # Runs at their best rate differ by a point or two, which a wide scale would hide.
        for axes in panels:
            _share_score_scale([axes], None, room_below)
    add_legend(figure)
    return figure


def _panels(title: str, subtitle: str, count: int, columns: int, series: int) -> tuple[Figure, list[Axes]]:
    """Return a figure and its panels in reading order, tall enough for a legend of so many series."""
    rows = ceil_div(count, columns)
    width = 3.5 if columns < 3 else 3.0
    height = max(2.5 if rows < 3 else 1.8, 0.22 * (series + 2) / rows - 0.65)
    figure = canvas(title, subtitle, 0.15 + columns * (width + 0.7), rows * (height + 0.65) + 0.25)
    panels = []
    for row, column in (divmod(index, columns) for index in range(count)):
        axes = add_panel(figure, 0.85 + column * (width + 0.7), 0.6 + (rows - 1 - row) * (height + 0.65), width, height)
        axes.grid(axis="y")
        axes.yaxis.set_major_locator(MaxNLocator(7, steps=_STEPS))
        panels.append(axes)
    return figure, panels


def _log_axis(axes: Axes, values: np.ndarray) -> None:
    """Put ticks on the grid's own values, or on powers of ten where those would crowd."""
    values = np.maximum(values, values[values > 0].min(initial=1))
    low, high = np.log10(values[[0, -1]])
    if np.diff(np.log10(values)).min(initial=np.inf) < (high - low) / 7 or values[-1] > 1000:
        low, high = np.floor(low), np.ceil(high)
        values = 10.0 ** np.arange(low, high + 1, np.ceil((high - low + 1) / 7))
    margin = 0.07 * (high - low) or 0.5
    axes.set(xscale="log", xlim=(10 ** (low - margin), 10 ** (high + margin)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xticks(values, [EngFormatter(sep="")(value) if value >= 1 else f"{value:g}" for value in values], size=8.5)


def _mark_diverged(axes: Axes, places: pd.Series, colour: str, shift: float) -> None:
    """Put crosses along the foot of the panel, shifted sideways so that each series' cross shows."""
    foot = offset_copy(axes.get_xaxis_transform(), axes.get_figure(), x=6 * shift, units="points")  # type: ignore[arg-type]
    axes.plot(places, [0.05] * len(places), "x", color=colour, markeredgewidth=1.6, transform=foot)
    axes.plot([], [], "x", color=GREY, markeredgewidth=1.6, label="diverged")


def _share_score_scale(panels: list[Axes], baseline: float | None, room_below: float = 0.06) -> None:
    scores = [limit for axes in panels for limit in axes.dataLim.intervaly if np.isfinite(limit)]
    scores += [] if baseline is None else [baseline]
    low, high = min(scores, default=0), max(scores, default=1)
    span = max(high - low, 0.02)
    for axes in panels:
        if baseline is not None:
            axes.axhline(baseline, **_BASELINE)
        axes.set_ylim(high - (1 + room_below) * span, high + 0.06 * span)
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0 if span > 0.04 else 1))
