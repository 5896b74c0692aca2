"""`textlogit init`: a new git and DVC project."""

import shlex
from argparse import Namespace
from pathlib import Path

from textlogit.pipeline.create import create_project


def run(arguments: Namespace) -> None:
    for note in create_project(Path(arguments.folder), arguments.preset):
        print(note)
    print(
        f"Made the project {arguments.folder}. To use your own table, set data.source in its params.yaml. "
        f"Then, with this environment active:\n  cd {shlex.quote(arguments.folder)} && dvc repro"
    )
