"""A trained model: everything that prediction needs."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import ndarray

from textlogit.arrays.strings import Strings
from textlogit.data.python_inputs import pieces_of
from textlogit.encoder.source import EncoderId
from textlogit.errors import InputError
from textlogit.features.embedding import sentence_vectors
from textlogit.features.featurizer import Featurizer
from textlogit.kernels.simd import LANES
from textlogit.parallel.threads import thread_map
from textlogit.settings.params import Preprocess
from textlogit.text.tokenizers import tokenize
from textlogit.text.tokens import Tokens
from textlogit.training.calibration import probabilities
from textlogit.training.metrics import predictions

if TYPE_CHECKING:
    from textlogit.inference.explain import Explanation


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    classes_: ndarray
    preprocess: Preprocess
    featurizer: Featurizer
    weights: ndarray  # float32: a row per column of the matrix, then the bias, then SPARE_ROWS of zeros
    temperature: float
    words: Strings  # The commonest training words, to list the strongest ones from
    encoder: EncoderId | None = None
    hidden_from_encoder: tuple[str, ...] = ()  # The removed tokens, except in format 1, whose encoder saw them
    text_column: str | None = None  # Of the table that it was trained on, if that had a name for it

    SPARE_ROWS = LANES  # The kernels read whole vectors, so up to seven numbers past the bias.

    def __repr__(self) -> str:
        return f"<textlogit model: {len(self.classes_)} classes, {len(self.featurizer.vocabulary):,} n-grams>"

    def predict(self, texts: Any) -> ndarray:
        """Return the most likely label of each text."""
        return self.classes_[self._map(texts, predictions)]

    def predict_proba(self, texts: Any) -> ndarray:
        """Return texts × classes probabilities, in the order of `classes_`."""
        return self._map(texts, lambda scores: probabilities(scores, self.temperature))

    def decision_function(self, texts: Any) -> ndarray:
        """Return texts × classes scores or, with two classes, one score per text that is positive for the second."""
        return self._map(texts, lambda scores: scores[:, 0] if scores.shape[1] == 1 else scores)

    def explain(self, text: str, label: Any = None) -> "Explanation":
        """Return each word's share of the score of the predicted label, or of `label`."""
        from textlogit.inference.explain import explain

        return explain(self, text, label)

    def strongest_words(self, n: int = 10) -> dict[Any, list[tuple[str, float]]]:
        """Return for each label up to `n` words that speak for it, with their strengths, the strongest first."""
        from textlogit.inference.explain import strongest_words

        return strongest_words(self, n)

    def save(self, path: str | Path) -> None:
        from textlogit.inference.storage import save

        save(self, path)

    def scores(self, tokens: Tokens, vectors: ndarray | None = None) -> ndarray:
        """Return rows × outputs scores, from the texts' tokens and, with an encoder, their sentence vectors."""
        matrix = self.featurizer.transform(tokens, vectors if self.encoder else None)
        if matrix.columns + 1 + self.SPARE_ROWS != len(self.weights):
            raise InputError("the model's weights do not fit its encoder's vectors; train the model again")
        return matrix.scores(self.weights, self.weights.shape[1])

    def vectors_of(self, texts: Strings) -> ndarray | None:
        if self.encoder is None:
            return None
        return sentence_vectors(self.encoder, texts, self.hidden_from_encoder, self.preprocess.tokenizer)

    def _map(self, texts: Any, finish: Callable[[ndarray], ndarray]) -> ndarray:
        def work(piece: Strings) -> ndarray:
            return finish(self.scores(tokenize(piece, self.preprocess), self.vectors_of(piece)))

        done = list(thread_map(work, pieces_of(texts), 1 if self.encoder else None))  # The encoder has its own threads.
        return done[0] if len(done) == 1 else np.concatenate(done)
