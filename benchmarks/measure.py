"""What every benchmark uses: clocks, tables and the shape of a result."""

import gc
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numba.core.event import install_recorder

from textlogit.data.examples import Examples
from textlogit.data.reading import read_examples
from textlogit.evaluation.evaluate import evaluate_fit
from textlogit.settings.params import Data, Params
from textlogit.text.dataset import Dataset, prepare
from textlogit.training.defaults import small_grid
from textlogit.training.fitting import fit_and_test

CHECKOUT = Path(__file__).resolve().parents[1]
Labelled = tuple[list[str], list[Any]]  # Texts and their labels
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
    figures: dict[str, Any] = field(default_factory=dict)  # Matplotlib's, by the file names that `method` shows


@dataclass(frozen=True)
class Table:
    name: str
    path: Path
    examples: Examples  # As the commands read them
    rows: tuple[np.ndarray, ...]  # Of train, validation and test, as are the next two
    texts: tuple[list[str], ...]
    labels: tuple[list[Any], ...]  # For each row a label or, with several labels a row, a list

    @property
    def all_texts(self) -> list[str]:
        return [text for part in self.texts for text in part]

    @property
    def all_labels(self) -> list[Any]:
        return [label for part in self.labels for label in part]

    @property
    def taught(self) -> Labelled:
        """The texts and labels of train and validation."""
        return self.texts[0] + self.texts[1], self.labels[0] + self.labels[1]

    @property
    def test(self) -> Labelled:
        return self.texts[2], self.labels[2]

    @property
    def classes(self) -> int:
        return len(self.examples.targets.classes)

    def dataset(self, params: Params) -> Dataset:
        return prepare(self.examples, params)


def table_paths(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix not in ("", ".md"))


def read_table(path: Path, **settings: Any) -> Table:
    """`settings` are those of `Data`. A table without a split column gets textlogit's default split."""
    dataset = prepare(read_examples(Data(str(path), **settings)), Params())
    rows = tuple(dataset.rows(part) for part in range(3))
    texts = tuple(dataset.texts.take(own).to_list() for own in rows)
    targets = (dataset.targets.take(own) for own in rows)
    labels = tuple(own.classes[own.y].tolist() if own.exclusive else own.to_lists() for own in targets)
    return Table(path.name.split(".")[0], path, dataset.examples, rows, texts, labels)


def command_scores(examples: Examples, **settings: Any) -> dict[str, float]:
    """Return the test scores that `textlogit train` prints. `settings` are those of `small_grid`."""
    params = small_grid(**settings, examples=examples)
    dataset = prepare(examples, params)
    evaluation = evaluate_fit(fit_and_test(dataset, params))
    assert evaluation, f"{examples.origin.name} has no test rows"
    return evaluation.scores


def largest(tables: list[Table]) -> Table:
    return max(tables, key=lambda table: len(table.texts[0]))


def with_most_classes(tables: list[Table]) -> Table:
    return max(tables, key=lambda table: len(set(table.labels[0])))


def typical(tables: list[Table]) -> Table:
    """Return the two-class table, if there is one, whose texts are nearest to a hundred characters."""
    return min(tables, key=lambda t: (len(set(t.labels[0])) > 2, abs(np.mean(list(map(len, t.texts[0]))) - 100)))


def timed(function: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """Return the least time of some calls, and the result. One of over five seconds is the last, unless it compiled."""
    best, result = np.inf, None
    for _ in range(repeats):
        result = None
        gc.collect()
        with install_recorder("numba:compile") as compiles:
            start = time.perf_counter()
            result = function()
            best = min(best, time.perf_counter() - start)
        if best > 5 and not compiles.buffer:
            break
    return best, result


def run(*command: str | Path, **options: Any) -> subprocess.CompletedProcess[str]:
    # An installed package has its bytecode, so a checkout must be allowed to keep its own.
    options["env"] = {**options.get("env", os.environ), "PYTHONDONTWRITEBYTECODE": ""}
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    return done


def process(*command: str | Path, repeats: int = 1, cold: bool = False, **options: Any) -> tuple[float, int]:
    """Return a command's least wall time, and its peak memory in bytes. A run that compiles counts only if `cold`."""
    figures = []
    for _ in range(repeats):
        done = run(sys.executable, "-c", _WATCHER, *command, **options)
        if "Compiling kernels" in done.stderr and not cold:
            done = run(sys.executable, "-c", _WATCHER, *command, **options)
        seconds, peak = done.stdout.split()
        figures.append((float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024)))
    return min(figures)


def duration(seconds: float) -> str:
    unit, size = ("s", 1.0) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{seconds / size:.3g} {unit}" if seconds / size < 999 else f"{seconds / size:.0f} {unit}"


def with_lead(score: float, rival: float) -> str:
    return f"{score:.1f} ({score - rival:+.1f})"


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.1f} MB" if size < 1e8 else f"{size / 1e6:,.0f} MB"
