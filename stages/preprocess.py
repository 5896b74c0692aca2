"""Clean, tokenize and split the table's usable rows."""

import numpy as np

from textlogit.arrays.strings import Strings
from textlogit.pipeline.dataset_file import write_dataset
from textlogit.pipeline.settings import read_settings
from textlogit.pipeline.table_file import read_source
from textlogit.process import run_main
from textlogit.text.dataset import prepare, split_notes


def main() -> None:
    params = read_settings("preprocess")
    table = read_source(params.data)
    print(f"Read {table.read:,} rows with {len(table.classes):,} labels.", *table.notes, sep="\n")
    classes = np.array(table.classes, object)
    dataset = prepare(Strings.from_arrow(table.texts), table.y, classes, params, table.split, table.groups)
    for note in split_notes(dataset, params, table.split):
        print(note)
    write_dataset(dataset, table.rows, table.read)


if __name__ == "__main__":
    run_main(main)
