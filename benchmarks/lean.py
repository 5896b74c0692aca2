"""The default fit and prediction beside the lean peers, and the plot of accuracy against time."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from benchmarks import peers
from benchmarks.lean_peers import VowpalWabbit, lean_fasttext, seconds_in_forked_processes
from benchmarks.measure import Ratio, Section, Table, duration, timed
from textlogit import TextClassifier
from textlogit.report.style import house_style
from textlogit.text.dataset import SMALL_TABLE

MOST_CLASSES = 100  # A table with more has its own peers.
_CHARACTERS = 30_000_000  # To predict, for each table
_LONG_TEXT = 1_000


class Outcome(NamedTuple):
    seconds: float
    accuracy: float  # In percent

    def __str__(self) -> str:
        return f"{duration(self.seconds)}, {self.accuracy:.1f}"


def outcome(fit: Callable[[], Any], table: Table, repeats: int) -> Outcome:
    seconds, model = timed(fit, repeats)
    return Outcome(seconds, 100 * model.score(*table.test))


def lean_outcomes(table: Table) -> dict[str, Outcome]:
    fits: dict[str, Callable[..., Any]] = {
        "textlogit": TextClassifier().fit,
        "lean fastText": lean_fasttext,
        "lean Vowpal Wabbit": VowpalWabbit,
    }
    turns = [{name: outcome(partial(fit, *table.taught), table, 2) for name, fit in fits.items()} for _ in range(2)]
    return {name: min(turn[name] for turn in turns) for name in fits}


def fit_section(tables: list[Table], outcomes: list[dict[str, Outcome]], figure: Figure) -> Section:
    """`outcomes` has textlogit's, the lean peers' and, for some tables, the tuned peers'."""
    names = list(outcomes[0])
    rows = [["table", *names, "times the faster lean peer", "times the faster tuned peer"]]
    lean, tuned = list[Ratio](), list[Ratio]()
    for table, own in zip(tables, outcomes, strict=True):
        cells = [str(own.get(name, "")) for name in names]
        for kind, ratios in (("lean", lean), ("tuned", tuned)):
            if not (times := [other.seconds for name, other in own.items() if name.startswith(kind)]):
                cells.append("")
                continue
            ratio = Ratio(table.name, f"the faster {kind} peer", own["textlogit"].seconds, min(times), 1)
            is_counted = kind == "tuned" or len(table.taught[0]) >= SMALL_TABLE
            cells.append(f"{ratio.value:.1f}×" + ("" if is_counted else ", cross-validated"))
            ratios += [ratio] * is_counted
        rows.append([table.name, *cells])
    method = (
        "Each cell has the time of a fit from Python lists of raw texts, and the test accuracy in percent. textlogit "
        "is `TextClassifier().fit`, with its held-out run and its refit. The lean peers are what a user in a hurry "
        "runs, on the same rows, and their time includes writing their input file: fastText with word bigrams, 10 "
        "dimensions, 500,000 buckets, rate 0.5, ten epochs and two threads; Vowpal Wabbit with `--oaa K --ngram 2 "
        "-b 22 --loss_function logistic --holdout_off -c --passes 5`. The tuned peers are [those above](#accuracy), "
        f"search and refit included. A table under {SMALL_TABLE:,} rows trains five folds more, and is left out of "
        "the ratio to the lean peers.\n\n![Accuracy against the time to fit](accuracy_and_time.png)"
    )
    ratios = [*mean_and_worst("default fit", lean, 2, 1), *mean_and_worst("default fit", tuned, 5, 2)]
    return Section("Fit", method, rows, ratios, {"accuracy_and_time.png": figure})


