"""Imports go the way that docs/architecture.md says."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
from ruamel.yaml import YAML

ROOT = Path(__file__).parent.parent
FOLDERS = re.findall(r"^\| `(\w+)/`", (ROOT / "docs/architecture.md").read_text(encoding="utf-8"), re.MULTILINE)
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path.read_text(encoding="utf-8")
    for path in sorted(ROOT.glob("textlogit/**/*.py"))
}


def imports_of(source):
    """Return the full names that a module imports, inside functions and for type checking too."""
    nodes = list(ast.walk(ast.parse(source)))
    plain = {name.name for node in nodes if isinstance(node, ast.Import) for name in node.names}
    assert not any(node.level for node in nodes if isinstance(node, ast.ImportFrom)), "write the module's full name"
    return plain | {f"{n.module}.{name.name}" for n in nodes if isinstance(n, ast.ImportFrom) for name in n.names}


IMPORTS = {module: imports_of(source) for module, source in SOURCES.items()}


def imported_by(folder):
    return {name for module, names in IMPORTS.items() if module.split(".")[1:2] == [folder] for name in names}


def test_the_page_lists_every_folder():
    assert set(FOLDERS) == {path.parent.name for path in ROOT.glob("textlogit/*/__init__.py")}


def test_each_folder_imports_only_from_those_above_it():
    for place, folder in enumerate(FOLDERS):
        later = tuple(f"textlogit.{name}." for name in FOLDERS[place + 1 :])
        public = tuple(f"textlogit.{name}" for name in ("Model", "TextClassifier", "load"))  # These hide their folder.
        assert [name for name in imported_by(folder) if name.startswith((*later, *public, "stages"))] == [], folder


def test_the_modules_beside_the_folders_import_from_none_of_them():
    folders = tuple(f"textlogit.{name}." for name in FOLDERS)
    for module in {path.stem for path in ROOT.glob("textlogit/*.py")} - {"__init__", "__main__"}:
        assert [name for name in imported_by(module) if name.startswith(folders)] == [], module


def test_no_imports_go_round_in_a_circle():
    def module_of(name):
        return name if name in SOURCES else name.rpartition(".")[0]

    graph = {module: set(map(module_of, names)) & SOURCES.keys() for module, names in IMPORTS.items()}
    assert "textlogit.parallel.cluster" in graph["textlogit.parallel.jobs"]  # An import inside a function
    assert set(TopologicalSorter(graph).static_order()) == set(SOURCES)  # It raises an error that names the circle.


def test_the_numerical_code_knows_nothing_of_files_or_dvc():
    for folder in ("features", "training"):
        unwanted = ("pathlib", "dvc", "textlogit.files", "textlogit.tables", "textlogit.settings.config")
        # The small grid takes an encoder's folder as a Path, and has its arguments checked. It opens no file.
        allowed = {"textlogit.training.defaults": {"pathlib.Path", "textlogit.settings.config.parse_params"}}
        for module in (module for module in SOURCES if module.startswith(f"textlogit.{folder}.")):
            assert {name for name in IMPORTS[module] if name.startswith(unwanted)} <= allowed.get(module, set()), module


def test_loading_and_predicting_import_nothing_that_trains():
    code = "import sys, textlogit; textlogit.load(sys.argv[1]).predict(['good']); print(*sys.modules)"
    model = ROOT / "tests/inference/format1.safetensors"
    modules = subprocess.check_output([sys.executable, "-c", code, model], cwd=ROOT, text=True).split()
    names = "training", "evaluation", "audit", "report", "kernels.descent", "kernels.optimizers", "kernels.losses"
    assert "textlogit.inference.model" in modules
    assert [module for module in modules if module.startswith(tuple(f"textlogit.{name}" for name in names))] == []


def test_the_stages_folder_holds_only_stages():
    stages = YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"]
    assert {path.stem for path in ROOT.glob("stages/*.py")} - {"__init__", "__main__"} == set(stages)


def test_rounding_up_is_written_once():
    assert [module for module, source in SOURCES.items() if "-(-" in source] == ["textlogit.arithmetic"]


def possessive_patterns(source):
    """Return the strings, and the pieces of f-strings, that have `*+`, `++`, `?+`, `{m,n}+` or an atomic group."""
    strings = [n.value for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Constant)]
    strings = [s.decode("latin-1") if isinstance(s, bytes) else s for s in strings if isinstance(s, str | bytes)]

    def without_literals(pattern):
        return re.sub(r"\[\^?\]?[^\]]*\]", "x", re.sub(r"\\.", "x", pattern))

    return [string for string in strings if re.search(r"[*+?}]\+|\(\?>", without_literals(string))]


@pytest.mark.parametrize("source", ["'a*+'", 'rb"[^,]++"', "f'{x}?+'", "'a{2,}+'", "'(?>a)'"])
def test_a_possessive_quantifier_is_noticed(source):
    assert possessive_patterns(source) and not possessive_patterns(r"r'[*+]\++\*+'")


def test_no_regular_expression_has_a_possessive_quantifier():
    """They match wrongly before Python 3.11.5."""
    assert {module: found for module, source in SOURCES.items() if (found := possessive_patterns(source))} == {}
