"""Hatch's build hook. It packs the repository's own files that template.txt lists, for `textlogit init` to copy."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class TemplateHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # There, `init` finds the files where they are.
            return
        root, folder = Path(self.root), Path("textlogit/pipeline/template" if self.target_name == "wheel" else "")
        for pattern in (root / "textlogit/pipeline/template.txt").read_text(encoding="utf-8").split():
            for path in root.glob(pattern):
                build_data["force_include"][str(path)] = (folder / path.relative_to(root)).as_posix()
