"""One feature kind's matrices for the three parts of a dataset."""

from dataclasses import dataclass

from numpy import ndarray

from textlogit.data.split import TEST, TRAIN, VALIDATION
from textlogit.features.featurizer import Featurizer, fit_features
from textlogit.features.matrix import Matrix
from textlogit.settings.params import Kind
from textlogit.text.dataset import Dataset


@dataclass(frozen=True)
class Part:
    matrix: Matrix
    y: ndarray


@dataclass(frozen=True)
class Splits:
    """All that training needs. A part with no rows is None."""

    classes: int
    train: Part
    validation: Part | None
    test: Part | None


def fit_rows(dataset: Dataset, kind: Kind, rows: ndarray) -> tuple[Featurizer, Part]:
    y = dataset.y[rows]
    featurizer, matrix = fit_features(
        kind, dataset.tokens.take(rows), y, len(dataset.classes), dataset.vectors_of(rows, kind)
    )
    return featurizer, Part(matrix, y)


def featurize(dataset: Dataset, kind: Kind, with_test: bool = True) -> tuple[Featurizer, Splits]:
    """Fit on the training rows alone, so that nothing of the others' texts or labels leaks in."""
    featurizer, train = fit_rows(dataset, kind, dataset.rows(TRAIN))

    def held_out(part: int) -> Part | None:
        if not len(rows := dataset.rows(part)):
            return None
        return Part(featurizer.transform(dataset.tokens.take(rows), dataset.vectors_of(rows, kind)), dataset.y[rows])

    return featurizer, Splits(len(dataset.classes), train, held_out(VALIDATION), held_out(TEST) if with_test else None)
