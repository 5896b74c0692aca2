"""Time the encoder beside sentence-transformers, on the same texts and cores.

    python -m benchmarks.encoder TABLE

TABLE is a CSV file, compressed or not, with a column `text`. Needs the `encoder` extra and sentence-transformers.
"""

import argparse
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from textlogit.encoder.encode import encode
from textlogit.encoder.source import identify

ENCODER = "Xenova/all-MiniLM-L6-v2"
PEER = "sentence-transformers/all-MiniLM-L6-v2"
WARM_UP_TEXTS = 64


def compare(texts: Sequence[str], name: str = ENCODER, peer_name: str = PEER) -> dict[str, float]:
    """Return both times, their ratio and the lowest cosine between the two vectors of a text.

    Loading is not timed. Both sides get the distinct texts only, and the same work: a text that the peer would cut
    short is left out.
    """
    import torch
    from sentence_transformers import SentenceTransformer

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    torch.set_num_threads(cores)
    encoder, peer = identify(name), SentenceTransformer(peer_name, device="cpu")
    distinct = list(dict.fromkeys(texts))
    tokens = peer.tokenizer(distinct, verbose=False)["input_ids"]
    kept = [text for text, ids in zip(distinct, tokens, strict=True) if len(ids) <= peer.max_seq_length]
    if not kept:
        raise ValueError(f"no text has {peer.max_seq_length} tokens or fewer; use a table of short texts")
    with ThreadPoolExecutor(cores) as pool:
        seconds, vectors = _timed(lambda some: encode(encoder, some, pool.map), kept)
    peer_seconds, expected = _timed(lambda some: peer.encode(some, normalize_embeddings=True), kept)
    return {
        "texts": len(kept),
        "too_long": len(distinct) - len(kept),
        "cores": cores,
        "textlogit_seconds": seconds,
        "sentence_transformers_seconds": peer_seconds,
        "ratio": peer_seconds / seconds,
        "lowest_cosine": float((vectors * expected).sum(axis=1).min()),
    }


def _timed(function: Callable[[list[str]], np.ndarray], texts: list[str]) -> tuple[float, np.ndarray]:
    function(texts[:WARM_UP_TEXTS])
    start = time.perf_counter()
    vectors = function(texts)
    return time.perf_counter() - start, vectors


def main() -> None:
    import pandas as pd

    parser = argparse.ArgumentParser(description="Time the encoder beside sentence-transformers.")
    parser.add_argument("table", help="a CSV file with a column `text`")
    parser.add_argument("--rows", type=int, help="use only the first ROWS rows")
    arguments = parser.parse_args()
    table = pd.read_csv(arguments.table, usecols=["text"], dtype=str, na_filter=False, nrows=arguments.rows)
    for figure, value in compare(table["text"].tolist()).items():
        print(f"{figure:30} {value:.7g}")


if __name__ == "__main__":
    main()
