"""Making a model's large arrays small, without loss.

An array is cut into planes: its numbers' first bytes, their second bytes, and so on. Bytes of one plane resemble each
other, so each plane is compressed on its own, and one of zeros is left out.
"""

import math
import zlib
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy import ndarray

from textlogit.parallel.threads import thread_map
from textlogit.settings.params import Whole

Arrays = dict[str, ndarray]


@dataclass(frozen=True)
class Packed:
    """An array's entry in the settings. A `uint64` array is stored as each number less the one before it."""

    name: str
    type: Literal["uint8", "uint64", "float32"]
    shape: tuple[Whole, ...]


def pack(arrays: Arrays) -> tuple[tuple[Packed, ...], Arrays]:
    """Return the arrays' entries, and their planes by the names NAME/0, NAME/1 and so on."""
    planes: Arrays = {}
    for name, array in arrays.items():
        stored = (
            np.diff(array, prepend=np.uint64(0)) if array.dtype == np.uint64 else np.ascontiguousarray(array).ravel()
        )
        by_byte = stored.view(np.uint8).reshape(-1, array.itemsize)
        used = int(np.bitwise_or.reduce(stored.view(f"u{array.itemsize}"))).to_bytes(array.itemsize, "little")
        # The first plane that is kept shows that the shape is honest, so at least one is.
        planes |= {f"{name}/{at}": by_byte[:, at] for at in [at for at, bits in enumerate(used) if bits] or [0]}
    entries = tuple(Packed(name, array.dtype.name, array.shape) for name, array in arrays.items())  # type: ignore[arg-type]
    return entries, dict(zip(planes, thread_map(_compressed, planes.items()), strict=True))


def _compressed(named: tuple[str, ndarray]) -> ndarray:
    name, plane = named
    # Numbers hardly repeat in sequences, as words do, and looking for those takes most of zlib's time.
    compressor = zlib.compressobj(strategy=zlib.Z_DEFAULT_STRATEGY if name.startswith("words") else zlib.Z_RLE)
    return np.frombuffer(compressor.compress(plane.tobytes()) + compressor.flush(), np.uint8)


def unpack(entry: Packed, arrays: Arrays) -> ndarray:
    """Take an array's planes out of `arrays`, and return the array."""
    size, dtype = math.prod(entry.shape), np.dtype(entry.type)
    planes = {at: arrays.pop(name) for at in range(dtype.itemsize) if (name := f"{entry.name}/{at}") in arrays}
    if not planes:
        raise ValueError("an array is missing")
    # Only what the planes really hold is allocated, whatever the shape claims.
    unpacked = {at: zlib.decompressobj().decompress(plane.data, size + 1) for at, plane in planes.items()}
    if any(len(data) != size for data in unpacked.values()):
        raise ValueError("its arrays' shapes disagree")
    by_byte = np.zeros((size, dtype.itemsize), np.uint8)
    for at, data in unpacked.items():
        by_byte[:, at] = np.frombuffer(data, np.uint8)
    stored = by_byte.view(dtype).ravel()
    return (np.cumsum(stored) if dtype == np.uint64 else stored).reshape(entry.shape)
