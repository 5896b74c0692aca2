"""One feature kind's matrices for the three parts of a dataset."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from textlogit import limits
from textlogit.arrays.vocabulary import Vocabulary
from textlogit.data.examples import TEST, TRAIN, VALIDATION
from textlogit.data.targets import Targets
from textlogit.features.featurizer import Featurizer, Span
from textlogit.features.fitting import fit_features
from textlogit.features.label_names import name_rows
from textlogit.features.readings import Reading
from textlogit.features.statistics import Supervision
from textlogit.features.streamed import AnyMatrix, matrix_of
from textlogit.settings.params import Kind, Params, Selection
from textlogit.text.dataset import Dataset
from textlogit.text.tokens import Tokens


@dataclass(frozen=True)
class Part:
    matrix: AnyMatrix
    targets: Targets
    weights: ndarray | None = None  # Of training rows

    @property
    def supervision(self) -> Supervision:
        return Supervision(self.targets, self.weights)


@dataclass(frozen=True)
class Splits:
    """All that training needs. A part with no rows is None."""

    train: Part
    validation: Part | None
    test: Part | None
    spans: tuple[Span, ...] = ()


def fit_rows(
    dataset: Dataset,
    kind: Kind,
    rows: ndarray,
    params: Params,
    with_crosses: bool = True,
    for_sparse_weights: bool = False,
    vocabularies: Mapping[Reading, Vocabulary] | None = None,
    more_words: Tokens | None = None,
) -> tuple[Featurizer, Part]:
    """Learn the features from these rows. With several labels a row, rows of the labels' names follow them.

    Unless the weights will be sparse, the n-grams are so few that each can have a weight for every class.
    """
    tokenized, targets, weights = dataset.tokenized.take(rows), dataset.taught_targets(rows), dataset.weights_of(rows)
    vectors, min_df = dataset.vectors_of(rows) if kind.encoder else None, kind.min_df
    if not targets.exclusive:
        names, their_targets = name_rows(targets.classes, tokenized, params.preprocess)
        tokenized, targets = tokenized.followed_by(names), Targets.join([targets, their_targets])
        weights = None if weights is None else np.pad(weights, (0, len(names)), constant_values=1)
        vectors = None if vectors is None else np.pad(vectors, [(0, len(names)), (0, 0)])
        min_df = max(min_df, 2)  # An n-gram of one row would take a weight for every label, and gains nothing.
    most = None if for_sparse_weights else limits.MAX_WEIGHTS // len(targets.classes)
    selection, supervision = Selection(min_df, kind.top_k, most), Supervision(targets, weights)
    featurizer, matrix = fit_features(
        kind.ngrams, selection, tokenized, supervision, vectors, with_crosses, vocabularies, more_words
    )
    return featurizer, Part(matrix, targets, weights)


def featurize(
    dataset: Dataset, kind: Kind, params: Params, with_test: bool = True, for_sparse_weights: bool = False
) -> tuple[Featurizer, Splits]:
    """Fit on the training rows alone, so that nothing of the others' texts or labels leaks in."""
    featurizer, train = fit_rows(dataset, kind, dataset.rows(TRAIN), params, for_sparse_weights=for_sparse_weights)

    def held_out(part: int) -> Part | None:
        if not len(rows := dataset.rows(part)):
            return None
        vectors = dataset.vectors_of(rows) if kind.encoder else None
        matrix = matrix_of(featurizer, dataset.tokenized.take(rows), vectors)
        return Part(matrix, dataset.targets.take(rows) if part == TEST else dataset.taught_targets(rows))

    test = held_out(TEST) if with_test else None
    return featurizer, Splits(train, held_out(VALIDATION), test, tuple(featurizer.spans))
