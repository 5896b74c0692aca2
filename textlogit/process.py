"""How a command or a stage ends: with one line for a refusal, and at once on Ctrl-C, `kill` or a hang-up."""

import gc
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import NoReturn

from textlogit.errors import InputError
from textlogit.files import discard_partials
from textlogit.signals import INTERRUPTED, exit_on_signals, raise_on_signals


def run_main(work: Callable[[], object], *, in_thread: bool = True) -> None:
    """Call `work` as the whole job of this process.

    Python handles signals only in the main thread and between bytecodes, so the work gets a thread of its own, and
    Ctrl-C abandons it. Work whose `finally` blocks must run stays in the main thread: `in_thread=False`.
    """
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    exit_on_signals(discard_partials)
    try:
        _in_thread(work) if in_thread else _in_main_thread(work)
        sys.stdout.flush()
    except InputError as error:
        _end(f"error: {error}", 1)
    except MemoryError:
        _end("error: not enough memory; use fewer rows or classes, a higher min_df or a smaller grid", 1)
    except BrokenPipeError:
        _end("", 141)  # The reader, such as `head`, has had enough. This is the status of death by SIGPIPE.
    except OSError as error:
        _end(f"error: {error}", 1)
    except KeyboardInterrupt:
        _end("interrupted", INTERRUPTED)
    gc.freeze()  # Frozen objects are left out of the slow garbage collection at the interpreter's exit.


def _in_main_thread(work: Callable[[], object]) -> None:
    raise_on_signals()
    try:
        work()
    finally:
        exit_on_signals(discard_partials)


def _in_thread(work: Callable[[], object]) -> None:
    outcome: Future[object] = Future()

    def target() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=target, daemon=True)
    thread.start()
    while thread.is_alive():
        thread.join(0.1)  # The signal may reach another thread, which does not wake this one.
    outcome.result()


def _end(message: str, status: int) -> NoReturn:
    discard_partials()
    if message:
        with suppress(OSError):
            print(message, file=sys.stderr, flush=True)
    os._exit(status)  # A normal exit would wait for the threads that are inside a kernel.
