"""Many strings in one UTF-8 buffer, which is Arrow's layout and what the kernels read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy import ndarray

from textlogit.arrays.ragged import join_rows, offsets_of, take_rows


@dataclass(slots=True)
class Strings:
    data: ndarray  # uint8
    offsets: ndarray  # int64, from 0

    @staticmethod
    def of(strings: Iterable[str]) -> "Strings":
        """Encode all at once and cut at the joints, which is three times as fast as encoding short texts one by one."""
        strings = strings if isinstance(strings, list) else list(strings)
        data = "\0".join(strings).encode("utf-8", "replace")
        joints = np.flatnonzero(np.frombuffer(data, np.uint8) == 0)
        if len(joints) != len(strings) - 1:  # A text holds a NUL of its own.
            encoded = [string.encode("utf-8", "replace") for string in strings]
            sizes = np.fromiter(map(len, encoded), np.int64, len(encoded))
            return Strings(np.frombuffer(b"".join(encoded), np.uint8), offsets_of(sizes))
        return Strings.between(np.frombuffer(data, np.uint8), joints)

    @staticmethod
    def between(data: ndarray, joints: ndarray) -> "Strings":
        """Return the strings that stand between single bytes at these places."""
        if not len(joints):
            return Strings(data, np.array([0, len(data)]))
        offsets = np.zeros(2 * len(joints) + 2, np.int64)  # Of strings and joints in turn
        offsets[1:-1:2], offsets[2:-1:2], offsets[-1] = joints, joints + 1, len(data)
        return Strings(data, offsets).take(np.arange(0, len(offsets) - 1, 2))

    @staticmethod
    def from_arrow(array: Any) -> "Strings":
        """Share the memory of a `large_string` array or column that has no nulls."""
        if len(array) == 0:
            return Strings.of([])
        if hasattr(array, "chunks"):
            array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
        _, offsets, data = array.buffers()
        offsets = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
        return Strings(np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0])

    @staticmethod
    def join(parts: Sequence["Strings"]) -> "Strings":
        return Strings(*join_rows([part.data for part in parts], [part.offsets for part in parts]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def span(self, start: int, stop: int) -> "Strings":
        offsets = self.offsets[start : stop + 1]
        return Strings(self.data[offsets[0] : offsets[-1]], offsets - offsets[0])

    def take(self, rows: ndarray) -> "Strings":
        return Strings(*take_rows(self.data, self.offsets, rows))

    def to_list(self) -> list[str]:
        data = self.data.tobytes()
        return [data[start:stop].decode("utf-8", "replace") for start, stop in pairwise(self.offsets.tolist())]

    def to_arrow(self) -> Any:
        import pyarrow as pa

        return pa.Array.from_buffers(
            pa.large_string(), len(self), [None, *map(pa.py_buffer, (self.offsets, self.data))]
        )
