"""Running independent pieces of work on all cores. Results never depend on the number of threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TypeVar

from textlogit.errors import InputError

T = TypeVar("T")
R = TypeVar("R")


class _ThreadState(threading.local):
    confined = False
    sharers = 1  # How many threads of enclosing pools run beside this one, itself included
    cancelled: tuple[threading.Event, ...] = ()  # One for each `thread_map` that this thread works under


_local = _ThreadState()


@contextmanager
def confined() -> Iterator[None]:
    """Keep the block's work in the calling thread, as a job on a cluster's worker must: it was given one."""
    before, _local.confined = is_confined(), True
    try:
        yield
    finally:
        _local.confined = before


def is_confined() -> bool:
    return _local.confined


def thread_count() -> int:
    if is_confined():
        return 1
    if wanted := os.environ.get("TEXTLOGIT_THREADS"):
        if not wanted.isdecimal() or int(wanted) < 1:
            raise InputError(f"TEXTLOGIT_THREADS is {wanted!r}; set it to a whole number from 1 up, or unset it")
        return int(wanted)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spare_threads() -> int:
    """Return this thread's share of the cores. Cutting its work into more shards than that gains nothing."""
    return max(thread_count() // _local.sharers, 1)


def stop_if_cancelled() -> None:
    """Long work calls this between kernels, so that its thread ends soon after Ctrl-C or another thread's error."""
    for event in _local.cancelled:
        if event.is_set():
            raise CancelledError


def thread_map(function: Callable[[T], R], items: Iterable[T], most: int | None = None, ahead: int = 3) -> Iterator[R]:
    """Like `map`, on at most `most` threads. It reads only `ahead` items ahead for each, so it streams."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2 or (threads := min(thread_count(), most or thread_count())) == 1:
        yield from map(function, chain(first, items))
        return
    cancelled, sharers = (*_local.cancelled, threading.Event()), _local.sharers * threads

    def inherit() -> None:
        _local.cancelled, _local.sharers = cancelled, sharers

    pool = ThreadPoolExecutor(threads, initializer=inherit)
    running: deque[Future[R]] = deque()
    try:
        while first or (first := list(islice(items, 1))):
            running.append(pool.submit(function, first.pop(0)))
            if len(running) > ahead * threads:
                stop_if_cancelled()
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        cancelled[-1].set()
        pool.shutdown(wait=False, cancel_futures=True)


def together(first: Callable[[], T], second: Callable[[], R]) -> tuple[T, R]:
    """Call two functions at the same time."""
    calls: list[Callable[[], Any]] = [first, second]
    one, other = thread_map(lambda call: call(), calls, 2)
    return one, other
