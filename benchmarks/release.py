"""Beside another checkout, such as the last release: each table's default fit, and the default pipeline."""

import json
import os
import shutil
import sys
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.measure import CHECKOUT, Labelled, Ratio, Section, Table, duration, megabytes, process, run, with_lead

_TURNS = 2


class Fitted(NamedTuple):
    seconds: float
    accuracy: float  # In percent
    size: int  # Of the model file


def fit_in(checkout: Path, taught: Labelled, test: Labelled, scratch: Path) -> Fitted:
    """Fit `TextClassifier()` in a process that imports this checkout."""
    script, given = Path(__file__).with_name("timed_fit.py"), scratch / "rows.json"
    given.write_text(json.dumps([*taught, *test]), encoding="utf-8")
    return Fitted(*json.loads(run(sys.executable, script, given, scratch / "model", env=_importing(checkout)).stdout))


def release(checkout: Path, tables: list[Table], scratch: Path) -> list[Section]:
    version = run(sys.executable, "-m", "textlogit", "--version", cwd=checkout).stdout.split()[-1]
    rows = [["table", f"accuracy, {version}", "now", f"fit, {version}", "now", f"model file, {version}", "now"]]
    changes = []
    for table in tables:
        (their_time, theirs, their_size), (seconds, ours, size) = (
            fit_in(own, table.taught, table.test, scratch) for own in (checkout, CHECKOUT)
        )
        changes.append(ours - theirs)
        times, sizes = map(duration, (their_time, seconds)), [megabytes(their_size), megabytes(size)]
        sizes[1] += f" (1/{their_size / size:.1f})"
        rows.append([table.name, f"{theirs:.1f}", with_lead(ours, theirs), *times, *sizes])
    rows.append(["mean", "", f"{fmean(changes):+.2f}", "", "", "", ""])
    method = (
        "`TextClassifier` with no settings, on the train and validation rows, scored on the test rows. The targets: "
        "the mean accuracy falls by at most 0.1, and no table's by over 0.5, or 1.0 with 500 test rows or fewer; a "
        "table that is cross-validated takes at most twice the time; and the files of the tables with many classes "
        "or long texts are an eighth of the size or less. `dvc repro` runs the default grid in a fresh copy of each "
        "version, with an empty DVC cache."
    )
    ratio = Ratio("default `dvc repro`", f"version {version}", *_pipelines([CHECKOUT, checkout], scratch), 2)
    return [Section("Beside the release", method, rows, [ratio])]


def _importing(checkout: Path) -> dict[str, str]:
    return os.environ | {"PYTHONPATH": str(checkout), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}


def _pipelines(checkouts: list[Path], scratch: Path) -> tuple[float, float]:
    copies = [scratch / str(number) for number in range(len(checkouts))]
    for checkout, copy in zip(checkouts, copies, strict=True):
        shutil.copytree(checkout, copy, ignore=shutil.ignore_patterns(".venv", ".git", "cache", "tmp", ".*_cache"))
        run("git", "init", cwd=copy)

    def from_nothing(copy: Path) -> float:
        for made in (".dvc/cache", "data/pipeline", "models"):
            shutil.rmtree(copy / made, ignore_errors=True)
        return process(sys.executable, "-m", "dvc", "repro", cold=True, cwd=copy, env=_importing(copy))[0]

    # The versions take turns, so that a slow spell of the machine falls on both. The first turn may compile.
    ours, theirs = map(min, zip(*([from_nothing(copy) for copy in copies] for _ in range(_TURNS)), strict=True))
    return ours, theirs
