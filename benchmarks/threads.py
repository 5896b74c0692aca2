"""What a second thread gains in a default fit, and how much of the fit no thread can share."""

import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.measure import Section, Table, duration, largest, timed, typical
from benchmarks.synthetic import make_table
from textlogit import TextClassifier
from textlogit.training import descent

_ROWS = 1_000_000


def threads(tables: list[Table], scratch: Path) -> list[Section]:
    made = make_table(_ROWS)
    jobs = {own.name: own.taught for own in (typical(tables), largest(tables))}
    jobs[f"{_ROWS:,} made-up rows"] = made["text"].to_pylist(), made["label"].to_pylist()
    rows = [["table", "one thread", "two threads", "serial share", "the descent loop's share"]]
    for name, taught in jobs.items():
        fit = partial(TextClassifier().fit, *taught)
        two = _on_threads(2, lambda: timed(fit)[0])  # noqa: B023
        one, in_loop = min(_on_threads(1, partial(_with_time_in_loop, fit)) for _ in range(1 if two > 3 else 3))
        rows.append([name, duration(one), duration(two), f"{2 * two / one - 1:.0%}", f"{in_loop / one:.0%}"])
    method = (
        "`TextClassifier().fit`. The serial share is what Amdahl's law makes of the two times. Tokenizing, counting "
        "and weighing go on in shards, and a small table's two fits side by side. The descent loop of one fit is "
        "always on one thread; its share is of the time on one."
    )
    return [Section("Threads", method, rows)]


def _on_threads(count: int, work: Callable[[], Any]) -> Any:
    with patch.dict(os.environ, TEXTLOGIT_THREADS=str(count)):
        return work()


def _with_time_in_loop(fit: Callable[[], Any]) -> tuple[float, float]:
    spent, kernel_for = [0.0], descent.descent_kernel

    def clocked(loop: Callable[..., None], *arguments: Any) -> None:
        start = time.perf_counter()
        loop(*arguments)
        spent[0] += time.perf_counter() - start

    with patch.object(descent, "descent_kernel", lambda *parts: partial(clocked, kernel_for(*parts))):
        return timed(fit, 1)[0], spent[0]
