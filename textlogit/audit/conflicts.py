"""Rows that look the same to the model, and have different labels."""

import numpy as np
from numpy import ndarray

from textlogit.arrays.ragged import lengths_of
from textlogit.audit.categories import value_numbers
from textlogit.audit.label_sets import label_set_numbers, labels_in_words
from textlogit.audit.results import Conflict, Conflicts
from textlogit.text.dataset import Dataset

_EXAMPLES = 20


def find_conflicts(dataset: Dataset, text_numbers: ndarray) -> Conflicts:
    numbers, labels = _with_categories(dataset, text_numbers), label_set_numbers(dataset.targets)
    one_label = np.empty(int(numbers.max()) + 1, labels.dtype)
    one_label[numbers] = labels
    mixed = np.zeros(len(one_label), bool)
    mixed[numbers[(one_label[numbers] != labels) & (lengths_of(dataset.tokens.offsets) > 0)]] = True
    involved, examples = np.flatnonzero(mixed[numbers]), []
    their_numbers = numbers[involved]
    for number in np.flatnonzero(mixed)[:_EXAMPLES]:
        equal = involved[their_numbers == number]
        firsts = np.sort(equal[np.unique(labels[equal], return_index=True)[1]])
        [text] = dataset.texts.take(firsts[:1]).to_list()
        names = tuple(labels_in_words(dataset, own) for own in dataset.targets.take(firsts).to_lists())
        examples.append(Conflict(text, tuple(dataset.examples.rows[firsts].tolist()), names))
    return Conflicts(int(mixed.sum()), len(involved), tuple(examples))


def _with_categories(dataset: Dataset, numbers: ndarray) -> ndarray:
    """Tell equal texts apart where a category differs, since that may be why their labels do."""
    for category in dataset.tokenized.categories:
        numbers = np.unique(numbers * (len(category.keys) + 1) + value_numbers(category), return_inverse=True)[1]
    return numbers
