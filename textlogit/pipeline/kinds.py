"""Which feature kind a stage is for, and clearing away the outputs of kinds that have left `features.use`."""

import os
from collections.abc import Collection
from pathlib import Path

from textlogit.errors import InputError


def stage_kind() -> str:
    """Return KIND of the stage NAME@KIND. As an argument, it would have to pass through a shell."""
    if kind := os.environ.get("DVC_STAGE", "").partition("@")[2]:
        return kind
    raise InputError("this stage runs once for each feature kind; run it as in `dvc repro train@tfidf`")


def remove_unused_kinds(used: Collection[str]) -> None:
    """Remove their files, which DVC's cache still holds.

    Later stages depend on the two whole folders. A file there that no stage owns would count in dvc.lock, but
    `dvc pull` would not bring it, so another clone would look out of date.
    """
    for folder in ("data/pipeline/features", "data/pipeline/runs"):
        for path in Path(folder).glob("*.safetensors"):
            if path.stem not in used:
                path.unlink()
