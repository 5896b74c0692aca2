"""Category columns that give a label away, as one does that was filled in after the label was known."""

from collections.abc import Iterator

import numpy as np
from numpy import ndarray

from textlogit.arrays.csr import Csr
from textlogit.arrays.ragged import lengths_of
from textlogit.audit.giveaway import gives_away, marking_values, rows_labelled
from textlogit.audit.results import CategoryShortcut
from textlogit.text.dataset import Dataset
from textlogit.text.tokens import Tokens


def find_category_shortcuts(dataset: Dataset) -> tuple[CategoryShortcut, ...]:
    return tuple(
        found for column in range(len(dataset.tokenized.categories)) if (found := _judge_column(dataset, column))
    )


def category_names(dataset: Dataset) -> tuple[str, ...]:
    """Columns that came from Python may have no names."""
    count = len(dataset.tokenized.categories)
    return dataset.examples.origin.columns.categories or tuple(f"category {at + 1}" for at in range(count))


def value_numbers(category: Tokens) -> ndarray:
    """Number each row's value. An empty cell is one more value, since being empty can give a label away too."""
    numbers = np.full(len(category), len(category.keys), np.int32)
    numbers[lengths_of(category.offsets) > 0] = category.ids
    return numbers


def _judge_column(dataset: Dataset, column: int) -> CategoryShortcut | None:
    values = value_numbers(dataset.tokenized.categories[column])
    given = sorted(_labels_given_away(dataset, values), key=lambda found: -found[2])
    if not given:
        return None
    labels, their_values, right, marked = zip(*given, strict=True)
    example = dataset.examples.inputs.categories[column].take(np.flatnonzero(values == their_values[0])[:1])
    return CategoryShortcut(
        column=category_names(dataset)[column],
        labels=tuple(str(dataset.targets.classes[label]) for label in labels),
        value=example.to_list()[0],
        coverage=sum(right) / int(dataset.targets.rows_per_class()[list(labels)].sum()),
        precision=sum(right) / sum(marked),
    )


def _labels_given_away(dataset: Dataset, values: ndarray) -> Iterator[tuple[int, int, int, int]]:
    """Yield a label, its commonest marking value, and the rows that its values mark rightly and in all."""
    matrix = Csr(np.arange(len(values) + 1), values, np.ones(len(values), np.float32))
    for label, marking in marking_values(dataset, matrix, int(values.max()) + 1).items():
        holds, own = np.isin(values, marking), rows_labelled(dataset.targets, label)
        if gives_away(holds, own):
            yield label, int(marking[0]), int((holds & own).sum()), int(holds.sum())
