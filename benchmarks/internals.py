"""What the hand-written vectors, the prefetching and the kernels' own cache gain over plain Numba."""

import json
import os
import shutil
import sys
from pathlib import Path

import pandas as pd

from benchmarks.loops import EPOCHS, against_plain
from benchmarks.measure import (
    CHECKOUT,
    TEXTLOGIT,
    Section,
    Table,
    duration,
    largest,
    process,
    run,
    typical,
    with_most_classes,
)
from benchmarks.page import table as markdown_table
from textlogit import TextClassifier

# Each is added to the end of a file of the kernels, in a copy of the package, where it replaces that file's function.
_NO_PREFETCH = """
@intrinsic
def prefetch(_, array, index):
    return types.void(array, index), lambda *_: None
"""
_NUMBAS_CACHE = """
def kernel(function):
    return numba.njit(cache=True, **OPTIONS)(function)
"""


def internals(tables: list[Table], scratch: Path) -> list[Section]:
    chosen = list({own.name: own for own in (typical(tables), largest(tables), with_most_classes(tables))}.values())
    blocks = [
        "The kernels' loops, written with the vectors of `kernels/simd.py`, against the same loops in plain Numba "
        f"with `fastmath`, which give the same results. Descent is {EPOCHS} epochs of the default settings on the "
        "`relevance` matrix, on one thread; only the kernel prefetches. The product is that matrix times the weights, "
        "as in prediction. The last column's loops are compiled anew for each number of classes and rates. In "
        "brackets is the time over textlogit's.",
        markdown_table(_vectors(chosen)),
        "The package against a copy whose `prefetch` does nothing. `fit` and `predict` are `TextClassifier`'s.",
        markdown_table(_prefetching(chosen, scratch)),
        "`textlogit predict` on ten rows, with the cache of `kernels/compiler.py` and with Numba's `cache=True`. A "
        "fresh copy of the package is what a clone, a new environment or `dvc exp run --temp` starts from, on a "
        "machine that has run the same kernels before. There, both sides also compile their Python to bytecode.",
        markdown_table(_caches(typical(tables), scratch)),
    ]
    return [Section("Internals", "\n\n".join(blocks))]


def _vectors(tables: list[Table]) -> list[list[str]]:
    rows = [["table", "job", "textlogit", "plain", "plain, with fixed sizes"]]
    for table in tables:
        rows += [[_name(table), job, *_cells(*times)] for job, times in against_plain(table).items()]
    return rows


def _prefetching(tables: list[Table], scratch: Path) -> list[list[str]]:
    command = [sys.executable, "-m", "benchmarks.loops", *(str(table.path) for table in tables)]
    ours, without = (
        json.loads(run(*command, cwd=copy, env=_with_cache_in(scratch)).stdout)
        for copy in (_copy(scratch / "prefetch"), _copy(scratch / "no prefetch", "simd.py", _NO_PREFETCH))
    )
    rows = [["table", "job", "textlogit", "no prefetching"]]
    for table, own, other in zip(tables, ours, without, strict=True):
        rows += [[_name(table), job, *_cells(own[job], other[job])] for job in own]
    return rows


def _caches(table: Table, scratch: Path) -> list[list[str]]:
    model, ten = scratch / "model", scratch / "ten.csv"
    TextClassifier().fit(table.texts[0], table.labels[0]).save(model)
    pd.DataFrame({"text": table.texts[2][:10]}).to_csv(ten, index=False)

    def start(copy: Path, repeats: int = 1) -> float:
        environment = _with_cache_in(scratch)
        return process(*TEXTLOGIT, "predict", model, ten, repeats=repeats, cold=True, cwd=copy, env=environment)[0]

    again, fresh = [], []
    for name, addition in {"own": "", "numba": _NUMBAS_CACHE}.items():
        first, second = (_copy(scratch / f"{name} {number}", "compiler.py", addition) for number in (1, 2))
        again.append(start(first, repeats=8))  # The first of these fills the cache.
        fresh.append(start(second))
    header = ["start", "textlogit", "Numba's cache"]
    return [header, ["a fresh process", *_cells(*again)], ["a fresh copy of the package", *_cells(*fresh)]]


def _copy(folder: Path, kernel_file: str = "simd.py", addition: str = "") -> Path:
    """Copy the code, as a clone would. `python -m` in that folder then runs the copy."""
    for package in ("textlogit", "benchmarks"):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(CHECKOUT / package, folder / package, ignore=ignore, copy_function=shutil.copy)
    with (folder / "textlogit" / "kernels" / kernel_file).open("a", encoding="utf-8") as file:
        file.write(addition)
    return folder


def _with_cache_in(scratch: Path) -> dict[str, str]:
    return os.environ | {"TEXTLOGIT_CACHE": str(scratch / "cache")}


def _name(table: Table) -> str:
    return f"{table.name}, {len(set(table.labels[0]))} classes"


def _cells(ours: float, *others: float) -> list[str]:
    return [duration(ours), *(f"{duration(other)} ({other / ours:.2f}×)" for other in others)]
