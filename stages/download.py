"""Fetch the corpus that `data.source` describes, or read the user's table."""

from stages.source import labelled, write_source
from textlogit.common.config import read_params
from textlogit.common.process import run_main
from textlogit.data.source import read_source, table_reader
from textlogit.tables.corpora import is_description, load_corpus


def main() -> None:
    data = read_params().data
    if is_description(data.source):
        table = load_corpus(data.source)
    else:
        table = read_source(table_reader([data.source], data, print))
    labelled(table, data)  # A missing column stops the run here.
    write_source(table)


if __name__ == "__main__":
    run_main(main)
