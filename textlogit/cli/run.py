"""`textlogit run`: a preset as a DVC experiment."""

import shlex
import signal
from argparse import Namespace

from textlogit.errors import InputError
from textlogit.pipeline.experiment import find_project, run_experiment
from textlogit.pipeline.pin import mismatch
from textlogit.pipeline.presets import overrides, read_preset


def run(arguments: Namespace) -> None:
    project = find_project()
    if refusal := mismatch(project):
        raise InputError(refusal)
    settings = overrides(read_preset(project, arguments.preset), arguments.set_param)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, signal.default_int_handler)  # A closed terminal must remove the copy too.
    options = [word for setting in settings for word in ("-S", setting)]
    print(f"From the default parameters: {shlex.join(['dvc', 'exp', 'run', *options])}", flush=True)
    if not run_experiment(project, settings):
        raise InputError(f"the preset {arguments.preset} failed, for the reason above; the project is as you left it")
    print(
        f"metrics/ and models/ hold the outputs of the preset {arguments.preset} until the next `dvc repro`; "
        "params.yaml is as you left it.\n`dvc metrics show` prints the scores, and `dvc exp show` compares experiments."
    )
