"""Texts to sentence vectors.

A batch holds windows of exactly one length. No work goes to padding, and no text's vector depends on its neighbours.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from textlogit.arithmetic import ceil_div
from textlogit.encoder.runtime import Runtime, load
from textlogit.encoder.source import EncoderId
from textlogit.progress import progress

BATCH_TOKENS = 1024  # Enough rows for fast matrix products; larger batches gain nothing.
TOKENIZED_AT_ONCE = 1024


def encode(encoder: EncoderId, texts: Sequence[str], map: Callable[..., Iterable[np.ndarray]] = map) -> np.ndarray:
    """Return a float32 vector of unit length for each text: (texts, dimension).

    A text over the model's length limit gets the mean of its windows, weighted by their tokens.
    `map(function, batches)` may run the batches anywhere, each on one core, and must yield their results in order.
    """
    runtime = load(encoder)
    distinct: dict[str, int] = {}
    rows = [distinct.setdefault(text, len(distinct)) for text in texts]
    batches, owners = _batches(runtime, list(distinct))
    vectors = np.zeros((len(distinct), runtime.dimension), np.float32)
    with progress("encoding", sum(batch.size for batch in batches), "token") as advance:
        for batch, owner, pooled in zip(batches, owners, map(partial(run_batch, encoder), batches), strict=True):
            np.add.at(vectors, owner, pooled * batch.shape[1])
            advance(batch.size)
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    vectors /= np.where(lengths > 0, lengths, 1)[:, None]
    return vectors if len(distinct) == len(rows) else vectors[rows]


def run_batch(encoder: EncoderId, ids: np.ndarray) -> np.ndarray:
    """Pool one batch, in whichever process this is called."""
    return load(encoder).run(ids)


def _batches(runtime: Runtime, texts: list[str]) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Return the batches of token ids, longest windows first, and for each the texts that its rows come from."""
    ids_by_length: dict[int, array[int]] = defaultdict(lambda: array("i"))
    owners_by_length: dict[int, array[int]] = defaultdict(lambda: array("i"))
    for first in range(0, len(texts), TOKENIZED_AT_ONCE):
        for owner, windows in enumerate(runtime.windows(texts[first : first + TOKENIZED_AT_ONCE]), first):
            for window in filter(None, windows):  # With no special tokens, an empty text has nothing to run.
                ids_by_length[len(window)].extend(window)
                owners_by_length[len(window)].append(owner)
    batches, owners = [], []
    for length in sorted(ids_by_length, reverse=True):
        ids = np.asarray(ids_by_length[length]).reshape(-1, length)
        count = min(len(ids), ceil_div(ids.size, BATCH_TOKENS))
        batches += np.array_split(ids, count)
        owners += np.array_split(np.asarray(owners_by_length[length]), count)
    return batches, owners
