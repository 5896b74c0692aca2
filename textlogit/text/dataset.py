"""Labelled texts, tokenized and split: what featurizing starts from."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from textlogit.common.params import Kind, Params
from textlogit.encoder.source import EncoderId
from textlogit.text.split import split_rows
from textlogit.text.strings import Strings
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
