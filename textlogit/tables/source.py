"""From a file, an archive or standard input to blocks of whole UTF-8 lines."""

import codecs
import gzip
import re
import sys
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any

from textlogit.common import limits
from textlogit.common.errors import InputError

BLOCK_BYTES = 4 * 2**20
_GZIP = b"\x1f\x8b"
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")


def describe(path: str | Path) -> str:
    """Return what messages call a path."""
    return "standard input" if str(path) == "-" else str(path)


def is_clutter(path: PurePosixPath | Path) -> bool:
    """Tell whether a file is one that operating systems leave in folders and archives."""
    return path.name.startswith(".") or path.name.lower() in ("thumbs.db", "desktop.ini", "__macosx")


@dataclass(frozen=True)
class Source:
    """A table to read, and what the caller knows about it."""

    path: Path
    encoding: str | None = None
    names: tuple[str, ...] = ()
    labelled: bool = False

    def __str__(self) -> str:
        return describe(self.path)

    @cached_property
    def is_file(self) -> bool:
        """False for standard input and pipes, which can be read only once."""
        return str(self.path) != "-" and self.path.is_file()

    @cached_property
    def magic(self) -> bytes:
        if not self.is_file:
            return b""
        with self.path.open("rb") as file:
            return file.read(4)

    @cached_property
    def members(self) -> list[zipfile.ZipInfo]:
        """The files of a zip archive; none for any other source."""
        if self.magic not in (b"PK\x03\x04", b"PK\x05\x06"):
            return []
        with zipfile.ZipFile(self.path) as archive:
            return [m for m in archive.infolist() if not m.is_dir() and not is_clutter(PurePosixPath(m.filename))]

    @property
    def suffix(self) -> str:
        name = self.members[0].filename if len(self.members) == 1 else self.path.name
        return Path(name.lower().removesuffix(".gz")).suffix

    def check_ahead(self) -> None:
        """Refuse a file that is too large to hold in memory, before any of it is held."""
        self.check_size(sum(member.file_size for member in self.members) or self.path.stat().st_size)
        if self.magic.startswith(_GZIP):
            # gzip states no size to trust. Counting stops as soon as the file packs no better than real texts do.
            with self.path.open("rb") as packed, gzip.open(packed) as file:
                while file.read(BLOCK_BYTES) and file.tell() > 10 * packed.tell():
                    self.check_size(file.tell(), packed.tell())

    def check_size(self, unpacked: int, packed: int = 0) -> None:
        """Refuse this many bytes in memory, if they came from `packed` bytes, or by default from the whole file."""
        if unpacked > limits.MAX_UNPACKED_BYTES:
            raise InputError(f"{self} holds more than {limits.MAX_UNPACKED_BYTES >> 30} GB; use fewer rows or columns")
        packed = packed or (self.path.stat().st_size if self.is_file else unpacked)
        if unpacked > max(limits.PACKING_RATIO_FROM_BYTES, limits.MAX_PACKING_RATIO * packed):
            raise InputError(
                f"{self} unpacks to more than {limits.MAX_PACKING_RATIO} times its size; if that is meant, "
                "save it as a plain CSV file"
            )

    def blocks(self) -> Iterator[bytes]:
        """Yield the text as UTF-8, in blocks that each end with a line end."""
        with self._open() as stream:
            yield from self._whole_lines(self._decode(iter(lambda: stream.read(BLOCK_BYTES), b"")))

    def survey(self, first: bytes) -> Iterable[bytes]:
        """Return all that can be seen ahead of reading: the whole of a file, or the first block of a pipe."""
        return self.blocks() if self.is_file else [first]

    @contextmanager
    def _open(self) -> Iterator[Any]:
        with ExitStack() as stack:
            stream: Any
            if len(self.members) > 1:
                raise InputError(f"{self} holds {len(self.members)} files, not one; unpack it and name the table")
            if self.members:
                if self.members[0].flag_bits & 1:
                    raise InputError(f"{self} needs a password; unpack it and name the table")
                stream = stack.enter_context(stack.enter_context(zipfile.ZipFile(self.path)).open(self.members[0]))
            else:
                stream = sys.stdin.buffer if str(self.path) == "-" else stack.enter_context(self.path.open("rb"))
            if hasattr(stream, "peek") and stream.peek(2)[:2] == _GZIP:
                stream = stack.enter_context(gzip.open(stream))
            yield stream

    def _decode(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        encoding, line = self.encoding, 1
        if encoding is None:
            # ASCII reads the same in all encodings but UTF-16, so the choice waits for a byte that tells them apart.
            for chunk in chunks:
                if not chunk.isascii() or b"\0" in chunk:
                    chunk += next(chunks, b"")
                    encoding, chunks = _detect(chunk), chain([chunk], chunks)
                    break
                line += chunk.count(b"\n")
                yield chunk
            else:
                return
        try:
            "".encode(encoding)  # Unlike the next line, this also rejects codecs that are not for text.
            decoder = codecs.getincrementaldecoder(encoding)()
        except LookupError:
            raise InputError(f"unknown encoding {encoding!r}; give --encoding a name such as utf-8") from None
        try:
            for chunk in chain(chunks, [b""]):
                decoded = decoder.decode(chunk, final=not chunk).encode()
                line += decoded.count(b"\n")
                yield decoded
        except UnicodeError as error:
            line += getattr(error, "object", b"")[: getattr(error, "start", 0)].count(b"\n")
            raise InputError(
                f"{self} is not {encoding} text at line {line}: it is binary, cut off or in another encoding; "
                "save it as UTF-8, or give --encoding"
            ) from None

    def _whole_lines(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        rest = next(chunks, b"").removeprefix(codecs.BOM_UTF8)
        for chunk in filter(None, chunks):
            # A carriage return in the last place may be the first half of a Windows line end.
            end = max(rest.rfind(b"\n"), rest.rfind(b"\r", 0, -1)) + 1
            if end:
                yield rest[:end]
            rest = rest[end:] + chunk
            if len(rest) - len(chunk) > limits.MAX_ROW_BYTES:
                raise InputError(f"{self} has a line of more than {limits.MAX_ROW_BYTES >> 20} MB; shorten it")
        if rest:
            yield rest if rest.endswith((b"\n", b"\r")) else rest + b"\n"


def _detect(data: bytes) -> str:
    import chardet

    # chardet weighs only the start of its input, so the lines of pure ASCII are left out of it.
    sample = data if b"\0" in data else b"".join(line for line in data.splitlines(True) if not line.isascii())
    return chardet.detect(sample, include_encodings=ENCODINGS, compat_names=False)["encoding"] or "utf-8"


def first_line(block: bytes) -> bytes:
    """Return the first line that is not blank, without its indent."""
    match = re.search(rb"\S[^\r\n]*", block)
    return match[0] if match else b""
