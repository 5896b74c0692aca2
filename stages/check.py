"""Refuse a mistake in params.yaml before any work is done, and give each later stage its settings."""

from pathlib import Path

from textlogit.checks import check_params
from textlogit.common.process import run_main
from textlogit.project.inputs import named_files, require
from textlogit.project.links import write_links
from textlogit.project.params_file import read_with_defaults
from textlogit.project.settings import write_settings


def main() -> None:
    params = read_with_defaults(Path("params.yaml"))
    check_params(params)
    files = named_files(params)
    require(files)
    write_links(Path(), [file.path for file in files])
    write_settings(params, files)


if __name__ == "__main__":
    run_main(main)
