"""Encoding beside sentence-transformers, on the same texts and cores."""

import sys
from importlib.util import find_spec
from pathlib import Path

from benchmarks.accuracy import ENCODER
from benchmarks.measure import Ratio, Section, Table, timed, typical
from textlogit.arrays.strings import Strings
from textlogit.features.embedding import encoder_named, sentence_vectors
from textlogit.parallel.threads import thread_count

PEER = "sentence-transformers/all-MiniLM-L6-v2"
_TEXTS = 3_000


def encoder(tables: list[Table], scratch: Path) -> list[Section]:
    if not find_spec("sentence_transformers"):
        print("Skipped `encoder`: install sentence-transformers to measure it.", file=sys.stderr)
        return []
    import torch
    from sentence_transformers import SentenceTransformer

    torch.set_num_threads(thread_count())
    table, ours, peer = typical(tables), encoder_named(ENCODER), SentenceTransformer(PEER, device="cpu")
    distinct = list(dict.fromkeys(table.all_texts))[:_TEXTS]
    tokens = peer.tokenizer(distinct, verbose=False)["input_ids"]
    texts = [text for text, ids in zip(distinct, tokens, strict=True) if len(ids) <= peer.max_seq_length]
    sentence_vectors(ours, Strings.of(texts[:64]))
    peer.encode(texts[:64])
    seconds, vectors = timed(lambda: sentence_vectors(ours, Strings.of(texts)))
    peer_seconds, expected = timed(lambda: peer.encode(texts, normalize_embeddings=True))
    cosines = (vectors * expected).sum(axis=1)
    method = (
        f"{len(texts):,} distinct texts of `{table.name}` that fit the model's length, with both models loaded. The "
        f"cosine between a text's two vectors is {cosines.mean():.3f} on average, and at least {cosines.min():.3f}. "
        f"The peer's matrix products are in float32, and textlogit's in {'int8' if ours.int8 else 'float32'}."
    )
    return [Section("Encoding", method, ratios=[Ratio("encode", "sentence-transformers", seconds, peer_seconds, 2)])]
