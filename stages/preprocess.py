"""Clean, tokenize and split the labelled rows. Gather the unlabelled ones, and let any teacher encode them all."""

from textlogit.data.reading import examples_in
from textlogit.pipeline.dataset_file import write_dataset
from textlogit.pipeline.pool_file import write_pool
from textlogit.pipeline.settings import read_settings
from textlogit.pipeline.table_file import read_table
from textlogit.process import run_main
from textlogit.teaching.gathering import with_pool
from textlogit.text.dataset import prepare, split_notes


def main() -> None:
    params = read_settings("preprocess")
    dataset = prepare(examples_in(read_table(), params.data, print), params)
    for note in split_notes(dataset, params):
        print(note)
    write_dataset(dataset)
    write_pool(with_pool(dataset, params, print).pool)


if __name__ == "__main__":
    run_main(main)
