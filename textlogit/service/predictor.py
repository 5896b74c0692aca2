"""Answering a question as `textlogit predict` and `textlogit explain --json` would. It knows nothing of HTTP."""

from typing import Any

from pydantic_core import to_json

from textlogit.data.inputs import Inputs
from textlogit.inference.answers import Answers
from textlogit.inference.explain import explain
from textlogit.inference.explanation_json import as_json
from textlogit.inference.model import Model
from textlogit.parallel.threads import confined
from textlogit.service.limits import limits_of
from textlogit.service.questions import Question, QuestionReader


class Predictor:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.labels = [str(label) for label in model.classes_]
        self.limits = limits_of(model)
        self.reader = QuestionReader(model.scorer.columns, self.limits)
        self._label_text = dict(zip(model.classes_.tolist(), self.labels, strict=True))
        self._answers = {wanted: Answers(model, probabilities=wanted) for wanted in (False, True)}

    def answer(self, question: Question) -> bytes:
        """Return the response's JSON."""
        if not len(question.inputs):
            return b'{"predictions":[]}'
        with confined():  # One thread a request, and no text goes to a Dask cluster that the environment names.
            columns, _ = self._answers[question.probabilities].columns(question.inputs)
            rows = enumerate(zip(*(column.to_pylist() for column in columns), strict=True))
            # Row by row, because one call for all would hold the interpreter's lock, and with it the health route.
            return b'{"predictions":[%b]}' % b",".join([to_json(self._entry(question, at, row)) for at, row in rows])

    def _entry(self, question: Question, at: int, row: tuple[Any, ...]) -> dict[str, Any]:
        entry = {"prediction": row[0], "confidence": row[1]}
        if question.probabilities:
            entry["probabilities"] = dict(zip(self.labels, row[2:], strict=True))
        if question.explain:
            entry["explanation"] = self._explanation(question.inputs.span(at, at + 1))
        return entry

    def _explanation(self, row: Inputs) -> dict[str, Any]:
        found = as_json(explain(self.model.scorer, self.model.head, row))
        del found["predicted"]  # It stands beside the explanation already.
        return found | {"label": self._label_text[found["label"]]}
