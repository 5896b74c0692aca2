"""`textlogit serve`: load a model, warm it up, and answer over HTTP."""

import hashlib
from argparse import Namespace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from textlogit.errors import missing_extra
from textlogit.files import discard_partials
from textlogit.signals import exit_on_signals


def run(arguments: Namespace) -> None:
    exit_on_signals(discard_partials)  # Until the server takes the signals over, there is nothing to finish.
    if not all(map(find_spec, ("pydantic", "starlette", "uvicorn"))):
        raise missing_extra("`textlogit serve`", "serve")
    from textlogit.inference.model import load
    from textlogit.service.app import build_app
    from textlogit.service.predictor import Predictor
    from textlogit.service.server import listen, serve
    from textlogit.service.warming import warm_up

    predictor = Predictor(load(arguments.model))
    if arguments.warm_only:
        warm_up(predictor)
        return
    with Path(arguments.model).open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    # A port in use is named before the slow part. It stays closed meanwhile, since a probe takes an open one for ready.
    listen(arguments.host, arguments.port).close()
    warm_up(predictor)
    serve(build_app(predictor, checksum), listen(arguments.host, arguments.port), partial(print, flush=True))
