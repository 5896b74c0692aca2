"""What an encoder's name means: a local folder, or a model on Hugging Face."""

import os
import re
from pathlib import Path

HUB_NAME = re.compile(r"(?P<owner>\w[\w.-]*)/\w[\w.-]*(@.+)?")
MODELS_FOLDER = "models"  # A project's own folder, which a new clone does not have yet.


def local_folder(name: str) -> Path | None:
    """Return the folder's absolute path, whether or not it exists, or None for OWNER/MODEL and OWNER/MODEL@REVISION."""
    workspace = _workspace()
    if match := HUB_NAME.fullmatch(name):
        # A slip in encoders/minilm must not fetch a stranger's model of that name.
        owner = match["owner"]
        if owner != MODELS_FOLDER and not (workspace / owner).is_dir() and not Path(owner).is_dir():
            return None
    return (workspace / os.path.expanduser(name)).resolve()  # noqa: PTH111 (Path.expanduser fails on an unknown ~user)


def _workspace() -> Path:
    """Return the current folder or, in a DVC experiment, its counterpart in the user's own project.

    `dvc exp run --temp` and `--queue` run in a copy that lacks what git ignores, and is deleted afterwards.
    For an experiment, DVC_ROOT is the project that was copied.
    """
    here = Path.cwd()
    if "DVC_EXP_BASELINE_REV" in os.environ and "DVC_ROOT" in os.environ:
        for root in (here, *here.parents):
            if (root / ".dvc").is_dir():
                return Path(os.environ["DVC_ROOT"]) / here.relative_to(root)
    return here
