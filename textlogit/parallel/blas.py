"""Dense linear algebra whose bits do not depend on the number of cores."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from textlogit.parallel.threads import thread_map

R = TypeVar("R")
_ROWS_AT_ONCE = 1_024
_lock, _limit, _users = threading.Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit holds for the whole process, so it ends only when the last thread has left the block."""
    import scipy.linalg  # noqa: F401 (it has a BLAS of its own, and the limit reaches only those that are loaded)
    from threadpoolctl import threadpool_limits

    global _users
    with _lock:
        if not _users:
            _limit.enter_context(threadpool_limits(1, "blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


def map_blocks(function: Callable[[slice], R], rows: int) -> Iterator[R]:
    """Yield `function(some rows)` for blocks of a fixed size, and at least one, from the threads."""
    with one_blas_thread():
        starts = range(0, max(rows, 1), _ROWS_AT_ONCE)
        yield from thread_map(function, (slice(start, start + _ROWS_AT_ONCE) for start in starts), ahead=1)
