"""Examples, tokenized and split: what featurizing starts from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy import ndarray

from textlogit.arrays.strings import Strings
from textlogit.data.examples import TEST, TRAIN, Examples
from textlogit.data.split import related_rows, split_rows
from textlogit.data.targets import Targets
from textlogit.encoder.source import EncoderId
from textlogit.settings.params import Params, Preprocess
from textlogit.text.pool import Pool
from textlogit.text.tokenized import Tokenized, tokenize_inputs
from textlogit.text.tokens import Tokens

SMALL_TABLE = 2_000  # Rows


@dataclass(frozen=True)
class Encoded:
    encoder: EncoderId
    vectors: ndarray  # float32, a row per example


@dataclass(frozen=True, eq=False)
class Dataset:
    examples: Examples
    tokenized: Tokenized
    split: ndarray  # int8: TRAIN, VALIDATION or TEST
    encoded: Encoded | None = None  # For a feature kind with an encoder
    pool: Pool | None = None  # What else a model may learn from

    def __len__(self) -> int:
        return len(self.split)

    @cached_property
    def texts(self) -> Strings:
        """Each row's texts as one."""
        return self.examples.inputs.joined()

    @cached_property
    def tokens(self) -> Tokens:
        """The tokens of `texts`."""
        return self.tokenized.joined

    @property
    def targets(self) -> Targets:
        return self.examples.targets

    @property
    def groups(self) -> ndarray | None:
        return self.examples.groups

    @property
    def is_small(self) -> bool:
        """Whether a fifth of the rows would be too few for a test score, and the user has not chosen them."""
        return len(self) < SMALL_TABLE and self.examples.given_split is None

    def rows(self, *parts: int) -> ndarray:
        return np.flatnonzero(np.isin(self.split, parts))

    def taught_targets(self, rows: ndarray) -> Targets:
        """Return these rows' labels among the classes that a model learns. Test rows may have others."""
        return self.targets.take(rows).of_first_classes(self.examples.taught_classes)

    def weights_of(self, rows: ndarray) -> ndarray | None:
        """Return these rows' weights at a mean of 1, so that their unit changes nothing."""
        weights = self.examples.weights
        return None if weights is None else weights[rows] / weights[rows].mean()

    def groups_of(self, rows: ndarray) -> ndarray:
        """Number the independent units among these rows. Equal texts are one, and so are the rows of a group."""
        return related_rows(self.tokens.take(rows).text_numbers(), None if self.groups is None else self.groups[rows])

    def dealt(self, rows: ndarray, folds: int, seed: int) -> ndarray:
        """Return a fold for each of these rows. Each class's units are dealt out in turn."""
        units, targets = self.groups_of(rows), self.targets.take(rows)
        labels = np.zeros(int(units.max(initial=-1)) + 1, np.int16)
        labels[units[targets.rows_of_labels()]] = targets.labels
        order = np.random.default_rng([seed, 4]).permutation(len(labels))
        fold_of_unit = np.empty(len(labels), np.int64)
        fold_of_unit[order[np.argsort(labels[order], kind="stable")]] = np.arange(len(labels)) % folds
        return fold_of_unit[units]

    def vectors_of(self, rows: ndarray) -> ndarray | None:
        return self.encoded.vectors[rows] if self.encoded else None

    def retokenized(self, settings: Preprocess) -> "Dataset":
        """Return the dataset with other tokens, and without sentence vectors, which came from the old ones.

        A teacher's vectors stay. They only label the pool, and no model reads them of a row that it scores.
        """
        tokenized, pool = tokenize_inputs(self.examples.inputs, settings), self.pool
        if pool is not None:
            pool = replace(pool, tokenized=tokenize_inputs(pool.inputs, settings)).apart_from(tokenized.joined)
        return replace(self, tokenized=tokenized, encoded=None, pool=pool)


def one_row_each(units: ndarray) -> ndarray:
    """Return the place of each unit's first row."""
    return np.sort(np.unique(units, return_index=True)[1])


def prepare(examples: Examples, params: Params) -> Dataset:
    tokenized = tokenize_inputs(examples.inputs, params.preprocess)
    return Dataset(examples, tokenized, split_rows(examples, tokenized.joined, params.split, params.seed))


def split_notes(dataset: Dataset, params: Params, with_sizes: bool = True) -> Iterator[str]:
    """Tell the user how the rows were split, and what about them will spoil the result."""
    sizes, given = np.bincount(dataset.split, minlength=3), dataset.examples.given_split
    if with_sizes and dataset.split is not given:
        yield "Split into {:,} train, {:,} validation and {:,} test rows.".format(*sizes)
    if given is None and sizes[TEST] + 2 < params.split.test * len(dataset) / 2:
        most = np.bincount(related_rows(dataset.tokens.text_numbers(), dataset.groups)).max()
        yield (
            f"Too few rows could be held out: equal texts and groups stay on one side, and they tie up to {most:,} "
            "rows together. Remove the texts that many groups share, use smaller groups, or give a split column."
        )
    train = dataset.taught_targets(dataset.rows(TRAIN))
    if len(untaught := train.classes[train.rows_per_class() == 0]):
        others = f", nor {len(untaught) - 1:,} more" if len(untaught) > 1 else ""
        yield f"No train row has the label {str(untaught[0])!r}{others}; mark some as train."
    if not len(dataset.tokens.ids):
        yield "No text has a word or a symbol left to learn from; check the texts, and the tokens that are removed."
