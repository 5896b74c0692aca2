"""`textlogit upgrade`: bring a project to the installed version."""

from argparse import Namespace

from textlogit.pipeline.experiment import find_project
from textlogit.pipeline.pin import installed_version
from textlogit.pipeline.upgrade import upgrade_project


def run(arguments: Namespace) -> None:
    upgrade_project(find_project())
    print(
        f"The project now has the stages of textlogit {installed_version()}, and is pinned to it. "
        "`git diff --cached` shows the changes, with any edits of yours to dvc.yaml or stages/ that they undo. Next:\n"
        '  dvc repro && git add -A && git commit -m "Upgrade textlogit"'
    )
