"""Reading checked files out of a zip archive, which is downloaded only if this machine has no sound copy.

Checksums are of the members and not of the archive, so a repacked or unpacked copy serves as well.
"""

import hashlib
import os
import zipfile
import zlib
from collections.abc import Iterator
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit
from urllib.request import urlopen

from textlogit.errors import InputError
from textlogit.files import cache_folder, replacing
from textlogit.limits import MAX_UNPACKED_BYTES
from textlogit.progress import progress

TIMEOUT_SECONDS = 30.0


class _UnusableError(Exception):
    """Why one copy of an archive cannot be used. Another copy may still serve."""


def fetch(url: str, checksums: dict[str, str]) -> list[bytes]:
    """Return the members of the zip archive at `url` that `checksums` maps to their SHA-256, in that order."""
    cached = cache_folder("corpora") / PurePosixPath(urlsplit(url).path).name
    passed_over = ""
    for copy in _local_copies(cached.name, next(iter(checksums))):
        try:
            return _read_members(copy, checksums)
        except _UnusableError as reason:
            passed_over = passed_over or f", and the copy at {copy} is unusable ({reason})"
    try:
        # Only a checked archive takes the cached name, in one rename, so runs share the cache without a lock.
        with replacing(cached) as partial:
            with partial.open("wb") as file:
                file.writelines(_download(url, cached.name))
            return _read_members(partial, checksums)
    except _UnusableError as reason:
        raise InputError(
            f"cannot download {cached.name} ({reason}){passed_over}\n"
            f"Fetch {url} and save it as {cached}, or set TEXTLOGIT_SOURCES to a folder that holds it"
        ) from reason


def _local_copies(archive: str, member: str) -> Iterator[Path]:
    """Yield each file named `archive`, and each folder in which it lies unpacked, in the order of the search."""
    sources = os.environ.get("TEXTLOGIT_SOURCES")
    folders = [Path(sources)] if sources else []
    folders += [Path(root, "corpora") for root in os.environ.get("NLTK_DATA", "").split(os.pathsep) if root]
    for folder in [*folders, cache_folder("corpora")]:
        # Unlike Path.exists, this passes over a folder that may not be entered.
        if os.path.exists(folder / archive):  # noqa: PTH110
            yield folder / archive
        if os.path.exists(folder / member):  # noqa: PTH110
            yield folder


def _read_members(copy: Path, checksums: dict[str, str]) -> list[bytes]:
    try:
        if copy.is_dir():
            _check_size(sum((copy / name).stat().st_size for name in checksums))
            return [_read_checked(copy / name, digest) for name, digest in checksums.items()]
        with zipfile.ZipFile(copy) as archive:
            _check_size(sum(archive.getinfo(name).file_size for name in checksums))
            return [_read_checked(zipfile.Path(archive, name), digest) for name, digest in checksums.items()]
    except KeyError as error:
        raise _UnusableError(error.args[0]) from error
    except (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise _UnusableError(f"damaged or unreadable: {error}") from error


def _read_checked(member: Path | zipfile.Path, digest: str) -> bytes:
    # Hash in pieces first, so that a huge wrong file is never held in memory.
    found = hashlib.sha256()
    with member.open("rb") as stream:
        while piece := stream.read(2**20):
            found.update(piece)
    if found.hexdigest() != digest.lower():
        raise _UnusableError(f"{member.name} has the wrong checksum")
    return member.read_bytes()


def _check_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise _UnusableError(f"larger than the limit of {MAX_UNPACKED_BYTES:,} bytes")


def _download(url: str, name: str) -> Iterator[bytes]:
    """Yield the body in pieces. As a generator, it tells the network's errors from those of the caller's disk."""
    received = 0
    try:
        with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            expected = response.length
            _check_size(expected or 0)
            with progress(name, expected, "B") as advance:
                while piece := response.read1(2**16):
                    received += len(piece)
                    _check_size(received)
                    advance(len(piece))
                    yield piece
    except (OSError, HTTPException, ValueError) as error:
        raise _UnusableError(" ".join(str(error).split())) from error
    if expected and received < expected:
        raise _UnusableError(f"cut off after {received:,} of {expected:,} bytes")
