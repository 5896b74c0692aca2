"""From a batch of a table to what the model reads of it, refusing or skipping the rows that it cannot read."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textlogit import limits
from textlogit.arrays.arrow import Column
from textlogit.data.class_names import with_class_names
from textlogit.data.inputs import Columns, Inputs
from textlogit.data.table_inputs import inputs_of
from textlogit.errors import InputError
from textlogit.tables.bad_rows import DAMAGED, SkippedRows, bad_row
from textlogit.tables.batch import Batch, Origin
from textlogit.tables.cells import as_bytes, checked_texts, text_column, undecodable_rows
from textlogit.tables.folders import Partition
from textlogit.tables.read import with_partition


def checked_inputs(
    batch: Batch, columns: Columns, origin: Origin, partition: Partition, skipped: SkippedRows | None
) -> tuple[Batch, Inputs]:
    """Return the rows that are not skipped, and their inputs."""
    named = with_partition(Batch(batch.table), partition)
    if columns.categories:  # A category that Hugging Face stores as numbers was learnt by its names.
        named = Batch(with_class_names(named.table))
    try:
        return batch, _inputs(named, columns, origin)
    except InputError:
        if skipped is None:
            raise
    faults = {row: fault for name in columns.names for row, fault in _faults(named.column(name)).items()}
    for row in sorted(faults):
        bad_row(skipped, origin.file, origin.numbers[row], faults[row])
    is_good = ~np.isin(np.arange(len(batch)), list(faults))
    return batch.filter(is_good), _inputs(named.filter(is_good), columns, Origin(origin.file, origin.numbers[is_good]))


def _inputs(batch: Batch, columns: Columns, origin: Origin) -> Inputs:
    before = int(origin.numbers[0]) - 1 if len(batch) else 0
    cells, texts = [checked_texts(batch.column(n), n, origin.file, before) for n in columns.names], len(columns.texts)
    return inputs_of(cells[:texts], cells[texts:], origin.file, origin.numbers)


def _faults(column: Column) -> dict[int, str]:
    if (cells := as_bytes(column)) is None:
        cells = text_column(column).cast(pa.large_binary())
    too_long = (
        row for row, size in enumerate(pc.binary_length(cells).to_pylist()) if (size or 0) > limits.MAX_TEXT_BYTES
    )
    faults = dict.fromkeys(too_long, f"the text is over {limits.MAX_TEXT_BYTES >> 20} MB")
    return faults | dict.fromkeys(undecodable_rows(cells), DAMAGED)
