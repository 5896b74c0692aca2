"""How a model's scores stand for its classes."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray


class Outputs(NamedTuple):
    """Each class has a score of its own, except that two exclusive classes share one, which is the second's lead."""

    classes: int
    exclusive: bool  # Whether each row has exactly one label

    @property
    def is_shared(self) -> bool:
        return self.exclusive and self.classes == 2

    @property
    def scores(self) -> int:
        """How many scores a row has."""
        return 1 if self.is_shared else self.classes

    def per_class(self, scores: ndarray) -> ndarray:
        """Return rows × classes scores in float64. Of two classes that share a score, the first has 0."""
        if not self.is_shared:
            return scores.astype(np.float64)
        both = np.zeros((2, len(scores)))  # Classes first in memory: NumPy is slow along a short last axis.
        both[1] = scores[:, 0]
        return both.T

    def likeliest(self, scores: ndarray) -> ndarray:
        """Return each row's class with the highest score."""
        return (scores[:, 0] > 0).astype(np.int64) if self.is_shared else scores.argmax(axis=1)

    def towards(self, label: int) -> ndarray:
        """Return the factors that turn a row's scores into how strongly it speaks for one class."""
        return np.array([2.0 * label - 1]) if self.is_shared else np.eye(1, self.classes, label)[0]

    def towards_each(self, scores: ndarray) -> ndarray:
        """Return the same for all classes at once, as rows × classes."""
        return np.hstack([-scores, scores]) if self.is_shared else scores
