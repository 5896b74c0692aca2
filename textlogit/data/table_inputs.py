"""From a table's input columns to `Inputs`."""

import numpy as np
from numpy import ndarray

from textlogit import limits
from textlogit.arrays.arrow import Column
from textlogit.arrays.ragged import lengths_of
from textlogit.arrays.strings import Strings
from textlogit.data.inputs import Inputs
from textlogit.errors import InputError
from textlogit.tables.cells import without_nulls


def inputs_of(texts: list[Column], categories: list[Column], source: object, rows: ndarray | range) -> Inputs:
    """Take columns of text, and refuse a cell that is too long. `rows` are their rows' numbers."""
    columns = [Strings.from_arrow(without_nulls(column)) for column in [*texts, *categories]]
    for column in columns:
        if (
            len(column.data) > limits.MAX_TEXT_BYTES
            and (sizes := lengths_of(column.offsets)).max() > limits.MAX_TEXT_BYTES
        ):
            row, most = rows[int(np.argmax(sizes > limits.MAX_TEXT_BYTES))], limits.MAX_TEXT_BYTES >> 20
            raise InputError(f"{source}, row {row}: the text is over {most} MB; shorten it")
    return Inputs(tuple(columns[: len(texts)]), tuple(columns[len(texts) :]))
