"""Labelled rows, with all that is known about where they came from."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy import ndarray

from textlogit.data.inputs import Columns, Inputs
from textlogit.data.targets import Targets

if TYPE_CHECKING:
    import pyarrow as pa

PARTS = ("train", "validation", "test")
TRAIN, VALIDATION, TEST = range(3)
MANY_UNLABELLED = 50  # Fewer rows without a label are more likely slips.


@dataclass(frozen=True)
class Origin:
    """What is true of the table as a whole."""

    name: str = ""  # As messages call it
    columns: Columns = field(default_factory=Columns)
    group_column: str | None = None
    label_separator: str | None = None  # Between the labels of a cell
    skipped: int = 0  # Rows with no text, no label or no weight
    test_only_classes: int = 0  # The last so many classes stand only in test rows, so no model learns of them.
    lacks_test: bool = False  # Only validation rows were given, so the test rows are still to be drawn.
    suggested_rows: tuple[int, ...] = ()  # The labelled rows that `textlogit suggest` chose, as `Examples.rows`


@dataclass(frozen=True, eq=False)
class Unlabelled:
    """Rows with a text and no label, except those that the user has set aside for validation or test."""

    inputs: Inputs
    rows: ndarray  # As `Examples.rows`
    groups: ndarray | None = None  # A group that labelled rows have too has their number.

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, places: ndarray) -> "Unlabelled":
        groups = None if self.groups is None else self.groups[places]
        return Unlabelled(self.inputs.take(places), self.rows[places], groups)


@dataclass(frozen=True, eq=False)
class Examples:
    """The labelled rows of a table. Every array, and `others`, has one entry for each."""

    inputs: Inputs
    targets: Targets
    weights: ndarray | None = None  # How much each row counts in training; above 0
    groups: ndarray | None = None  # int64, from 0. The rows of a group stay in one part.
    given_split: ndarray | None = None  # int8: TRAIN, VALIDATION or TEST
    table_rows: ndarray | None = None  # See `rows`.
    others: "pa.Table | None" = None  # The columns with no role
    origin: Origin = field(default_factory=Origin)
    unlabelled: Unlabelled | None = None

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def rows(self) -> ndarray:
        """Where to find each row: the first under the header is 1, and blank and skipped rows take a number too."""
        return np.arange(1, len(self) + 1) if self.table_rows is None else self.table_rows

    @property
    def taught_classes(self) -> int:
        return len(self.targets.classes) - self.origin.test_only_classes


def labelled_groups_first(groups: ndarray, labelled: ndarray, unlabelled: ndarray) -> tuple[ndarray, ndarray]:
    """Return the groups of both sets of rows. Those of the labelled rows are numbered from 0, without gaps."""
    is_other = np.ones(groups.max() + 1, bool)
    is_other[groups[labelled]] = False
    numbers = np.argsort(np.argsort(is_other, kind="stable"))
    return numbers[groups[labelled]], numbers[groups[unlabelled]]
