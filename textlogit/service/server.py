"""The socket, and the server's life from its first request to a stop signal."""

import errno
import gc
import os
import signal
import socket
from types import FrameType

import uvicorn
from starlette.applications import Starlette

from textlogit.errors import InputError
from textlogit.messages import Tell, shown
from textlogit.service import limits
from textlogit.signals import INTERRUPTED


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError(f"there is no port {port}; give --port a number up to 65535, or 0 for a free one")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        # Looked up first, because `bind` would take an empty host, as from an unset variable, for all addresses.
        address = socket.getaddrinfo(host, port, family, socket.SOCK_STREAM)[0][4]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot listen on {shown(host)}, port {port}: {_advice(error)}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or a body waits for its header's acknowledgement.
    return listener


def _advice(error: OSError | UnicodeError) -> str:
    if isinstance(error, socket.gaierror | UnicodeError) or error.errno == errno.EADDRNOTAVAIL:
        return "that is no address of this machine; give --host one, such as 127.0.0.1"
    cause = "the port is in use" if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0).lower()
    return f"{cause}; give --port another, or 0 for a free one"


def serve(app: Starlette, listener: socket.socket, tell: Tell) -> None:
    """Answer until SIGTERM or Ctrl-C, and then finish the requests in hand. Only the main thread gets signals."""
    config = uvicorn.Config(
        app,
        access_log=False,  # A caller may put a text in the address.
        log_level="error",  # Its warnings are of callers' mistakes, which could fill a disk.
        # Not httptools, which takes headers of any size, and loses a body that offers HTTP/2.
        http="h11",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,  # Longer than a load balancer's usual 60 s, so that it is the one to close.
        timeout_graceful_shutdown=limits.SHUTDOWN_SECONDS,
    )
    # Commands put off collecting garbage, which a process that lives long cannot. What start-up made is left out.
    gc.collect()
    gc.freeze()
    gc.set_threshold(10_000)
    _Server(config, tell).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, tell: Tell) -> None:
        super().__init__(config)
        self._tell = tell

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for listener in sockets or ():
            host, port = listener.getsockname()[:2]
            self._tell(f"Ready at http://{f'[{host}]' if ':' in host else host}:{port}")

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Uvicorn's own would raise the signal again afterwards, and so make a failure of an orderly stop."""
        if self.should_exit and sig == signal.SIGINT:  # A second Ctrl-C does not wait.
            os._exit(INTERRUPTED)
        self.should_exit = True
