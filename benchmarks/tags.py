"""Several labels a row, beside the tuned peers: F1, time and memory."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import tag_peers
from benchmarks.measure import (
    TEXTLOGIT,
    Ratio,
    Section,
    Table,
    command_scores,
    duration,
    megabytes,
    process,
    read_table,
    table_paths,
    timed,
    with_lead,
)
from textlogit import TextClassifier

_PEERS = {"scikit-learn": tag_peers.tuned_scikit_learn, "fastText": tag_peers.tuned_fasttext}
_MEASURES = {"micro_f1": "micro F1", "macro_f1": "macro F1", "precision_at_1": "precision at 1"}
_TARGET = 15


def tags(folder: Path, separator: str, scratch: Path) -> list[Section]:
    scores = [["table", "model", *_MEASURES.values()]]
    times = [["table", "labels", "textlogit", *_PEERS, "times faster", "peak memory of `textlogit train`"]]
    ratios, leads = [], []
    for path in table_paths(folder):
        table = read_table(path, label_separator=separator)
        texts, labels = table.texts[0] + table.texts[1], table.labels[0] + table.labels[1]
        default, for_macro = _measures(table), _measures(table, metric="macro_f1")  # These load the kernels too.
        seconds = timed(partial(TextClassifier().fit, texts, labels))[0]
        peer_seconds, theirs = zip(*(_peer(tuned, table) for tuned in _PEERS.values()), strict=True)
        best = np.max(theirs, axis=0)
        leads.append(default - best)
        scores += [[table.name, name, *(f"{x:.1f}" for x in own)] for name, own in zip(_PEERS, theirs, strict=True)]
        scores.append([table.name, "`textlogit train`", *map(with_lead, default, best)])
        scores.append([table.name, "with `--metric macro_f1`", *map(with_lead, for_macro, best)])

        memory = process(*TEXTLOGIT, "train", path, "--label-separator", separator, "-o", scratch / "model")[1]
        ratio = Ratio(f"fit several labels, {table.name}", "the faster tuned peer", seconds, min(peer_seconds), _TARGET)
        ratios.append(ratio)
        cells = [*map(duration, [seconds, *peer_seconds]), f"{ratio.value:.1f}×", megabytes(memory)]
        times.append([table.name, f"{len(table.examples.targets.classes):,}", *cells])
    scores.append(["mean lead", "`textlogit train`", *(f"{lead:+.2f}" for lead in np.mean(leads, axis=0))])
    scoring = (
        "Test scores in percent with no settings but the label separator, and in brackets the lead over the better "
        "peer. Macro F1 is over the labels that the test rows have. The target is a mean lead of 0.5 in micro F1 and "
        "2 in macro F1, with no table more than 0.5 behind. The peers choose a setting and one threshold by micro F1 "
        "on validation, and refit: scikit-learn has its [features for one label](#accuracy) and a `LinearSVC` for each "
        "label (C from 0.1, 0.3 and 1), on all cores. fastText has the `ova` loss, word bigrams, 50 dimensions, rate "
        "0.5, two threads, and 5, 25 or 75 epochs."
    )
    timing = (
        "`TextClassifier().fit` and the peers above, from Python lists, search and refit included. The ratio is to "
        "the faster peer. Memory is resident, of the whole process; its target is 1,500 MB."
    )
    return [Section("Several labels", scoring, scores), Section("Fit with several labels", timing, times, ratios)]


def _measures(table: Table, **settings: str) -> np.ndarray:
    scores = command_scores(table.examples, **settings)
    return 100 * np.array([scores[name] for name in _MEASURES])


def _peer(tuned: Callable[..., tag_peers.Tagger], table: Table) -> tuple[float, np.ndarray]:
    truths = [table.examples.targets.take(rows).indicator() for rows in table.rows]
    seconds, tagger = timed(partial(tuned, table.texts, truths), 2)
    return seconds, 100 * np.array(tagger.measures(table.texts[2], truths[2]))
