"""Running jobs on a Dask cluster.

Each worker gets its own copy of the function, with the data that all jobs share, and a job looks that copy up
where it lands. As a Dask dependency, the copy would cancel its jobs when lost, draw them all to the workers that
hold it, and be dropped and sent again by the memory manager.
"""

import hashlib
import logging
import pickle
import platform
import sys
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import cloudpickle
import dask.config
from distributed import Client, Future, KilledWorker, get_worker
from distributed.client import FutureCancelledError
from distributed.scheduler import NoWorkerError

from textlogit.errors import InputError
from textlogit.parallel.threads import confined, stop_if_cancelled

PATIENCE = 5  # Seconds to wait for the scheduler before an error, and for a worker before a notice.
_LIBRARIES = ("distributed", "numba", "numpy", "pyarrow", "nltk")
_ENCODER_LIBRARIES = ("onnxruntime", "tokenizers")  # A worker may lack these until a job needs them.
_MOST_TRIES = 10
_JOBS_AHEAD = 3  # For each thread. An adaptive cluster grows only while jobs are waiting.


def cluster_slots(address: str) -> int:
    with _connected(address) as client:
        return max(_threads(client), 1)  # An adaptive cluster has no worker until it has jobs.


def cluster_map(address: str, function: Callable[[Any], Any], items: Iterable[Any], most: int | None) -> Iterator[Any]:
    """Like `map`, with at most `most` items running on one worker. It reads only a few items ahead."""
    with _connected(address) as client:  # Dask frees a client's data when it disconnects, even if it was killed.
        batch = _Batch(client, _Shared(function, most))
        for item in items:
            batch.add(item)
            while len(batch.jobs) > _JOBS_AHEAD * batch.slots:
                yield batch.next_result()
        while batch.jobs:
            yield batch.next_result()


class _Shared:
    """What a worker keeps for all jobs of a batch."""

    def __init__(self, function: Callable[[Any], Any], most: int | None) -> None:
        self.function, self.most = function, most
        self.turn = threading.Semaphore(most) if most else nullcontext()

    def __reduce__(self) -> tuple[Any, ...]:
        # Dask's own arrays may arrive read-only or unaligned. Those inside one pickle arrive as they left.
        return _unpack, (_pack(self.function), self.most)

    def __call__(self, item: bytes) -> bytes:
        with self.turn, confined():
            return _pack(self.function(pickle.loads(item)))


def _unpack(function: bytes, most: int | None) -> _Shared:
    return _Shared(pickle.loads(function), most)


def _pack(value: Any) -> bytes:
    if (pa := sys.modules.get("pyarrow")) and isinstance(value, pa.Table):
        sink = pa.BufferOutputStream()  # Pickled as it is, a slice would take its whole table along.
        with pa.ipc.new_stream(sink, value.schema) as writer:
            writer.write_table(value)
        value = pa.ipc.open_stream(sink.getvalue()).read_all()
    return cloudpickle.dumps(value, protocol=5)


@dataclass
class _Job:
    item: bytes
    future: Future


