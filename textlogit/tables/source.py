"""From a file, an archive or standard input to blocks of whole UTF-8 lines."""

import codecs
import gzip
import re
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa

from textlogit import limits
from textlogit.errors import InputError
from textlogit.messages import Tell
from textlogit.tables.bad_rows import DAMAGE, SkippedRows
from textlogit.tables.encoding import as_utf8
from textlogit.tables.stores import Location, StorePath, size_of

BLOCK_BYTES = 4 * 2**20
_GZIP, _ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
_USUAL_PACKING_RATIO = 10  # Real texts pack about 3 to 1.


class EmptyFileError(InputError):
    """A text file with no row and no header."""


@dataclass(frozen=True)
class Wanted:
    """The keys that a caller needs of JSON records, if it writes them back as the lines that they are."""

    keys: tuple[str, ...]
    reserved: tuple[str, ...]  # Keys that it would add, and so must learn of
    threads: int  # To parse on
    is_guess: bool = False  # Then a batch whose first record lacks one has all keys, for the caller to choose among.


@dataclass(frozen=True)
class ReadOptions:
    """What the caller knows about a table. What is None is detected."""

    encoding: str | None = None
    separator: str | None = None
    quote: str | None = None
    sheet: str | None = None
    names: tuple[str, ...] = ()  # Columns that the user named. They help to find the header and the sheet.
    expected: tuple[str, ...] = ()  # Columns that are likely there, such as a model's. They help in the same way.
    to_train: bool = False  # Then it is never plain lines, and blank lines stay as nulls so that rows keep numbers.
    skipped: SkippedRows | None = None  # Where to note bad rows and go on. Without it, the first one is refused.
    wanted: Callable[[], Wanted] | None = None  # Asked again for each batch, for as long as it is a guess

    @property
    def known_names(self) -> tuple[str, ...]:
        return self.names + self.expected


def describe(path: str | Location) -> str:
    """Return what messages call a path."""
    return "standard input" if str(path) == "-" else str(path)


def is_clutter(path: PurePosixPath | Location) -> bool:
    """Tell whether a file is one that operating systems and Excel leave in folders and archives."""
    return path.name.startswith((".", "~$")) or path.name.lower() in ("thumbs.db", "desktop.ini", "__macosx")


def suffix_of(name: str) -> str:
    """Return the suffix that says the format: `.csv` for `a.CSV.gz`."""
    return Path(re.sub(r"\.(gz|zst|zstd)$", "", name.lower())).suffix


@dataclass(frozen=True)
class Source:
    """One file to read."""

    path: Location
    options: ReadOptions
    tell: Tell  # Takes each line that tells the user how the file was read.

    def __str__(self) -> str:
        return describe(self.path)

    @cached_property
    def is_file(self) -> bool:
        """False for standard input and pipes, which can be read only once."""
        return str(self.path) != "-" and self.path.is_file()

    @property
    def local_path(self) -> Path:
        if isinstance(self.path, StorePath):
            raise InputError(f"{self} is an archive or a workbook, which cannot be read from a store; download it")
        return self.path

    @cached_property
    def magic(self) -> bytes:
        if not self.is_file:
            return b""
        with self.path.open("rb", buffering=0) as file:
            return file.read(4)

    @cached_property
    def members(self) -> list[zipfile.ZipInfo]:
        """The files of a zip archive; none for any other source."""
        if self.magic not in (b"PK\x03\x04", b"PK\x05\x06"):
            return []
        with zipfile.ZipFile(self.local_path) as archive:
            return [m for m in archive.infolist() if not m.is_dir() and not is_clutter(PurePosixPath(m.filename))]

    @property
    def suffix(self) -> str:
        return suffix_of(self.members[0].filename if len(self.members) == 1 else self.path.name)

    def check_ahead(self) -> None:
        """Refuse a file that is too large to hold in memory, before any of it is held."""
        packed = size_of(self.path)
        check_size(str(self), sum(member.file_size for member in self.members) or packed, packed)
        if self.magic.startswith((_GZIP, _ZSTD)):
            # These state no size to trust. Counting stops as soon as the file packs no better than real texts do.
            with self.path.open("rb") as file, _unpacked(file) as stream:
                size = 0
                while block := stream.read(BLOCK_BYTES):
                    size += len(block)
                    if size <= _USUAL_PACKING_RATIO * file.tell():
                        break
                    check_size(str(self), size, file.tell())

    def chunks(self) -> Iterator[bytes]:
        """Yield the text as UTF-8, with no byte-order mark."""
        with self._open() as stream:
            raw = iter(lambda: stream.read(BLOCK_BYTES), b"")
            mark_damage = self.options.skipped is not None
            chunks = filter(None, as_utf8(raw, self.options.encoding, str(self), self.tell, mark_damage))
            if first := next(chunks, b"").removeprefix(codecs.BOM_UTF8):
                yield first
            yield from chunks

    def blocks(self, chunks: Iterator[bytes] | None = None) -> Iterator[bytes]:
        """Yield the text, or these chunks of it, in blocks that each end with a line end."""
        rest = b""
        for chunk in self.chunks() if chunks is None else chunks:
            # A carriage return in the last place may be the first half of a Windows line end.
            end = max(rest.rfind(b"\n"), rest.rfind(b"\r", 0, -1)) + 1
            if end:
                yield rest[:end]
            rest = rest[end:] + chunk
            if len(rest) - len(chunk) > limits.MAX_ROW_BYTES:
                raise InputError(f"{self} has a line of more than {limits.MAX_ROW_BYTES >> 20} MB; shorten it")
        if rest:
            yield rest if rest.endswith((b"\n", b"\r")) else rest + b"\n"

    def has_damage(self, text: bytes) -> bool:
        """Tell whether some of its text stands for bytes that were not UTF-8."""
        mark = DAMAGE.encode()
        return self.options.skipped is not None and mark[:1] in text and mark in text  # One byte is quicker to find.

    @contextmanager
    def _open(self) -> Iterator[Any]:
        with ExitStack() as stack:
            stream: Any
            if len(self.members) > 1:
                raise InputError(f"{self} holds {len(self.members)} files, not one; unpack it and name the folder")
            if self.members:
                if self.members[0].flag_bits & 1:
                    raise InputError(f"{self} needs a password; unpack it and name the table")
                stream = stack.enter_context(
                    stack.enter_context(zipfile.ZipFile(self.local_path)).open(self.members[0])
                )
            else:
                stream = sys.stdin.buffer if str(self.path) == "-" else stack.enter_context(self.path.open("rb"))
            yield _unpacked(stream)


def _unpacked(stream: Any) -> Any:
    magic = stream.peek(4)[:4]
    if magic.startswith(_GZIP):
        return gzip.open(stream)
    return pa.CompressedInputStream(stream, "zstd") if magic == _ZSTD else stream


def check_size(name: str, unpacked: int, packed: int) -> None:
    """Refuse to hold this many bytes in memory, if they came from `packed` bytes on disk."""
    if unpacked > limits.MAX_UNPACKED_BYTES:
        raise InputError(f"{name} holds more than {limits.MAX_UNPACKED_BYTES >> 30} GB; use fewer rows or columns")
    if unpacked > max(limits.PACKING_RATIO_FROM_BYTES, limits.MAX_PACKING_RATIO * packed):
        raise InputError(
            f"{name} unpacks to more than {limits.MAX_PACKING_RATIO} times its size; if that is meant, "
            "save it as a plain CSV file"
        )


def first_line(block: bytes) -> bytes:
    """Return the first line that is not blank, without its indent."""
    match = re.search(rb"\S[^\r\n]*", block)
    return match[0] if match else b""
