"""Running jobs on a Dask cluster.

What all jobs share travels in a worker plugin, which Dask gives to every worker that is there or joins later. So a job
depends on nothing, and Dask places it anywhere and runs it again if its worker is lost. As a dependency, the shared
data would draw all jobs to the workers that hold it, and be dropped and sent again by the memory manager.
"""

import asyncio
import logging
import pickle
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import dask.config
from distributed import Client, Future, KilledWorker, SchedulerPlugin, WorkerPlugin, get_worker
from distributed.client import FutureCancelledError
from distributed.scheduler import NoWorkerError

from textlogit.errors import InputError
from textlogit.parallel.threads import stop_if_cancelled
from textlogit.parallel.worker import pack, versions

PATIENCE = 5  # Seconds to wait for the scheduler before an error, and for a worker before a notice.
_JOBS_AHEAD = 3  # For each thread. An adaptive cluster grows only while jobs are waiting.


def cluster_slots(address: str) -> int:
    with _connected(address) as client:
        return max(_threads(client), 1)  # An adaptive cluster has no worker until it has jobs.


def cluster_map(address: str, function: Callable[[Any], Any], items: Iterable[Any], most: int | None) -> Iterator[Any]:
    """Like `map`, with at most `most` items running on one worker. It reads only a few items ahead."""
    with _connected(address) as client:
        job, futures = _share(client, pack(function), most), deque[Future]()
        slots = _threads(client)
        for item in items:
            # An item travels inside its task, so that Dask can run it again if its worker ends.
            with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
                futures.append(client.submit(job, pack(item), pure=False))
            while len(futures) > _JOBS_AHEAD * max(slots, 1):
                yield _result(client, futures.popleft())
                slots = _threads(client)
        while futures:
            yield _result(client, futures.popleft())


def _share(client: Client, function: bytes, most: int | None) -> Callable[[bytes], bytes | str]:
    """Give the workers a packed function for as long as the client is connected, and return the job that calls it.

    Being nested, all this travels as code, so the scheduler and unchecked workers need not import textlogit.
    """
    name, owner, expected = f"textlogit-{uuid.uuid4().hex}", client.id, versions()

    class Shared(WorkerPlugin):
        def __init__(self, function: bytes) -> None:
            self.function, self.most, self.versions = function, most, expected

    class Cleaner(SchedulerPlugin):
        """Dask would keep a plugin for ever, and a caller that is killed cannot remove it."""

        def remove_client(self, scheduler: Any, client: str) -> None:
            if client == owner:
                scheduler.remove_plugin(name)
                if name in scheduler.worker_plugins:
                    self.removal = asyncio.ensure_future(scheduler.unregister_worker_plugin(None, name))

    def textlogit_job(item: bytes) -> bytes | str:
        """Return the packed result, or what is wrong with the worker."""
        worker = get_worker()
        try:
            from textlogit.parallel.worker import run_job
        except Exception as error:  # Another version of the package may fail in any way.
            return (
                f"the Dask worker {worker.address} cannot import this textlogit ({error}); "
                "install there the very textlogit that you run, as docs/cluster.md says, and restart the worker"
            )
        return run_job(worker.address, worker.plugins[name], item)

    with _answering(client):
        client.register_plugin(Cleaner(), name)
    while True:
        stop_if_cancelled()
        workers = _workers(client)
        try:
            client.register_plugin(Shared(function), name)
            return textlogit_job
        except OSError as error:  # Dask gives up if a worker ends meanwhile, before the others are sure to have it.
            if workers.keys() <= _workers(client).keys():
                raise InputError(f"the Dask scheduler cannot reach a worker ({error}); see their logs") from error


def _result(client: Client, future: Future) -> Any:
    """Wait even if there is no worker: an adaptive cluster starts one for this job, which may take minutes."""
    worker_seen, announced = time.monotonic(), False
    while not future.done():
        stop_if_cancelled()
        with suppress(TimeoutError):
            future.exception(timeout=0.5)
            break
        if _threads(client):
            worker_seen, announced = time.monotonic(), False
        elif not announced and time.monotonic() - worker_seen > PATIENCE:
            logging.getLogger(__name__).warning(
                "Waiting for a Dask worker. Unless the cluster starts its own, start one with `dask worker`, "
                "or press Ctrl-C and unset DASK_SCHEDULER_ADDRESS."
            )
            announced = True
    if isinstance(result := future.result(), str):
        raise InputError(result)
    return pickle.loads(result)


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


def _workers(client: Client) -> dict[str, int]:
    with _answering(client):
        return dict(client.nthreads())


def _threads(client: Client) -> int:
    return sum(_workers(client).values())
