"""The `kernel` decorator: Numba, with a disk cache that is keyed by the kernels' source text.

Numba's own cache is keyed by one file's path and time. It would compile again in every clone and in every
`dvc exp run --temp`, miss edits to a kernel's callees, and load the whole compiler in each process, even to read
its cache. "Internals" in docs/performance.md measures what that costs.
"""

import hashlib
import logging
import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult

from textlogit.errors import InputError
from textlogit.files import cache_folder, replacing

Kernel = Callable[..., Any]
# Kernels release the GIL, and divide by zero as NumPy does, without raising. With no Numba runtime (`_nrt`) they count
# no references and cannot allocate, so the caller passes in every array, scratch space included.
OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Kernel) -> Kernel:
    """Compile a function that Python calls, on first use."""
    dispatcher = numba.njit(**OPTIONS)(function)
    dispatcher._cache = _SourceCache(function)
    return dispatcher


def inner(function: Kernel) -> Kernel:
    """Mark a helper that only kernels call. It is inlined into them, so it needs no cache of its own."""
    return numba.njit(forceinline=True, **OPTIONS)(function)


class _SourceCache(NullCache):
    def __init__(self, function: Kernel) -> None:
        # One function can make several kernels, as descent does for each loss. What it closes over tells them apart.
        parts = [function, *(cell.cell_contents for cell in function.__closure__ or ())]
        self.name = "-".join(getattr(part, "__name__", None) or str(part) for part in parts)

    def path(self, signature: Any, codegen: Any) -> Path:
        build = (signature, codegen.magic_tuple(), numba.__version__, numba.config.BOUNDSCHECK, sys.version)
        digest = hashlib.sha256(_sources() + repr(build).encode()).hexdigest()
        return cache_folder("kernels") / f"{self.name}-{digest[:24]}"

    def load_overload(self, sig: Any, target_context: Any) -> CompileResult | None:
        try:
            payload = pickle.loads(zlib.decompress(self.path(sig, target_context.codegen()).read_bytes()))
        except (OSError, zlib.error):
            _announce()
            return None
        return CompileResult._rebuild(target_context, *payload)

    def save_overload(self, sig: Any, data: CompileResult) -> None:
        # With nowhere to write, the kernel still runs, and the next process compiles it again.
        with suppress(InputError), replacing(self.path(sig, data.codegen)) as partial:
            # zlib at level 0 does not compress, and serves only for its checksum.
            # Without one, damaged machine code would crash every later run.
            partial.write_bytes(zlib.compress(serialize.dumps(data._reduce()), 0))


@cache
def _sources() -> bytes:
    return b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))


@cache
def _announce() -> None:
    logging.getLogger("textlogit").warning("Compiling kernels for this machine. This takes some seconds, once.")
