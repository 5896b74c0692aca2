"""`python -m stages NAME` runs a stage, but first refuses a textlogit other than the one that the project pins.

The refusal must come before the stage's own imports, which another version may not have.
"""

import runpy
import sys

try:
    from textlogit.pipeline.pin import mismatch
except ImportError as error:
    sys.exit(
        f"error: this Python lacks the project's version of textlogit ({error}); activate the project's environment, "
        "run `pip install -r textlogit-pin.txt`, or move to an installed newer version with `textlogit upgrade`"
    )

if refusal := mismatch():
    sys.exit(f"error: {refusal}")
runpy.run_module(f"stages.{sys.argv[1]}", run_name="__main__")
