"""The signals that ask a command or a stage to stop. This loads before all else, so it must import little."""

import gc
import os
import signal
from collections.abc import Callable

INTERRUPTED = 130  # The exit status that a shell gives to Ctrl-C.
# Ctrl-C, `kill` and a closed terminal. Windows has no SIGHUP.
_STOP_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def start_process() -> None:
    """Call this before the slow imports, so that Ctrl-C during them prints no traceback."""
    exit_on_signals()
    gc.set_threshold(500_000)  # Imports make many objects and little garbage. Collecting takes a tenth of a short run.


def exit_on_signals(clean_up: Callable[[], None] = lambda: None) -> None:
    """Make a stop signal call `clean_up` and end the process.

    It raises nothing, because a library that is being imported may swallow a KeyboardInterrupt, or report it as a
    broken installation.
    """

    def stop(*_: object) -> None:
        try:
            clean_up()
            os.write(2, b"interrupted\n")
        finally:  # The write fails if the terminal has closed.
            os._exit(INTERRUPTED)

    _set_handler(stop)


def raise_on_signals() -> None:
    """Make a stop signal raise KeyboardInterrupt in the main thread, so that its `finally` blocks run."""
    _set_handler(signal.default_int_handler)


def _set_handler(handler: Callable[..., object]) -> None:
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # `nohup` ignores SIGHUP for us, and a script's `&` SIGINT.
            signal.signal(number, handler)
