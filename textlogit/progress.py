"""Progress bars, shown on a terminal and only for work that lasts."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass

from textlogit.messages import counted

_SECONDS_BETWEEN_LOG_LINES = 30


@contextmanager
def progress(description: str, total: int | None, unit: str) -> Iterator[Callable[[int], object]]:
    """Yield a function that advances the bar by a number of units."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(desc=description, total=total, unit=unit, unit_scale=True, delay=0.5, leave=False) as bar:
        yield bar.update


@dataclass(frozen=True)
class Tally:
    files: int = 0
    rows: int = 0  # Those that were predicted
    kept: int = 0
    skipped: int = 0
    text_bytes: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*map(sum, zip(astuple(self), astuple(other), strict=True)))


class Meter:
    """Adds up the work of several threads."""

    def __init__(self, files: int | None, show: Callable[["Meter"], object]) -> None:
        self.tally, self._files, self._show = Tally(), files, show
        self._start, self._lock = time.monotonic(), threading.Lock()

    def add(self, tally: Tally) -> None:
        with self._lock:
            self.tally += tally
            self._show(self)

    def __str__(self) -> str:
        done = self.tally
        files = (
            counted(done.files, "file") if self._files is None else f"{done.files:,} of {counted(self._files, 'file')}"
        )
        rate = done.text_bytes / 1e6 / max(time.monotonic() - self._start, 1e-3)
        return f"{files}, {counted(done.rows, 'row')}, {rate:,.1f} MB/s"


@contextmanager
def throughput(files: int | None, in_logs: bool = False) -> Iterator[Meter]:
    """Show files, rows and MB of text a second. With `in_logs`, what is no terminal gets a line now and then."""
    if sys.stderr.isatty():
        from tqdm import tqdm

        with tqdm(bar_format="predicting: {desc} [{elapsed}]", delay=0.5, miniters=0, leave=False) as bar:
            yield Meter(files, lambda meter: (bar.set_description_str(str(meter), refresh=False), bar.update(0)))
        return
    last = time.monotonic()

    def log(meter: Meter) -> None:
        nonlocal last
        if in_logs and time.monotonic() - last >= _SECONDS_BETWEEN_LOG_LINES:
            last = time.monotonic()
            print(f"predicting: {meter}", file=sys.stderr)

    yield Meter(files, log)
