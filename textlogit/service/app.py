"""The routes."""

import asyncio
import logging
import traceback
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pydantic_core import to_json
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from textlogit.parallel.threads import thread_count
from textlogit.service.bodies import Bodies
from textlogit.service.description import Health, card_of, openapi
from textlogit.service.predictor import Predictor
from textlogit.service.questions import Question
from textlogit.service.refusal import Refusal

_JSON = "application/json"
# Handing work to a thread costs about as much as a short text's answer, so such a one is given on the event loop.
_QUICK_BYTES, _QUICK_PROBABILITIES = 4096, 1000


def build_app(predictor: Predictor, checksum: str) -> Starlette:
    card = card_of(predictor, checksum)
    routes = [
        Route("/predict", _Predicting(predictor).respond, methods=["POST"]),
        _fixed("/health", Health(status="ready")),
        _fixed("/model", card),
        _fixed("/openapi.json", openapi(card, list(predictor.reader.forms.values()))),
    ]
    app = Starlette(routes=routes, exception_handlers={HTTPException: _no_such_route})
    app.router.redirect_slashes = False  # Behind a proxy, a redirect may lead texts from HTTPS to HTTP.
    return app


class _Predicting:
    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        self._bodies = Bodies(predictor.limits.body_bytes)
        self._threads = ThreadPoolExecutor(thread_count())  # Their number bounds the memory of the work in hand.

    async def respond(self, request: Request) -> Response:
        try:
            async with self._bodies.received(request) as body:
                return Response(await self._answer(body), media_type=_JSON)
        except Refusal as refusal:
            return _error(refusal.status, str(refusal))
        except Exception as error:  # The server would log its message, which may quote a text.
            frames = "".join(traceback.format_tb(error.__traceback__))
            logging.getLogger("textlogit").error("A request failed with %s at:\n%s", type(error).__name__, frames)
            return _error(500, "the service failed on this request; its log says where")

    async def _answer(self, body: bytearray) -> bytes:
        read, answer, loop = self._predictor.reader.read, self._predictor.answer, asyncio.get_running_loop()
        if len(body) > _QUICK_BYTES:
            return await loop.run_in_executor(self._threads, lambda: answer(read(body)))
        question = read(body)
        if self._is_quick(question):
            return answer(question)
        return await loop.run_in_executor(self._threads, answer, question)

    def _is_quick(self, question: Question) -> bool:
        if question.explain or self._predictor.model.scorer.encoder:
            return False
        return len(question.inputs) * len(self._predictor.labels) <= _QUICK_PROBABILITIES


def _fixed(path: str, value: Any) -> Route:
    content = to_json(value)

    async def respond(request: Request) -> Response:
        return Response(content, media_type=_JSON)

    return Route(path, respond)


async def _no_such_route(request: Request, error: Any) -> Response:
    message = f"{error.detail.lower()}; the routes are POST /predict, GET /health, GET /model and GET /openapi.json"
    return JSONResponse({"error": message}, error.status_code, error.headers)


def _error(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status, {"Retry-After": "1"} if status == 503 else None)
