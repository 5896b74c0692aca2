"""What goes to standard output: lines for people or, with --json, the JSON alone."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import Any


def speaker(arguments: Namespace) -> Callable[[str], None]:
    """Return the `print` for lines that people read. With --json they go to standard error."""
    return partial(print, file=sys.stderr if arguments.json else sys.stdout, flush=True)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))
