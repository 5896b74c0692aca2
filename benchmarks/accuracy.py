"""The default fit beside the tuned peers: accuracy, time, memory and the model file's size."""

import sys
from functools import partial
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np
import pandas as pd

from benchmarks import peers
from benchmarks.measure import TEXTLOGIT, Ratio, Section, Table, duration, largest, megabytes, process, timed
from textlogit import TextClassifier
from textlogit.training.calibration import calibration_error

ENCODER = "Xenova/all-MiniLM-L6-v2"
_LONGEST_ENCODED = 3_000_000  # Characters in a table. The encoder takes minutes on more.


def fits(tables: list[Table], scratch: Path) -> list[Section]:
    times = [["table", "textlogit", "scikit-learn", "fastText", "times faster"]]
    scores = [["table", "textlogit", "scikit-learn", "fastText", "lead", "with encoder", "calibration error"]]
    ratios, leads, errors = [], [], []
    for table in tables:
        texts, labels = table.texts[0] + table.texts[1], table.labels[0] + table.labels[1]
        test = table.texts[2], table.labels[2]
        ours, model = timed(partial(TextClassifier().fit, texts, labels))
        seconds, accuracies = [ours], [100 * model.score(*test)]
        for tuned in (peers.tuned_scikit_learn, peers.tuned_fasttext):
            theirs, peer = timed(partial(tuned, table.texts, table.labels), 2)
            seconds.append(theirs)
            accuracies.append(100 * peer.score(*test))
            del peer
        ratios.append(Ratio(table.name, "", ours, min(seconds[1:]), 2))
        leads.append(accuracies[0] - max(accuracies[1:]))
        places = {label: at for at, label in enumerate(model.classes_)}
        errors.append(calibration_error(model.predict_proba(test[0]), np.array([places.get(y, -1) for y in test[1]])))
        encoded = "not run"
        if sum(map(len, texts)) <= _LONGEST_ENCODED:
            encoded = f"{100 * TextClassifier(encoder=ENCODER).fit(texts, labels).score(*test):.1f}"
        times.append([table.name, *map(duration, seconds), f"{ratios[-1].value:.1f}×"])
        scores.append(
            [table.name, *(f"{a:.1f}" for a in accuracies), f"{leads[-1]:+.1f}", encoded, f"{errors[-1]:.3f}"]
        )
    scores.append(["mean", "", "", "", f"{fmean(leads):+.2f}", "", f"{fmean(errors):.3f}"])
    mean = (geometric_mean(ratio.ours for ratio in ratios), geometric_mean(ratio.theirs for ratio in ratios))
    worst = min(ratios, key=lambda ratio: ratio.value)
    return [
        Section(
            "Accuracy",
            "Test accuracy in percent. `TextClassifier().fit` gets the train and validation rows, with no settings. "
            "The peers choose on validation and refit on both: scikit-learn's `LinearSVC` (C from 0.03, 0.1, 0.3 and "
            "1) on sublinear TF-IDF of word 1–2-grams and character 2–5-grams, and fastText with word bigrams and two "
            "threads (rate 0.1 or 0.7, 5 or 25 epochs). The lead is over the better peer. The encoder is "
            f"`{ENCODER}`, an English model, and is not run on the largest tables. Calibration error is that of the "
            "top label, in ten bins of equal count.",
            scores,
        ),
        Section(
            "Fit",
            "Each fit above, from Python lists, search and refit included. The ratio is to the faster peer.",
            times,
            [
                Ratio("default fit, geometric mean of the tables", "the faster tuned peer", *mean, 5),
                Ratio(f"default fit, worst table ({worst.job})", "the faster tuned peer", worst.ours, worst.theirs, 2),
            ],
        ),
    ]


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
