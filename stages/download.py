"""Fetch the corpus that `data.source` describes, or read the user's table, and find its columns."""

from textlogit.data.source import read_source
from textlogit.pipeline.settings import read_settings
from textlogit.pipeline.table_file import write_table
from textlogit.process import run_main


def main() -> None:
    write_table(read_source(read_settings("download").data, print))


if __name__ == "__main__":
    run_main(main)
