"""The winning run, trained on any rows and finished as the settings ask."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

from numpy import ndarray

from textlogit.features.weightings import WEIGHTINGS
from textlogit.inference.scorer import Scorer
from textlogit.inference.storage import Contents, encoded
from textlogit.settings.params import Kind, Params
from textlogit.settings.sizes import bytes_of
from textlogit.text.dataset import Dataset
from textlogit.training.mixing import Mixing
from textlogit.training.runs import Result
from textlogit.training.scorers import score_rows, train_scorer
from textlogit.training.shrinking import bytes_for_scorer, rounded, rounded_within, within
from textlogit.training.student import Student, student_of


@dataclass(frozen=True)
class ScorerMaker:
    dataset: Dataset
    winner: Result
    params: Params
    teaches: bool = False  # Whether the dataset's pool is learnt from too

    @property
    def kind(self) -> Kind:
        return self.params.features.kinds[self.winner.features]

    @cached_property
    def max_size(self) -> int | None:
        return bytes_of(self.params.model.max_size)

    def train(self, rows: ndarray) -> Scorer:
        """Return a scorer whose weights are not yet rounded."""
        return self.trained(self.student(rows))

    def student(self, rows: ndarray) -> Student:
        """Without `teaches`, it learns from these rows alone."""
        settings = self.dataset, rows, self.kind, self.winner.run, self.params
        return student_of(*settings) if self.teaches else Student(partial(train_scorer, *settings))

    def trained(self, student: Student) -> Scorer:
        return within(self._room(self.max_size), student.train) if self.max_size else student.train(None)

    def finish(self, scorer: Scorer, mixing: Mixing | None = None, model: Contents | None = None) -> Scorer:
        """Mix and round the weights. Given the model that they are for, its whole file keeps to the largest size."""
        scorer = replace(scorer, weights=mixing.applied_to(scorer.weights)) if mixing else scorer
        if self.max_size and model:
            return rounded_within(self.max_size, scorer, lambda own: len(encoded(replace(model, scorer=own))))
        if self.max_size:
            return rounded_within(self._room(self.max_size), scorer)
        # Without a refit, the model stays exactly the run that the grid scored.
        return rounded(scorer) if self.params.model.refit and WEIGHTINGS[self.kind.weighting].normalized else scorer

    def held_out_scores(self, scorer: Scorer, rows: ndarray) -> ndarray:
        """The usual rounding is too fine to matter to a head, but that for a largest size is not."""
        return score_rows(self.finish(scorer) if self.max_size else scorer, self.dataset, rows)

    def _room(self, size: int) -> int:
        return bytes_for_scorer(size, self.dataset.targets.classes)
