"""The stages of dvc.yaml. textlogit/pipeline/ reads and writes the files between them."""

import sys

from textlogit.signals import start_process

# `python -m stages.NAME` runs this file before the stage's slow imports, and sys.argv[0] is "-m" only until then.
# A program that merely imports a stage keeps its own signal handlers.
if sys.argv[0] == "-m":
    start_process()
