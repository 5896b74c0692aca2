"""Refuse a mistake in params.yaml before any work is done, and give each later stage its settings."""

from pathlib import Path

from textlogit.pipeline.inputs import optional_files, require, require_source, source_path
from textlogit.pipeline.links import watch
from textlogit.pipeline.params_file import read_with_defaults
from textlogit.pipeline.settings import write_settings
from textlogit.process import run_main
from textlogit.training.checks import check_params


def main() -> None:
    params = read_with_defaults(Path("params.yaml"))
    check_params(params)
    require_source(source_path(params))
    files = optional_files(params)
    require(files)
    if not watch(Path(), files):
        print("Links cannot stand for these files, so dvc.yaml now has this stage look at them on every run.")
    write_settings(params, files)


if __name__ == "__main__":
    run_main(main)
