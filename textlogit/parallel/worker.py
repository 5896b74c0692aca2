"""A job as a Dask worker runs it: only with the caller's code and libraries, and in the one thread it was given."""

import hashlib
import pickle
import platform
import sys
import threading
from contextlib import nullcontext
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import cloudpickle

from textlogit.parallel.threads import confined

_LIBRARIES = ("distributed", "numba", "numpy", "pyarrow", "nltk")
_ENCODER_LIBRARIES = ("onnxruntime", "tokenizers")  # A worker may lack these until a job needs them.
_unpacking = threading.Lock()


def run_job(address: str, shared: Any, item: bytes) -> bytes | str:
    """Return the packed result, or what is wrong with this worker. `shared` is the plugin that the caller sent."""
    for name, theirs in shared.versions.items():
        ours = versions().get(name)
        if ours != theirs and (name not in _ENCODER_LIBRARIES or (ours and theirs)):
            return (
                f"the Dask worker {address} has {name} {ours or 'missing'}, and this process has {theirs}; "
                "install the same there, and restart the worker"
            )
    with _unpacking:  # The worker's threads share one copy.
        if isinstance(shared.function, bytes):
            shared.function = pickle.loads(shared.function)
            shared.turn = threading.Semaphore(shared.most) if shared.most else nullcontext()
    with shared.turn, confined():
        return pack(shared.function(pickle.loads(item)))


def pack(value: Any) -> bytes:
    """Dask's own arrays may arrive read-only or unaligned. Those inside one pickle arrive as they left."""
    if (pa := sys.modules.get("pyarrow")) and isinstance(value, pa.Table):
        sink = pa.BufferOutputStream()  # Pickled as it is, a slice would take its whole table along.
        with pa.ipc.new_stream(sink, value.schema) as writer:
            writer.write_table(value)
        value = pa.ipc.open_stream(sink.getvalue()).read_all()
    return cloudpickle.dumps(value, protocol=5)


@cache  # A worker keeps the code that it first imported, whatever becomes of the files.
def versions() -> dict[str, str | None]:
    """Each project holds its own copy of the package, so only the source text tells whether two are the same."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py")):
        digest.update(f"{name}\0{(package / name).read_text(encoding='utf-8')}\0".encode())
    found: dict[str, str | None] = {
        "Python": ".".join(platform.python_version_tuple()[:2]),
        "textlogit source": digest.hexdigest()[:12],
    }
    for library in _LIBRARIES + _ENCODER_LIBRARIES:
        found[library] = next((own.version for own in metadata.distributions(name=library)), None)
    return found
