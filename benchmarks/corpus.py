"""Filtering a corpus of .jsonl.zst shards: beside a fastText script, on Dask workers, and what a terabyte costs."""

import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.lean_peers import lean_fasttext
from benchmarks.measure import CHECKOUT, TEXTLOGIT, Ratio, Section, Table, duration, megabytes, process, typical
from textlogit import TextClassifier

_SHARDS = 16
_DOCUMENT_BYTES = 3_000
_LEAST = 0.5  # About half of the documents pass with either model, so both have as much to write.
_DOLLARS_A_CORE_HOUR = 0.05


def corpus(tables: list[Table], scratch: Path, size: int = 2 * 10**9) -> list[Section]:
    from distributed import LocalCluster

    table, shards, output = typical(tables), scratch / "shards", scratch / "scored"
    size = _write_corpus(table.all_texts, shards, size)
    TextClassifier().fit(table.texts[0], table.labels[0]).save(scratch / "model")
    peer = lean_fasttext(table.texts[0], table.labels[0])
    peer.model.save_model(str(scratch / "peer"))
    _write_corpus(table.all_texts, scratch / "warm", 10**6)

    def ours(folder: Path, address: str = "") -> tuple[float, int, int]:
        shutil.rmtree(output, ignore_errors=True)
        arguments = scratch / "model", folder, "-o", f"{output}/", "--keep", f"{peer.classes[0]}>={_LEAST}"
        environment = os.environ | {"DASK_SCHEDULER_ADDRESS": address}
        return *process(*TEXTLOGIT, "predict", *arguments, cold=True, env=environment), _packed_bytes(output)

    ours(scratch / "warm")
    runs = {f"{_SHARDS} shards, local threads": ours(shards)}
    runs["the same as one shard, local threads"] = ours(_joined(shards, scratch / "one"))
    for workers in (1, 2):
        addresses = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        with LocalCluster(n_workers=workers, threads_per_worker=1, **addresses) as started:
            ours(scratch / "warm", started.scheduler_address)
            runs[f"{_SHARDS} shards, one-thread Dask workers: {workers}"] = ours(shards, started.scheduler_address)
    local, _, one, two = runs.values()
    if not local[2] == one[2] == two[2]:
        raise RuntimeError("the cluster's outputs differ from the local ones")
    script = sys.executable, "-m", "benchmarks.corpus_peer", scratch / "peer", shards, scratch / "theirs"
    theirs = process(*script, "__label__0", str(_LEAST), cwd=CHECKOUT)
    runs["the fastText script"] = *theirs, _packed_bytes(scratch / "theirs")
    rows = [["run", "time", "MB a second", "peak memory of one process (target 1 GB)", "written", "a terabyte"]]
    for name, (seconds, peak, written) in runs.items():
        memory = megabytes(peak) + (", the caller" if "Dask" in name else "")
        hours = f"{seconds / size * 1e12 / 3600:.1f} h"
        rows.append([name, duration(seconds), f"{size / seconds / 1e6:.0f}", memory, megabytes(written), hours])
    core_hours = 2 * two[0] / size * 1e12 / 3600
    method = (
        f"Whole commands on {megabytes(size)} of JSON Lines, {megabytes(_packed_bytes(shards))} as `.jsonl.zst`. A "
        f"document is about {_DOCUMENT_BYTES:,} bytes of random texts of `{table.name}`, with an id, a URL and nested "
        f"metadata. Both models are trained on that table, and keep the documents that have one label at {_LEAST}. "
        "The script runs a process for each core, and tokenizes as its model was trained. Starting the cluster and "
        f"loading the kernels there are not timed. At the rate of the two workers, a terabyte of JSON Lines takes "
        f"{core_hours:.1f} core-hours: ${core_hours * _DOLLARS_A_CORE_HOUR:.2f} if a core costs "
        f"${_DOLLARS_A_CORE_HOUR} an hour, without storage and transfer."
    )
    ratios = [
        Ratio("filter a corpus of `.jsonl.zst`", "a script with lean fastText", local[0], theirs[0], 3),
        Ratio("filter that corpus on two Dask workers", "one worker", two[0], one[0], 1.8),
    ]
    return [Section("A corpus", method, rows, ratios)]


def _write_corpus(texts: list[str], folder: Path, size: int) -> int:
    """Write about `size` bytes of JSON Lines, and return how many."""
    escaped = np.array([json.dumps(text, ensure_ascii=False)[1:-1].encode() for text in texts], object)
    per_document = max(round(_DOCUMENT_BYTES / np.mean(list(map(len, escaped)))), 1)
    line = b'{"id": %d, "url": "https://example.org/%d", "text": "%b", "meta": {"language": "en", "score": 0.5}}\n'
    random, written, number = np.random.default_rng(0), 0, 0
    folder.mkdir()
    for shard in range(_SHARDS):
        with pa.output_stream(folder / f"{shard:02}.jsonl.zst") as file:
            while written < size * (shard + 1) / _SHARDS:
                documents = escaped[random.integers(len(escaped), size=(16, per_document))].tolist()
                block = b"".join(line % (at, at, b"\\n".join(parts)) for at, parts in enumerate(documents, number))
                file.write(block)
                written, number = written + len(block), number + len(documents)
    return written


def _joined(shards: Path, folder: Path) -> Path:
    folder.mkdir()
    with (folder / "all.jsonl.zst").open("wb") as file:  # Zstandard's frames may follow one another.
        for shard in sorted(shards.iterdir()):
            file.write(shard.read_bytes())
    return folder


def _packed_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.glob("*.zst"))
