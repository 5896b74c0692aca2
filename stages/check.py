"""Refuse a mistake in params.yaml before any work is done, and give each later stage its settings."""

from pathlib import Path

from textlogit.pipeline.inputs import named_files, require
from textlogit.pipeline.links import write_links
from textlogit.pipeline.params_file import read_with_defaults
from textlogit.pipeline.settings import write_settings
from textlogit.process import run_main
from textlogit.training.checks import check_params


def main() -> None:
    params = read_with_defaults(Path("params.yaml"))
    check_params(params)
    files = named_files(params)
    require(files)
    write_links(Path(), [file.path for file in files])
    write_settings(params, files)


if __name__ == "__main__":
    run_main(main)
