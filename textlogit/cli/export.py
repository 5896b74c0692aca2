"""`textlogit export`: a folder with the model and a classifier.py that needs only the standard library."""

import shlex
from argparse import Namespace

from textlogit.export.folder import export


def run(arguments: Namespace) -> None:
    script, weights = export(arguments.model, arguments.output)
    print(
        f"Wrote {script} and {weights}. They need only Python 3.9 or later. Import classifier, or run:\n"
        f"  python {shlex.quote(str(script))} < rows.jsonl"
    )
