"""`textlogit run`: a preset as a DVC experiment."""

import shlex
import signal
from argparse import Namespace

from textlogit.common.errors import InputError
from textlogit.project.experiment import default_params, find_project, run_dvc
from textlogit.project.presets import overrides, read_preset


def run(arguments: Namespace) -> None:
    project = find_project()
    settings = overrides(read_preset(project, arguments.preset), arguments.set_param)
    command = ["exp", "run", *(word for setting in settings for word in ("-S", setting))]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, signal.default_int_handler)  # A closed terminal must restore params.yaml too.
    with default_params(project):
        print(f"From the default parameters: dvc {shlex.join(command)}", flush=True)
        status = run_dvc(project, command)
    if status:
        raise InputError(f"the preset {arguments.preset} failed, for the reason above; params.yaml is as you left it")
    print(
        f"metrics/ and models/ hold the outputs of the preset {arguments.preset} until the next `dvc repro`; "
        "params.yaml is as you left it.\n`dvc metrics show` prints the scores, and `dvc exp show` compares experiments."
    )
