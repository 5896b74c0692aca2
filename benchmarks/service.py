"""`textlogit serve` under a bounded load on loopback. This process makes the load, and the service is another."""

import asyncio
import json
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil

from benchmarks.measure import TEXTLOGIT, Section, Table, duration, megabytes, typical
from textlogit import TextClassifier

_SECONDS = 20.0  # Of each load
_PATIENCE = 10  # Seconds, after which a request is an error
_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class _Load:
    name: str
    texts: int  # In each request
    connections: int
    explain: bool = False


_LOADS = [
    _Load("one text", 1, connections=1),
    _Load("one text", 1, connections=16),
    _Load("one text, explained", 1, connections=1, explain=True),
    _Load("100 texts", 100, connections=4),
    _Load("1,000 texts", 1000, connections=4),
]


@dataclass
class _Tally:
    latencies: list[float] = field(default_factory=list)  # Of the requests that succeeded
    errors: int = 0


def service(tables: list[Table], scratch: Path) -> list[Section]:
    table, model = typical(tables), scratch / "model.safetensors"
    TextClassifier().fit(table.texts[0], table.labels[0]).save(model)
    header = ["request", "connections", "requests a second", "texts a second", "median", "99th percentile", "errors"]
    rows = [[*header, "memory at the start", "at the end"]]
    with _serving(model) as (process, port):
        for load in _LOADS:
            requests = _requests(table.texts[2], load)
            before, start = process.memory_info().rss, time.perf_counter()
            tally = asyncio.run(_apply(load, requests, port))
            rate, after = len(tally.latencies) / (time.perf_counter() - start), process.memory_info().rss
            rates = f"{rate:,.0f}", f"{rate * load.texts:,.0f}"
            times = map(duration, np.percentile(tally.latencies, [50, 99])) if tally.latencies else ("", "")
            memory = megabytes(before), megabytes(after)
            rows.append([load.name, str(load.connections), *rates, *times, f"{tally.errors:,}", *memory])
    method = (
        f"One `textlogit serve` with the default model of `{table.name}` takes these loads in turn, {_SECONDS:g} s "
        "each, from a second process on loopback. Each connection stays open, and sends its next request of held-out "
        "texts when it has the last one's answer. An error is any outcome but status 200 with a prediction for each "
        "text. Memory is the service's resident size."
    )
    return [Section("The service", method, rows)]


@contextmanager
def _serving(model: Path) -> Iterator[tuple[psutil.Process, int]]:
    with subprocess.Popen([*TEXTLOGIT, "serve", model, "--port", "0"], stdout=subprocess.PIPE, text=True) as process:
        try:
            if not (ready := process.stdout and process.stdout.readline()):
                raise RuntimeError("textlogit serve did not start")
            yield psutil.Process(process.pid), int(ready.rpartition(":")[2])
        finally:
            process.terminate()


def _requests(texts: list[str], load: _Load) -> Iterator[bytes]:
    """Make whole requests beforehand, so that the load takes as little of the machine as it can."""
    supply, requests = cycle(texts), []
    for _ in range(max(len(texts) // load.texts, 1)):
        body = json.dumps({"texts": list(islice(supply, load.texts)), "explain": load.explain}).encode()
        head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        requests.append(b"%bContent-Length: %d\r\n\r\n%b" % (head, len(body), body))
    return cycle(requests)


async def _apply(load: _Load, requests: Iterator[bytes], port: int) -> _Tally:
    tally, end = _Tally(), time.perf_counter() + _SECONDS

    async def converse() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        with closing(writer):
            while (start := time.perf_counter()) < end:
                writer.write(next(requests))
                async with asyncio.timeout(_PATIENCE):
                    head = await reader.readuntil(b"\r\n\r\n")
                    body = await reader.readexactly(int(_LENGTH.findall(head)[0]))
                if head.startswith(b"HTTP/1.1 200") and body.count(b'"prediction":') == load.texts:
                    tally.latencies.append(time.perf_counter() - start)
                else:
                    tally.errors += 1

    async def caller() -> None:
        while time.perf_counter() < end:
            try:
                await converse()
            except (OSError, asyncio.IncompleteReadError):  # A timeout is an OSError too.
                tally.errors += 1

    await asyncio.gather(*(caller() for _ in range(load.connections)))
    return tally
