"""What every benchmark uses: clocks, tables and the shape of a result."""

import gc
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from textlogit.arrays.strings import Strings
from textlogit.data.python_inputs import as_labels
from textlogit.data.reading import read_labelled
from textlogit.settings.params import Params
from textlogit.text.dataset import Dataset, prepare

TEXTLOGIT = (sys.executable, "-m", "textlogit")
# Linux hands a parent's peak memory down to its child, so a small process stands between the two.
_WATCHER = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


@dataclass(frozen=True)
class Ratio:
    job: str
    peer: str
    ours: float  # Seconds
    theirs: float
    target: float

    @property
    def value(self) -> float:
        return self.theirs / self.ours


@dataclass(frozen=True)
class Section:
    title: str
    method: str
    rows: Sequence[Sequence[str]] = ()  # The first is the header.
    ratios: list[Ratio] = field(default_factory=list)


@dataclass(frozen=True)
class Table:
    name: str
    path: Path
    texts: tuple[list[str], ...]  # Train, validation and test
    labels: tuple[list[str], ...]

    @property
    def all_texts(self) -> list[str]:
        return [text for part in self.texts for text in part]

    @property
    def all_labels(self) -> list[str]:
        return [label for part in self.labels for label in part]

    def dataset(self, params: Params) -> Dataset:
        classes, y = as_labels(self.all_labels)
        split = np.repeat(np.arange(3, dtype=np.int8), list(map(len, self.texts)))
        return prepare(Strings.of(self.all_texts), y, classes, params, split)


def read_folder(folder: Path) -> list[Table]:
    """Read every table of a folder. One without a split column gets textlogit's default split."""
    tables = []
    for path in sorted(path for path in folder.iterdir() if path.suffix not in ("", ".md")):
        table = read_labelled(str(path))
        texts, classes = np.array(table.texts.to_pylist(), object), np.array(table.classes, object)
        split = prepare(Strings.from_arrow(table.texts), table.y, classes, Params(), table.split).split
        parts = [tuple(column[split == part].tolist() for part in range(3)) for column in (texts, classes[table.y])]
        tables.append(Table(path.name.split(".")[0], path, *parts))
    return tables


def largest(tables: list[Table]) -> Table:
    return max(tables, key=lambda table: len(table.texts[0]))


def typical(tables: list[Table]) -> Table:
    """Return the two-class table, if there is one, whose texts are nearest to a hundred characters."""
    return min(tables, key=lambda t: (len(set(t.labels[0])) > 2, abs(np.mean(list(map(len, t.texts[0]))) - 100)))


def timed(function: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """Return the least time of some calls, and the result. A call of over five seconds is not repeated."""
    best, result = np.inf, None
    for _ in range(repeats):
        result = None
        gc.collect()
        start = time.perf_counter()
        result = function()
        best = min(best, time.perf_counter() - start)
        if best > 5:
            break
    return best, result


def process(*command: str | Path, repeats: int = 1, **options: Any) -> tuple[float, int]:
    """Return a command's least wall time, and its peak memory in bytes."""
    figures = []
    for _ in range(repeats):
        done = subprocess.run([sys.executable, "-c", _WATCHER, *command], capture_output=True, text=True, **options)
        if done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stderr}")
        seconds, peak = done.stdout.split()
        figures.append((float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024)))
    return min(figures)


def duration(seconds: float) -> str:
    unit, size = ("s", 1.0) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{seconds / size:.3g} {unit}" if seconds / size < 999 else f"{seconds / size:.0f} {unit}"


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.1f} MB" if size < 1e8 else f"{size / 1e6:,.0f} MB"