class _Batch:
    """Jobs in their order. One that lands on a worker without the shared data returns None, and is sent again."""

    def __init__(self, client: Client, shared: _Shared) -> None:
        self.client, self.shared = client, shared
        self.name = name = f"textlogit-{uuid.uuid4().hex}"
        self.copies: dict[str, Future] = {}
        self.jobs: deque[_Job] = deque()

        def textlogit_job(item: bytes) -> bytes | None:
            """Being nested, this travels as code, so the scheduler and unchecked workers need not import it."""
            worker = get_worker()
            copy: Any = worker.data.get(f"{name}-{worker.id}")
            return copy(item) if copy else None

        self.run = textlogit_job
        self._supply_workers()

    def add(self, item: Any) -> None:
        packed = _pack(item)
        self.jobs.append(_Job(packed, self._submit(packed)))

    def next_result(self) -> Any:
        tries = 0
        while tries < _MOST_TRIES + self.slots:  # In a growing cluster, each new worker may cost the job a try.
            tries += 1
            if (result := self._wait(self.jobs[0].future)) is not None:
                self.jobs.popleft()
                return pickle.loads(result)
            self._supply_workers()  # The job met a worker that has joined or restarted since.
            for job in self.jobs:
                if job.future.status == "finished" and self._wait(job.future) is None:
                    job.future = self._submit(job.item)
        raise InputError("the Dask workers keep losing their data; see their logs, or give them more memory")

    def _submit(self, item: bytes) -> Future:
        # An item travels inside its task, so that Dask can run it again if its worker ends.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            return self.client.submit(self.run, item, pure=False)

    def _wait(self, future: Future) -> bytes | None:
        """Wait even if there is no worker: an adaptive cluster starts one for this job, which may take minutes."""
        worker_seen, announced = time.monotonic(), False
        while True:
            stop_if_cancelled()
            try:
                return future.result(timeout=0.5)
            except TimeoutError:
                if future.status == "error":
                    return future.result()  # It may be the job's own TimeoutError.
            if threads := _threads(self.client):
                self.slots, worker_seen, announced = threads, time.monotonic(), False
            elif not announced and time.monotonic() - worker_seen > PATIENCE:
                logging.getLogger(__name__).warning(
                    "Waiting for a Dask worker. Unless the cluster starts its own, start one with `dask worker`, "
                    "or press Ctrl-C and unset DASK_SCHEDULER_ADDRESS."
                )
                announced = True

    def _supply_workers(self) -> None:
        """Check every worker, and send the shared data to those that lack it."""
        self.slots = max(_threads(self.client), 1)
        with _answering(self.client):
            replies = self.client.run(_introduce, on_error="return")
        # A worker that cannot be reached has just ended. Its jobs go to the others.
        workers = {address: reply for address, reply in replies.items() if not isinstance(reply, OSError)}
        for address, reply in workers.items():
            _check_worker(address, reply)
        for address, (worker, _) in workers.items():
            if (key := f"{self.name}-{worker}") not in self.copies:
                # The worker may have left since it replied. The scheduler raises KeyError once it has noticed.
                with suppress(OSError, KeyError):
                    self.copies |= self.client.scatter({key: self.shared}, workers=[address], direct=False)


@contextmanager
def _connected(address: str) -> Iterator[Client]:
    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:  # Dask raises the last two for TLS settings.
        raise _unreachable(address, error) from error
    try:
        yield client
    except KilledWorker as error:
        raise InputError("one job ended several Dask workers; see their logs, or give them more memory") from error
    except NoWorkerError as error:  # Only from a scheduler that has a `no-workers-timeout`.
        raise InputError(
            "the Dask cluster has no workers; start one with `dask worker`, or unset DASK_SCHEDULER_ADDRESS"
        ) from error
    except FutureCancelledError as error:
        raise _lost() from error
    finally:
        client.close()


def _unreachable(address: str, error: Exception) -> InputError:
    advice = "start it, or correct or unset DASK_SCHEDULER_ADDRESS"
    if address.startswith(("tls://", "wss://")):
        advice = f"set ca-file, client.cert and client.key under distributed.comm.tls in Dask's settings, {advice}"
    cause = "TLS needs certificates" if "ssl_context" in str(error) else " ".join(str(error).split())
    return InputError(f"cannot reach a Dask scheduler at {address} ({cause}); {advice}")


@contextmanager
def _answering(client: Client) -> Iterator[None]:
    if client.status != "running":
        raise _lost()
    try:
        yield
    except OSError as error:
        raise _lost() from error


def _lost() -> InputError:
    return InputError("the Dask scheduler stopped or restarted; run again, or unset DASK_SCHEDULER_ADDRESS")


def _threads(client: Client) -> int:
    with _answering(client):
        return sum(client.nthreads().values())


def _check_worker(address: str, reply: Any) -> None:
    if isinstance(reply, BaseException):
        raise InputError(
            f"the Dask worker {address} cannot import this textlogit ({reply}); "
            "install there the very textlogit that you run, as docs/cluster.md says, and restart the worker"
        )
    for name, ours in _versions().items():
        theirs = reply[1].get(name)
        if theirs != ours and (name not in _ENCODER_LIBRARIES or (theirs and ours)):
            raise InputError(
                f"the Dask worker {address} has {name} {theirs or 'missing'}, and this process has {ours}; "
                "install the same there, and restart the worker"
            )


def _introduce(dask_worker: Any) -> tuple[str, dict[str, str | None]]:
    return dask_worker.id, _versions()


@cache  # A worker keeps the code that it first imported, whatever becomes of the files.
def _versions() -> dict[str, str | None]:
    """Each project holds its own copy of the package, so only the source text tells whether two are the same."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py")):
        digest.update(f"{name}\0{(package / name).read_text(encoding='utf-8')}\0".encode())
    versions: dict[str, str | None] = {
        "Python": ".".join(platform.python_version_tuple()[:2]),
        "textlogit source": digest.hexdigest()[:12],
    }
    for library in _LIBRARIES + _ENCODER_LIBRARIES:
        versions[library] = next((found.version for found in metadata.distributions(name=library)), None)
    return versions
