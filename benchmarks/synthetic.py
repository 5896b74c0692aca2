"""Made-up tables of any size, whose vocabulary keeps growing as a language's does."""

import numpy as np
import pandas as pd
import pyarrow as pa

from textlogit.arrays.ragged import offsets_of
from textlogit.arrays.strings import Strings

_LETTERS = np.frombuffer(b"etaoinshrdlcumwfgypbvk", np.uint8)


def make_table(rows: int, words: int = 12, classes: int = 2, seed: int = 0) -> pa.Table:
    """Words follow Zipf's law with no end. One in four comes from its class's own topic words."""
    random, step = np.random.default_rng(seed), max(2**22 // words, 1)
    return pa.concat_tables(_piece(min(step, rows - start), words, classes, random) for start in range(0, rows, step))


def _piece(rows: int, words: int, classes: int, random: np.random.Generator) -> pa.Table:
    y = random.integers(classes, size=rows)
    lengths = random.integers(words // 2, words + words // 2 + 1, size=rows)
    ranks = np.minimum(random.random(lengths.sum()) ** -3.3 * 4, 2.0**52).astype(np.int64)
    topical = random.random(len(ranks)) < 0.25
    ranks = np.where(topical, 50 + ranks % 500 * classes + np.repeat(y, lengths), ranks)
    distinct, ids = np.unique(ranks, return_inverse=True)
    # Rarer words are longer. The letters are the digits of a scrambled rank.
    sizes = np.minimum(2 + (np.log(distinct) / 1.8).astype(np.int64), 12)
    scrambled = distinct.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(8)
    letters = _LETTERS[scrambled[:, None] // np.uint64(22) ** np.arange(13, dtype=np.uint64) % np.uint64(22)]
    letters[np.arange(len(sizes)), sizes] = ord(" ")
    spelt = Strings(letters[np.arange(13) <= sizes[:, None]], offsets_of(sizes + 1)).take(ids)
    texts = Strings(spelt.data, spelt.offsets[offsets_of(lengths)])
    return pa.table({"text": texts.to_arrow(), "label": pa.array(y).cast(pa.string())})


def make_titles(rows: int, classes: int, random: np.random.Generator) -> pd.DataFrame:
    """Each row has eight of 30,000 common words, by Zipf's law, and two of the five that belong to its class."""
    common = 30_000
    letters = random.integers(ord("a"), ord("z") + 1, (common + 5 * classes, 7), np.uint8)
    words, y = letters.view("S7").ravel().astype(str), random.integers(classes, size=rows)
    ranks = np.minimum(random.zipf(1.3, (rows, 8)), common) - 1
    chosen = np.hstack([ranks, common + 5 * y[:, None] + random.integers(5, size=(rows, 2))])
    return pd.DataFrame({"text": list(map(" ".join, words[random.permuted(chosen, axis=1)])), "label": y})
