"""A model of at most 1 MB, beside the default one and beside quantized fastText."""

import tempfile
from pathlib import Path
from typing import Any

from benchmarks import peers
from benchmarks.measure import Section, Table, megabytes, with_lead
from textlogit import TextClassifier

_SIZE = 10**6
_FASTTEXT: list[dict[str, Any]] = [
    {"rate": 0.5, "epochs": 10, "dim": 10},
    {"rate": 0.7, "epochs": 25, "dim": 32},
    {"rate": 0.7, "epochs": 25, "dim": 32, "minn": 2, "maxn": 4},
]


def sizes(tables: list[Table], scratch: Path) -> list[Section]:
    rows, path = (
        [["table", "default", "its file", "`--max-size 1MB`", "its file", "fastText", "its file"]],
        scratch / "m",
    )
    for table in tables:
        cells = []
        for size in (None, _SIZE):
            model = TextClassifier(max_size=size).fit(*table.taught)
            model.save(path)
            cells.append((100 * model.score(*table.test), f"{path.stat().st_size / 1e6:.2f} MB"))
        (default, default_file), (small, small_file) = cells
        peer, peer_size = _quantized(*table.taught, _best_settings(table))
        theirs = [f"{100 * peer.score(*table.test):.1f}", f"{peer_size / 1e6:.2f} MB"]
        rows.append([table.name, f"{default:.1f}", default_file, with_lead(small, default), small_file, *theirs])
    method = (
        f"Test accuracy in percent. The target for {megabytes(_SIZE)} is to stay within 1.5 points of the default, and "
        "ahead of fastText. fastText chooses on validation among its lean setting, 32 dimensions with 25 epochs, and "
        "those with character 2–4-grams. It is then refitted, cut to as many n-grams as fit, trained again and "
        "quantized."
    )
    return [Section("Small models", method, rows)]


def _best_settings(table: Table) -> dict[str, Any]:
    train, validation = peers.spaced(table.texts[0]), peers.spaced(table.texts[1])

    def right(settings: dict[str, Any]) -> float:
        return peers.FastText(train, table.labels[0], bucket=500_000, **settings).right(validation, table.labels[1])

    return max(_FASTTEXT, key=right)


def _quantized(texts: list[str], labels: list[str], settings: dict[str, Any]) -> tuple[peers.FastText, int]:
    import fasttext

    lines = peers.spaced(texts)
    peer = peers.FastText(lines, labels, bucket=500_000, **settings)
    with tempfile.TemporaryDirectory() as folder:
        whole, small, rows = (Path(folder, name) for name in ("whole", "small", "rows"))
        peer.model.save_model(str(whole))
        peers.write_fasttext_rows(rows, lines, ([peer.classes.index(label)] for label in labels))
        cutoff = 30_000
        for retrain in (False, False, True):  # The first two find how many n-grams fit.
            peer.model = fasttext.load_model(str(whole))
            again = {"retrain": retrain, "epoch": settings["epochs"], "lr": settings["rate"], "thread": 2, "verbose": 0}
            peer.model.quantize(str(rows), qnorm=True, cutoff=cutoff, **again)
            peer.model.save_model(str(small))
            cutoff = int(cutoff * 0.99 * _SIZE / small.stat().st_size)
        return peer, small.stat().st_size
