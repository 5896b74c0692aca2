"""A feature kind as training has learnt it, to apply to any rows."""

from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.features.block import Block
from textlogit.features.matrix import Matrix
from textlogit.features.readings import Role
from textlogit.text.tokenized import Tokenized


class Span(NamedTuple):
    """The matrix's columns that belong to one block."""

    role: Role
    column: int
    start: int
    stop: int


@dataclass(frozen=True)
class Featurizer:
    """The blocks stand side by side in the matrix, and any sentence vectors follow them."""

    blocks: tuple[Block, ...]
    vector_length: float = 1.0  # In training, the sentence vectors' factor. A model has it in its weights.

    @property
    def spans(self) -> list[Span]:
        stops = list(accumulate(block.width for block in self.blocks))
        return [Span(*b.reading, stop - b.width, stop) for b, stop in zip(self.blocks, stops, strict=True)]

    def transform(self, tokenized: Tokenized, vectors: ndarray | None = None) -> Matrix:
        return self.join([block.transform(block.reading.tokens(tokenized)) for block in self.blocks], vectors)

    def join(self, matrices: list[Matrix], vectors: ndarray | None) -> Matrix:
        matrix = Matrix.side_by_side(matrices)
        return matrix if vectors is None else replace(matrix, dense=vectors * np.float32(self.vector_length))
