"""The stages of dvc.yaml. textlogit/pipeline/ reads and writes the files between them."""

import sys

from textlogit.signals import exit_on_signals

# `python -m stages.NAME` runs this file before the stage's slow imports, and sys.argv[0] is "-m" only until then.
# A program that merely imports a stage keeps its own signal handlers.
if sys.argv[0] == "-m":
    exit_on_signals()
