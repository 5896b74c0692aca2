"""Clearing away the outputs of feature kinds that have left `features.use`."""

from collections.abc import Collection
from pathlib import Path


def remove_unused_kinds(used: Collection[str]) -> None:
    """Remove their files, which DVC's cache still holds.

    Later stages depend on the two whole folders. A file there that no stage owns would count in dvc.lock, but
    `dvc pull` would not bring it, so another clone would look out of date.
    """
    for folder in ("data/pipeline/features", "data/pipeline/runs"):
        for path in Path(folder).glob("*.safetensors"):
            if path.stem not in used:
                path.unlink()
