"""Where independent jobs run: on this machine's threads."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

from textlogit.threads import thread_map

R = TypeVar("R")


def run_jobs(
    function: Callable[..., R], items: Iterable[Any], shared: tuple[Any, ...] = (), most: int | None = None
) -> Iterator[R]:
    """Yield `function(*shared, item)` for each item, in order, with at most `most` running on this machine."""
    return thread_map(partial(function, *shared), items, most)
