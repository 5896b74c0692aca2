"""Refuse a mistake in params.yaml before any work is done."""

from dataclasses import fields
from pathlib import Path

from ruamel.yaml import YAML

from textlogit.checks import check_params
from textlogit.common.config import read_params
from textlogit.common.errors import InputError
from textlogit.common.files import write_text
from textlogit.common.params import Kind
from textlogit.common.process import run_main


def main() -> None:
    params = read_params()
    check_params(params)
    written = YAML(typ="safe").load(Path("params.yaml"))["features"]
    for name in params.features.use:  # DVC tracks a kind's keys one by one, so none may be left to its default.
        if missing := [key.name for key in fields(Kind) if key.name not in written.get(name, {})]:
            raise InputError(f"features.{name} lacks {', '.join(missing)}; copy them from another kind in params.yaml")
    if not Path(params.data.source).exists():
        raise InputError(
            f"data.source: {params.data.source} does not exist; check the path. "
            "With --temp or --queue, give an absolute path or `dvc add` the table"
        )
    # All stages come after this file. It never changes, so it reruns none of them.
    write_text("data/pipeline/checked.txt", "params.yaml is valid\n")


if __name__ == "__main__":
    run_main(main)
