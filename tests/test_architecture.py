"""Imports go the way that docs/architecture.md says."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
FOLDERS = re.findall(r"^\| `(\w+)/`", (ROOT / "docs/architecture.md").read_text(encoding="utf-8"), re.MULTILINE)


def imported_by(folder):
    nodes = [node for path in ROOT.glob(f"textlogit/{folder}/*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    plain = {name.name for node in nodes if isinstance(node, ast.Import) for name in node.names}
    return plain | {f"{n.module}.{name.name}" for n in nodes if isinstance(n, ast.ImportFrom) for name in n.names}


def test_the_page_lists_every_folder():
    assert set(FOLDERS) == {path.parent.name for path in ROOT.glob("textlogit/*/__init__.py")}


def test_each_folder_imports_only_from_those_above_it():
    for place, folder in enumerate(FOLDERS):
        later = tuple(f"textlogit.{name}." for name in FOLDERS[place + 1 :])
        assert [name for name in imported_by(folder) if name.startswith((*later, "stages"))] == [], folder


def test_the_numerical_code_knows_nothing_of_files_or_dvc():
    for folder in ("features", "training"):
        unwanted = ("pathlib", "dvc", "textlogit.files", "textlogit.tables", "textlogit.settings.config")
        assert [name for name in imported_by(folder) if name.startswith(unwanted)] == [], folder
