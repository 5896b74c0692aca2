"""The default fit beside the tuned peers: accuracy, time, memory and the model file's size."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd

from benchmarks import peers
from benchmarks.lean import MOST_CLASSES, accuracy_and_time, fit_section, lean_outcomes, outcome
from benchmarks.measure import (
    TEXTLOGIT,
    Section,
    Table,
    command_scores,
    largest,
    megabytes,
    process,
    with_lead,
)

ENCODER = "Xenova/all-MiniLM-L6-v2"
_PEERS: dict[str, Callable[..., Any]] = {
    "tuned scikit-learn": peers.tuned_scikit_learn,
    "tuned fastText": peers.tuned_fasttext,
}
_LONGEST_ENCODED = 3_000_000  # Characters in a table. The encoder takes minutes on more.


def fits(more: list[Table], tables: list[Table], scratch: Path) -> list[Section]:
    """The tables of `more` meet only the lean peers."""
    ours = ["`textlogit train`", "`TextClassifier`", "with the encoder"]
    scores = [["table", "scikit-learn", "fastText", *ours, "calibration error"]]
    outcomes, leads, errors = [], [], []
    for table in tables:
        tuned = {name: outcome(partial(fit, table.texts, table.labels), table, 1) for name, fit in _PEERS.items()}
        outcomes.append(lean_outcomes(table) | tuned)
        theirs = [own.accuracy for own in tuned.values()]
        default = command_scores(table.examples)
        accuracies = [100 * default["accuracy"], outcomes[-1]["textlogit"].accuracy]
        if sum(map(len, table.taught[0])) <= _LONGEST_ENCODED:
            accuracies.append(100 * command_scores(table.examples, encoder=ENCODER)["accuracy"])
        leads.append([accuracy - max(theirs) for accuracy in accuracies])
        errors.append(default["calibration_error"])
        cells = [with_lead(accuracy, max(theirs)) for accuracy in accuracies]
        scores.append([table.name, *(f"{a:.1f}" for a in theirs), *[*cells, "not run"][:3], f"{errors[-1]:.3f}"])
    means = (f"{fmean(own[at] for own in leads):+.2f}" for at in range(2))
    scores.append(["mean", "", "", *means, "", f"{fmean(errors):.3f}"])
    figure, more = accuracy_and_time(outcomes), [table for table in more if table.classes <= MOST_CLASSES]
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
        fit_section([*tables, *more], [*outcomes, *map(lean_outcomes, more)], figure),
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
