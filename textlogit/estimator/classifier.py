"""`TextClassifier`."""

import inspect
from collections.abc import Mapping, Sequence, Sized
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy import ndarray

from textlogit import limits
from textlogit.data.examples import MANY_UNLABELLED, TRAIN, Examples, Origin, Unlabelled, labelled_groups_first
from textlogit.data.inputs import Columns
from textlogit.data.python_inputs import as_inputs, column_names
from textlogit.data.python_labels import as_labels, as_weights, is_nameless_matrix, labelled_part, with_gaps
from textlogit.data.targets import Targets
from textlogit.errors import InputError
from textlogit.estimator.routing import MetadataRouting
from textlogit.inference.explain import Explanation
from textlogit.inference.model import Model
from textlogit.messages import listed
from textlogit.settings.params import as_tuple
from textlogit.teaching.gathering import with_pool
from textlogit.text.dataset import prepare
from textlogit.training.checks import check_against_labels, check_params
from textlogit.training.defaults import small_grid
from textlogit.training.fitting import fit


class TextClassifier(MetadataRouting):
    """The model of `textlogit train`. `fit` chooses and calibrates on held-out rows, and then refits on all.

    text: a DataFrame's column or columns of texts. By default, all that `category` does not name.
    category: its column or columns of values, such as a channel or a product.
    encoder: a Hugging Face model or a local folder, whose sentence vectors join the n-grams.
    teacher: such an encoder, which is used in training only. It gains most with few labels and many unlabelled rows.
    max_unlabelled: the most unlabelled rows to learn from.
    class_weight: "balanced" makes every class count the same in training.
    metric: the validation score that chooses: "accuracy", which with several labels is "micro_f1"; "macro_f1"; or
        for two classes "average_precision".
    learning_rates: rates to choose from, instead of the default one.
    precision: answer only where right at least so often, and otherwise predict None. Or a mapping, by label.
    recall: a mapping from a label to the share of its rows that must be found.
    max_size: the largest size of the saved file, in bytes or as "1MB".

    After `fit`, `best_run_` is the chosen run and `validation_accuracy_` its score, from the labelled rows alone.
    `teaching_` says what came of unlabelled rows or a teacher, and is None if neither was tried.
    """

    def __init__(
        self,
        *,
        text: str | Sequence[str] | None = None,
        category: str | Sequence[str] | None = None,
        encoder: str | None = None,
        teacher: str | None = None,
        max_unlabelled: int | str = "auto",
        class_weight: str | None = None,
        metric: str = "accuracy",
        learning_rates: list[float] | None = None,
        epochs: int | str = "auto",
        remove_tokens: tuple[str, ...] = (),
        precision: float | Mapping[Any, float] | None = None,
        recall: Mapping[Any, float] | None = None,
        max_size: int | str | None = None,
        seed: int = 0,
    ) -> None:
        self.text = text
        self.category = category
        self.encoder = encoder
        self.teacher = teacher
        self.max_unlabelled = max_unlabelled
        self.class_weight = class_weight
        self.metric = metric
        self.learning_rates = learning_rates
        self.epochs = epochs
        self.remove_tokens = remove_tokens
        self.precision = precision
        self.recall = recall
        self.max_size = max_size
        self.seed = seed

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Learn from texts, or a table of them, and their labels. Rows of one group stay on one side of the split.

        `y` has a label for each row, or a list or set of labels for each, or is a rows × labels matrix of 0 and 1.
        A row whose label is None or NaN is unlabelled. Without a teacher, fewer than 50 such are refused as slips.
        """
        examples = _examples(X, y, self._columns_in(X), groups, sample_weight, 1 if self.teacher else MANY_UNLABELLED)
        settings = {key: value for key, value in self.get_params().items() if key not in ("text", "category")}
        for kind in ("precision", "recall"):
            if isinstance(settings[kind], Mapping):
                settings[kind] = {str(label): level for label, level in settings[kind].items()}
        params = small_grid(**settings, examples=examples)
        check_params(params)
        params = replace(params, split=replace(params.split, test=0.0))
        dataset = prepare(examples, params)
        check_against_labels(params, dataset.taught_targets(dataset.rows(TRAIN)))  # Before a teacher takes its time
        fitted = fit(with_pool(dataset, params), params)
        winner = fitted.results[fitted.winner]
        self.model_, self.classes_ = fitted.model, fitted.model.classes_
        self.best_run_, self.validation_accuracy_ = winner.run, winner.validation and winner.validation.main
        self.teaching_ = fitted.teaching
        return self

    def predict(self, X: Any) -> ndarray:
        return self._model().predict(X)

    def predict_labels(self, X: Any) -> list[list[Any]]:
        return self._model().predict_labels(X)

    def predict_proba(self, X: Any) -> ndarray:
        return self._model().predict_proba(X)

    def decision_function(self, X: Any) -> ndarray:
        return self._model().decision_function(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy. As in scikit-learn, a row is right only if `predict` gives exactly its labels.

        Unlabelled rows do not count, so that cross-validation can pass them along.
        """
        predicted, (truth, is_labelled) = self.predict(X), with_gaps(y, 1)
        _check_rows(len(predicted), labels=is_labelled, weights=sample_weight)
        weights = None if sample_weight is None else np.asarray(sample_weight)[is_labelled]
        if predicted.ndim == 1 and truth.exclusive:
            return float(np.average(predicted[is_labelled] == truth.classes[truth.y], weights=weights))
        is_nameless = is_nameless_matrix(y if is_labelled.all() else labelled_part(y)[0])
        is_by_place = is_nameless and len(truth.classes) == len(self.classes_)
        wanted = (replace(truth, classes=self.classes_) if is_by_place else truth).to_lists()
        given = compress(self.predict_labels(X), is_labelled)
        return float(np.average([set(a) == set(b) for a, b in zip(given, wanted, strict=True)], weights=weights))

    def explain(self, text: Any, label: Any = None) -> Explanation:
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
        classifier = ClassifierTags(multi_label=True)
        return Tags("classifier", TargetTags(required=True), classifier_tags=classifier, input_tags=inputs)

    def _columns_in(self, X: Any) -> Columns:
        texts, categories = (tuple(map(str, as_tuple(names))) for names in (self.text, self.category))
        if (names := column_names(X)) is None:
            if texts or categories:
                raise InputError(
                    f"the columns {listed(texts + categories)} are named, so pass a DataFrame that has them"
                )
            return Columns()
        columns = Columns(texts or tuple(str(name) for name in names if str(name) not in categories), categories)
        if not columns.texts or len(set(columns.names)) < len(columns.names):
            raise InputError(f"the table has the columns {listed(names)}; name each once, and at least one as `text`")
        return columns

    def _model(self) -> Model:
        if not hasattr(self, "model_"):
            from textlogit.estimator.not_fitted import NotFittedError

            raise NotFittedError("this TextClassifier is not fitted yet; call fit(texts, labels) first")
        return self.model_


