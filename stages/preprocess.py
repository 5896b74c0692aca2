"""Clean, tokenize and split the table's usable rows."""

from textlogit.data.reading import examples_in
from textlogit.pipeline.dataset_file import write_dataset
from textlogit.pipeline.settings import read_settings
from textlogit.pipeline.table_file import read_table
from textlogit.process import run_main
from textlogit.text.dataset import prepare, split_notes


def main() -> None:
    params = read_settings("preprocess")
    dataset = prepare(examples_in(read_table(), params.data, print), params)
    for note in split_notes(dataset, params):
        print(note)
    write_dataset(dataset)


if __name__ == "__main__":
    run_main(main)
