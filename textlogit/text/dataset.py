"""Labelled texts, tokenized and split: what featurizing starts from."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from textlogit.arrays.strings import Strings
from textlogit.data.split import TEST, TRAIN, related_rows, split_rows
from textlogit.encoder.source import EncoderId
from textlogit.settings.params import Kind, Params
from textlogit.text.tokenizers import tokenize
from textlogit.text.tokens import Tokens


@dataclass(frozen=True)
class Encoded:
    encoder: EncoderId
    vectors: ndarray  # float32, a row per text


@dataclass(frozen=True)
class Dataset:
    texts: Strings
    tokens: Tokens
    y: ndarray  # int32, indices into `classes`
    classes: ndarray
    split: ndarray  # int8: TRAIN, VALIDATION or TEST
    groups: ndarray | None = None  # int64, from 0
    encoded: Encoded | None = None  # For a feature kind with an encoder
    text_column: str | None = None  # The table's name for the texts, if it has one

    def rows(self, *parts: int) -> ndarray:
        return np.flatnonzero(np.isin(self.split, parts))

    def vectors_of(self, rows: ndarray, kind: Kind) -> ndarray | None:
        return self.encoded.vectors[rows] if self.encoded and kind.encoder else None

    def groups_of(self, rows: ndarray) -> ndarray | None:
        return None if self.groups is None else self.groups[rows]


def prepare(
    texts: Strings,
    y: ndarray,
    classes: ndarray,
    params: Params,
    split: ndarray | None = None,
    groups: ndarray | None = None,
) -> Dataset:
    tokens = tokenize(texts, params.preprocess)
    return Dataset(texts, tokens, y, classes, split_rows(tokens, y, params.split, params.seed, split, groups), groups)


def split_notes(dataset: Dataset, params: Params, given: ndarray | None) -> Iterator[str]:
    """Tell the user how the rows were split, and what about them will spoil the result."""
    sizes, y = np.bincount(dataset.split, minlength=3), dataset.y
    if dataset.split is not given:
        yield "Split into {:,} train, {:,} validation and {:,} test rows.".format(*sizes)
    if given is None and sizes[TEST] + 2 < params.split.test * len(y) / 2:
        most = np.bincount(related_rows(dataset.tokens, dataset.groups)).max()
        yield (
            f"Too few rows could be held out: equal texts and groups stay on one side, and they tie up to {most:,} "
            "rows together. Remove the texts that many groups share, use smaller groups, or give a split column."
        )
    if len(untaught := np.setdiff1d(np.arange(len(dataset.classes)), y[dataset.split == TRAIN])):
        others = f", nor {len(untaught) - 1:,} more" if len(untaught) > 1 else ""
        yield f"No train row has the label {str(dataset.classes[untaught[0]])!r}{others}; mark some as train."
    if not len(dataset.tokens.ids):
        yield "No text has a word or a symbol left to learn from; check the texts, and the tokens that are removed."
