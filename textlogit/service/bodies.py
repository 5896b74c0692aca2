"""Receiving requests' bodies within bounds on their size, their time and the memory of all together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.requests import ClientDisconnect, Request

from textlogit.service import limits
from textlogit.service.refusal import Refusal


class Bodies:
    """Only the event loop's thread uses this, so its count needs no lock."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._held_bytes = 0

    @asynccontextmanager
    async def received(self, request: Request) -> AsyncIterator[bytearray]:
        """Yield the body. It counts as held until the block ends."""
        self._check_size(int(request.headers.get("content-length", 0)))  # The server has refused any but a number.
        body = bytearray()
        try:
            await self._receive(request, body)
            yield body
        finally:
            self._held_bytes -= len(body)

    async def _receive(self, request: Request, body: bytearray) -> None:
        try:
            async with asyncio.timeout(limits.UPLOAD_SECONDS):
                async for chunk in request.stream():
                    self._check_size(len(body) + len(chunk))  # A chunked body states no length.
                    if self._held_bytes + len(chunk) > limits.MAX_HELD_BYTES:
                        raise Refusal(503, "the service is full of unanswered requests; try again shortly")
                    body += chunk
                    self._held_bytes += len(chunk)
        except TimeoutError:
            raise Refusal(408, f"the body took over {limits.UPLOAD_SECONDS} s to arrive; send it again") from None
        except ClientDisconnect:
            raise Refusal(400, "the connection closed before the body's end") from None

    def _check_size(self, size: int) -> None:
        if size > self._most_bytes:
            raise Refusal(413, f"the body is over {self._most_bytes:,} bytes; send fewer or shorter texts at a time")
