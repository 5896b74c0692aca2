"""From a row's input columns to its scores."""

from dataclasses import dataclass

from numpy import ndarray

from textlogit.data.inputs import Columns, Inputs
from textlogit.encoder.source import EncoderId
from textlogit.errors import InputError
from textlogit.features.featurizer import Featurizer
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
        if matrix.columns != len(self.weights.of_columns):
            raise InputError("the model's weights do not fit its encoder's vectors; train the model again")
        return self.weights.scores(matrix)