def _examples(X: Any, y: Any, columns: Columns, groups: Any, sample_weight: Any, fewest_unlabelled: int) -> Examples:
    inputs, (targets, is_labelled) = as_inputs(X, columns), with_gaps(y, fewest_unlabelled)
    groups = None if groups is None else as_labels(groups, "groups")[1].astype(np.int64)
    weights = None if sample_weight is None else as_weights(sample_weight)
    _check_rows(len(inputs), labels=is_labelled, groups=groups, weights=weights)
    counts = np.ones(len(inputs), bool) if weights is None else weights > 0  # A row of weight 0 is no row.
    unlabelled = None
    if len(rows := np.flatnonzero(is_labelled & counts)) < len(inputs):
        others = np.flatnonzero(~is_labelled & counts)
        groups, other_groups = (None, None) if groups is None else labelled_groups_first(groups, rows, others)
        unlabelled = Unlabelled(inputs.take(others), others + 1, other_groups) if len(others) else None
        inputs, targets = inputs.take(rows), targets.take(np.flatnonzero(counts[is_labelled]))
        weights = None if weights is None else weights[rows]
        if targets.exclusive:
            used, numbers = np.unique(targets.y, return_inverse=True)
            targets = Targets(targets.classes[used], numbers.astype(np.int32))
    if not 2 <= len(targets.classes) <= limits.MAX_CLASSES:
        raise InputError(f"the labels have {len(targets.classes):,} distinct values; give 2 to {limits.MAX_CLASSES:,}")
    return Examples(inputs, targets, weights, groups, origin=Origin(columns=columns), unlabelled=unlabelled)


def _check_rows(texts: int, **columns: Sized | None) -> None:
    for name, column in columns.items():
        if column is not None and len(column) != texts:
            raise InputError(f"there are {texts:,} texts but {len(column):,} {name}; give one for each text")
