"""A trained model, as programs use it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray

from textlogit.data.inputs import Inputs
from textlogit.data.python_inputs import one_row, pieces_of
from textlogit.inference import storage
from textlogit.inference.explain import Explanation, explain
from textlogit.inference.storage import Contents
from textlogit.inference.strongest import strongest_words
from textlogit.parallel.threads import thread_map


@dataclass(frozen=True, repr=False, eq=False)
class Model(Contents):
    """`X` is a column of texts or, for a model of several columns, a table that has them, such as a DataFrame."""

    @property
    def classes_(self) -> ndarray:
        return self.head.classes

    def __repr__(self) -> str:
        ngrams = sum(len(block.vocabulary) for block in self.scorer.featurizer.blocks)
        return f"<textlogit model: {len(self.classes_)} classes, {ngrams:,} n-grams>"

    def predict(self, X: Any) -> ndarray:
        """Return each row's label or, with several labels a row, a matrix of 0 and 1 in the order of `classes_`.

        Where the model abstains, that is None, or a row of zeros.
        """
        if self.head.outputs.exclusive and self.head.may_abstain:
            return np.array([labels[0] if labels else None for labels in self.predict_labels(X)], object)
        if self.head.outputs.exclusive:
            return self.classes_[self._joined(X, lambda scores: self.head.decide(scores).y)]
        return self._joined(X, lambda scores: self.head.answer(scores).indicator().astype(np.int64))

    def predict_labels(self, X: Any) -> list[list[Any]]:
        """Return a list of labels for each row. It is empty where the model abstains."""
        return [own for piece in self._map(X, lambda scores: self.head.answer(scores).to_lists()) for own in piece]

    def predict_proba(self, X: Any) -> ndarray:
        """Return rows × classes probabilities, in the order of `classes_`."""
        return self._joined(X, self.head.probabilities)

    def decision_function(self, X: Any) -> ndarray:
        """Return rows × classes scores or, with two classes, one score per row that is positive for the second."""
        return self._joined(X, lambda scores: scores[:, 0] if self.head.outputs.is_shared else scores)

    def explain(self, text: Any, label: Any = None) -> Explanation:
        """Return each word's share of the score of the likeliest label, or of `label`.

        `text` is a string or, for a model of several columns, a mapping from their names to one row's cells.
        """
        return explain(self.scorer, self.head, one_row(text, self.scorer.columns), label)

    def strongest_words(self, n: int = 10) -> dict[Any, list[tuple[str, float]]]:
        """Return for each label up to `n` words that speak for it, with their strengths, the strongest first."""
        return strongest_words(self.scorer, self.head, self.words, n)

    def save(self, path: str | Path) -> None:
        storage.write(self, path)

    def _map(self, X: Any, finish: Callable[[ndarray], Any]) -> list[Any]:
        def work(encode: Callable[[], list[Inputs]]) -> list[Any]:
            return [finish(self.scorer.scores(part)) for part in encode()]

        threads = 1 if self.scorer.encoder else None  # The encoder has its own.
        return [part for piece in thread_map(work, pieces_of(X, self.scorer.columns), threads) for part in piece]

    def _joined(self, X: Any, finish: Callable[[ndarray], ndarray]) -> ndarray:
        pieces = self._map(X, finish)
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def load(path: str | Path) -> Model:
    """Open a model file."""
    return Model(**vars(storage.read(path)))
