"""Which of the project's files a module can import, at its top or inside a function."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[2]


def imported_files(module):
    found, waiting = set(), [module]
    while waiting:
        parts = waiting.pop().split(".")
        paths = [Path(*parts, "__init__.py"), Path(*parts[:-1], f"{parts[-1]}.py")]
        path = next((path for path in paths if (ROOT / path).is_file()), None)
        if path and path not in found:
            found.add(path)
            waiting += [".".join(parts[:-1] or parts), *_names(ast.parse((ROOT / path).read_bytes()))]
    return found


def _names(node):
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield node.module
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from _names(child)
