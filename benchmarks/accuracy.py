"""The default fit beside the tuned peers: accuracy, time, memory and the model file's size."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any

import pandas as pd

from benchmarks import peers
from benchmarks.measure import (
    TEXTLOGIT,
    Ratio,
    Section,
    Table,
    command_scores,
    duration,
    largest,
    megabytes,
    process,
    timed,
    with_lead,
)
from textlogit import TextClassifier

ENCODER = "Xenova/all-MiniLM-L6-v2"
_PEERS = peers.tuned_scikit_learn, peers.tuned_fasttext
_LONGEST_ENCODED = 3_000_000  # Characters in a table. The encoder takes minutes on more.


def fits(tables: list[Table], scratch: Path) -> list[Section]:
    times = [["table", "textlogit", "scikit-learn", "fastText", "times faster"]]
    ours = ["`textlogit train`", "`TextClassifier`", "with the encoder"]
    scores = [["table", "scikit-learn", "fastText", *ours, "calibration error"]]
    ratios, leads, errors = [], [], []
    for table in tables:
        texts, labels = table.texts[0] + table.texts[1], table.labels[0] + table.labels[1]
        test = table.texts[2], table.labels[2]
        seconds, model = timed(partial(TextClassifier().fit, texts, labels))
        peer_seconds, theirs = zip(*(_peer(tuned, table) for tuned in _PEERS), strict=True)
        ratios.append(Ratio(table.name, "", seconds, min(peer_seconds), 2))
        times.append([table.name, *map(duration, [seconds, *peer_seconds]), f"{ratios[-1].value:.1f}×"])

        default = command_scores(table.examples)
        accuracies = [100 * default["accuracy"], 100 * model.score(*test)]
        if sum(map(len, texts)) <= _LONGEST_ENCODED:
            accuracies.append(100 * command_scores(table.examples, encoder=ENCODER)["accuracy"])
        leads.append([accuracy - max(theirs) for accuracy in accuracies])
        errors.append(default["calibration_error"])
        cells = [with_lead(accuracy, max(theirs)) for accuracy in accuracies]
        scores.append([table.name, *(f"{a:.1f}" for a in theirs), *[*cells, "not run"][:3], f"{errors[-1]:.3f}"])
    means = (f"{fmean(own[at] for own in leads):+.2f}" for at in range(2))
    scores.append(["mean", "", "", *means, "", f"{fmean(errors):.3f}"])
    mean = (geometric_mean(ratio.ours for ratio in ratios), geometric_mean(ratio.theirs for ratio in ratios))
    worst = min(ratios, key=lambda ratio: ratio.value)
    return [
        Section(
            "Accuracy",
            "Test accuracy in percent with no settings, and in brackets the lead over the better peer. `textlogit "
            "train` obeys the table's split; `TextClassifier` gets the train and validation rows as one list. The "
            "peers choose on validation and refit on both: scikit-learn's `LinearSVC` (C from 0.03, 0.1, 0.3 and 1) "
            "on sublinear TF-IDF of word 1–2-grams and character 2–5-grams, and fastText with word bigrams and two "
            f"threads (rate 0.1 or 0.7, 5 or 25 epochs). The encoder is `{ENCODER}`, an English model, and is not run "
            "on the largest tables. Calibration error is the command's, of the top label, in ten bins of equal count.",
            scores,
        ),
        Section(
            "Fit",
            "`TextClassifier().fit` and the peers above, from Python lists, search and refit included. The ratio is to "
            "the faster peer.",
            times,
            [
                Ratio("default fit, geometric mean of the tables", "the faster tuned peer", *mean, 5),
                Ratio(f"default fit, worst table ({worst.job})", "the faster tuned peer", worst.ours, worst.theirs, 2),
            ],
        ),
    ]


def _peer(tuned: Callable[..., Any], table: Table) -> tuple[float, float]:
    seconds, peer = timed(partial(tuned, table.texts, table.labels), 2)
    return seconds, 100 * peer.score(table.texts[2], table.labels[2])


def write_csv(table: Table, path: Path, rows: int | None = None) -> Path:
    """Write the table, or a random sample of it, as plain CSV with a split column."""
    parts = [name for name, texts in zip(("train", "validation", "test"), table.texts, strict=True) for _ in texts]
    frame = pd.DataFrame({"text": table.all_texts, "label": table.all_labels, "split": parts})
    (frame.sample(min(rows, len(frame)), random_state=0) if rows else frame).to_csv(path, index=False)
    return path


def footprint(tables: list[Table], scratch: Path) -> list[Section]:
    table, model = largest(tables), scratch / "model"
    path = write_csv(table, scratch / "table.csv")
    commands: dict[str, tuple[str | Path, ...]] = {"textlogit": (*TEXTLOGIT, "train", path, "-o", model)}
    commands |= {peer: (sys.executable, peers.__file__, peer, path, model) for peer in ("scikit-learn", "fastText")}
    rows = [["", "peak memory", "model file"]]
    for name, command in commands.items():
        rows.append([name, megabytes(process(*command)[1]), megabytes(model.stat().st_size)])
    method = f"Whole processes that read `{table.name}` from CSV, tune, refit, save and score. Memory is resident."
    return [Section("Memory and size", method, rows)]
