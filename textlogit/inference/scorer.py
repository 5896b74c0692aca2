"""From a row's input columns to its scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from textlogit.data.inputs import Columns, Inputs
from textlogit.encoder.source import EncoderId
from textlogit.errors import InputError
from textlogit.features.block import Block
from textlogit.features.featurizer import Featurizer, Span
from textlogit.inference.weights import Weights
from textlogit.settings.params import Preprocess
from textlogit.text.tokenized import Tokenized, tokenize_inputs


@dataclass(frozen=True, eq=False)
class Scorer:
    columns: Columns
    preprocess: Preprocess
    featurizer: Featurizer
    weights: Weights
    encoder: EncoderId | None = None
    hidden_from_encoder: tuple[str, ...] = ()  # The removed tokens, except in format 1, whose encoder saw them

    def scores(self, inputs: Inputs) -> ndarray:
        return self.scores_of(self.tokenize(inputs), self.vectors(inputs))

    def tokenize(self, inputs: Inputs) -> Tokenized:
        return tokenize_inputs(inputs, self.preprocess)

    def vectors(self, inputs: Inputs) -> ndarray | None:
        if self.encoder is None:
            return None
        from textlogit.features.embedding import sentence_vectors

        return sentence_vectors(self.encoder, inputs.joined(), self.hidden_from_encoder, self.preprocess.tokenizer)

    def scores_of(self, tokenized: Tokenized, vectors: ndarray | None = None) -> ndarray:
        """Score rows that are already tokenized and, for a model with an encoder, encoded."""
        matrix = self.featurizer.transform(tokenized, vectors if self.encoder else None)
        if matrix.columns != len(self.weights) - 1:
            raise InputError("the model's weights do not fit its encoder's vectors; train the model again")
        return self.weights.scores(matrix)

    def ngram_weights(self, block: Block, span: Span, ngrams: ndarray) -> ndarray:
        """Return n-grams × scores weights, for some n-grams of one block."""
        return block.weighting.ngram_weights(ngrams, block.arrays, lambda own: self.weights.rows(span.start + own))

    def with_ngrams(self, ngrams: Sequence[ndarray]) -> "Scorer":
        """Return the scorer with these n-grams of each block, in this order."""
        blocks, spans = self.featurizer.blocks, self.featurizer.spans
        rows = [
            span.start + (own if block.weighting.has_ngram_columns else np.arange(block.width))
            for block, span, own in zip(blocks, spans, ngrams, strict=True)
        ]
        weights = self.weights.take(np.concatenate([*rows, np.arange(spans[-1].stop, len(self.weights))]))
        return replace(self, featurizer=Featurizer(tuple(map(Block.take, blocks, ngrams))), weights=weights)
