"""Fetch the corpus that `data.source` describes, or read the user's table."""

from textlogit.corpora.load import is_description, load_corpus
from textlogit.pipeline.settings import read_settings
from textlogit.pipeline.table_file import labelled, write_source
from textlogit.process import run_main
from textlogit.tables.read import read_table


def main() -> None:
    data = read_settings("download").data
    if is_description(data.source):
        table = load_corpus(data.source)
    else:
        table = read_table(data.source, data.encoding, (data.text, data.label, data.split, data.group), labelled=True)
    labelled(table, data)  # A missing column stops the run here.
    write_source(table)


if __name__ == "__main__":
    run_main(main)