def mean_and_worst(job: str, ratios: list[Ratio], target: float, least: float, noun: str = "table") -> list[Ratio]:
    ours, theirs = geometric_mean(own.ours for own in ratios), geometric_mean(own.theirs for own in ratios)
    worst = min(ratios, key=lambda ratio: ratio.value)
    return [
        Ratio(f"{job}, geometric mean of {len(ratios)} {noun}s", worst.peer, ours, theirs, target),
        Ratio(f"{job}, worst {noun} ({worst.job})", worst.peer, worst.ours, worst.theirs, least),
    ]


def accuracy_and_time(outcomes: list[dict[str, Outcome]]) -> Figure:
    """Draw each table faintly, and each tool's mean, as differences from textlogit on the same table."""
    with house_style():
        figure = Figure(figsize=(8, 4.6), layout="constrained")
        axes = figure.subplots()
        for number, name in enumerate(outcomes[0]):
            times = [own[name].seconds / own["textlogit"].seconds for own in outcomes]
            leads = [own[name].accuracy - own["textlogit"].accuracy for own in outcomes]
            style = {"color": f"C{number}", "marker": "*osD^"[number]}
            axes.plot(times, leads, linestyle="", alpha=0.35, **style)  # type: ignore[arg-type]
            axes.plot(geometric_mean(times), fmean(leads), linestyle="", markersize=13, label=name, **style)  # type: ignore[arg-type]
        axes.set(xscale="log", xlabel="time to fit, as a multiple of textlogit's (log scale)")
        axes.set(ylabel="test accuracy less textlogit's, in points")
        axes.set_title(f"Up and to the left is better. Large marks are means of {len(outcomes)} tables.")
        axes.set_xticks([0.5, 1, 2, 5, 10, 20, 50, 100], ["0.5×", "1×", "2×", "5×", "10×", "20×", "50×", "100×"])
        axes.minorticks_off()
        axes.legend(loc="lower right")
    return figure


def lean_prediction(tables: list[Table], scratch: Path) -> list[Section]:
    rows = [["table", "characters a text", "textlogit", "lean fastText", "times faster"]]
    short, long = list[Ratio](), list[Ratio]()
    for table in (own for own in tables if own.classes <= MOST_CLASSES):
        length = fmean(map(len, table.test[0]))
        texts = spliced(table.test[0], int(_CHARACTERS / length))
        model, peer, lines = TextClassifier().fit(*table.taught), lean_fasttext(*table.taught), peers.spaced(texts)
        turns = [
            (timed(partial(model.predict, texts), 2)[0], seconds_in_forked_processes(peer, lines)) for _ in range(2)
        ]
        ratio = Ratio(table.name, "lean fastText", min(t for t, _ in turns), min(t for _, t in turns), 1)
        (long if length > _LONG_TEXT else short).append(ratio)
        ours = Outcome(ratio.ours / len(texts), 100 * model.score(*table.test))
        theirs = Outcome(ratio.theirs / len(texts), 100 * peer.score(*table.test))
        rows.append([table.name, f"{length:,.0f}", str(ours), str(theirs), f"{ratio.value:.1f}×"])
    method = (
        "Each cell has the time for a text, and the model's test accuracy. Default models predict Python lists of "
        f"{_CHARACTERS // 10**6} million characters, which are halves of the table's test texts spliced together. "
        "fastText gets them already tokenized, in two forked processes with half each; neither the tokenizing nor "
        "the forking is timed."
    )
    ratios = mean_and_worst("predict short texts", short, 6, 6) if short else []
    ratios += [Ratio(f"predict long documents ({own.job})", own.peer, own.ours, own.theirs, 3) for own in long]
    return [Section("Prediction", method, rows, ratios)]


def spliced(texts: list[str], count: int) -> list[str]:
    """Return texts that are one's first half and another's second, cut at a space where there is one."""
    cuts = [at if (at := text.find(" ", len(text) // 2)) > 0 else len(text) // 2 for text in texts]
    pairs = np.random.default_rng(0).integers(len(texts), size=(count, 2)).tolist()
    return [texts[head][: cuts[head]] + texts[tail][cuts[tail] :] for head, tail in pairs]
