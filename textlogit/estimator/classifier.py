"""The Python interface: a scikit-learn estimator that does not need scikit-learn."""

import inspect
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy import ndarray

from textlogit import limits
from textlogit.data.python_inputs import as_classes, as_labels, as_strings
from textlogit.errors import InputError
from textlogit.estimator.routing import MetadataRouting
from textlogit.inference.explain import Explanation
from textlogit.inference.model import Model
from textlogit.text.dataset import prepare
from textlogit.training.checks import check_params
from textlogit.training.fitting import fit, small_grid


class TextClassifier(MetadataRouting):
    """The model of `textlogit train`. `fit` holds out a tenth of the rows to choose and calibrate, then refits on all.

    encoder: a Hugging Face model or a local folder, whose sentence vectors join the n-grams.
    class_weight: "balanced" makes every class count the same in training.
    metric: "accuracy" or "macro_f1", the validation score that chooses.
    learning_rates: the rates to try instead of the default ones.
    """

    def __init__(
        self,
        *,
        encoder: str | None = None,
        class_weight: str | None = None,
        metric: str = "accuracy",
        learning_rates: list[float] | None = None,
        epochs: int | str = "auto",
        remove_tokens: tuple[str, ...] = (),
        seed: int = 0,
    ) -> None:
        self.encoder = encoder
        self.class_weight = class_weight
        self.metric = metric
        self.learning_rates = learning_rates
        self.epochs = epochs
        self.remove_tokens = remove_tokens
        self.seed = seed

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from texts and their labels. Rows of one group stay on one side of the validation split."""
        params = small_grid(**self.get_params())
        check_params(params)
        texts, (classes, labels) = as_strings(X), as_classes(y)
        groups = None if groups is None else as_labels(groups, "groups")[1].astype(np.int64)
        _check_rows(len(texts), labels=labels, groups=groups)
        if not 2 <= len(classes) <= limits.MAX_CLASSES:
            raise InputError(f"the labels have {len(classes):,} distinct values; give 2 to {limits.MAX_CLASSES:,}")
        params = replace(params, split=replace(params.split, test=0.0))
        fitted = fit(prepare(texts, labels, classes, params, groups=groups), params)
        winner = fitted.results[fitted.winner]
        self.model_, self.classes_ = fitted.model, classes
        self.best_run_, self.validation_accuracy_ = winner.run, winner.validation_accuracy
        return self

    def predict(self, X: Any) -> ndarray:
        return self._model().predict(X)

    def predict_proba(self, X: Any) -> ndarray:
        return self._model().predict_proba(X)

    def decision_function(self, X: Any) -> ndarray:
        return self._model().decision_function(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy."""
        predicted, (classes, labels) = self.predict(X), as_classes(y)
        _check_rows(len(predicted), labels=labels, weights=sample_weight)
        return float(np.average(predicted == classes[labels], weights=sample_weight))

    def explain(self, text: str, label: Any = None) -> Explanation:
        return self._model().explain(text, label)

    def strongest_words(self, n: int = 10) -> dict[Any, list[tuple[str, float]]]:
        return self._model().strongest_words(n)

    def save(self, path: str | Path) -> None:
        self._model().save(path)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            if name not in self.get_params():
                raise InputError(f"unknown parameter {name}; choose from {', '.join(self.get_params())}")
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = (f"{k}={v!r}" for k, v in self.get_params().items() if repr(v) != repr(defaults[k].default))
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        inputs = InputTags(one_d_array=True, two_d_array=False, string=True)
        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags(), input_tags=inputs)

    def _model(self) -> Model:
        if not hasattr(self, "model_"):
            from textlogit.estimator.not_fitted import NotFittedError

            raise NotFittedError("this TextClassifier is not fitted yet; call fit(texts, labels) first")
        return self.model_


def _check_rows(texts: int, **columns: ndarray | None) -> None:
    for name, column in columns.items():
        if column is not None and len(column) != texts:
            raise InputError(f"there are {texts:,} texts but {len(column):,} {name}; give one for each text")
