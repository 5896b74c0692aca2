"""Where independent jobs run: on this machine's threads, or on the Dask cluster at DASK_SCHEDULER_ADDRESS."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any, TypeVar

from textlogit.errors import missing_extra
from textlogit.parallel.threads import is_confined, thread_count, thread_map

R = TypeVar("R")


def run_jobs(
    function: Callable[..., R], items: Iterable[Any], shared: tuple[Any, ...] = (), most: int | None = None
) -> Iterator[R]:
    """Yield `function(*shared, item)` for each item, in order, with at most `most` running in one process.

    Only a few items are read ahead, so it streams.
    """
    if address := _scheduler():
        from textlogit.parallel.cluster import cluster_map

        return cluster_map(address, partial(function, *shared), items, most)
    return thread_map(partial(function, *shared), items, most)


def job_slots() -> int:
    """Return how many jobs can run at the same time."""
    if address := _scheduler():
        from textlogit.parallel.cluster import cluster_slots

        return cluster_slots(address)
    return thread_count()


def uses_cluster() -> bool:
    return _scheduler() is not None


def _scheduler() -> str | None:
    address = os.environ.get("DASK_SCHEDULER_ADDRESS")
    if not address or is_confined():  # Workers often have the variable too, and would wait for themselves.
        return None
    if not find_spec("distributed"):
        raise missing_extra("DASK_SCHEDULER_ADDRESS is set, and a cluster", "dask")
    return address
