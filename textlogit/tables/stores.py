"""Files in object stores, through Arrow, with as much of `Path` as reading and writing tables needs."""

import io
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, TypeAlias

import pyarrow as pa

from textlogit.errors import InputError
from textlogit.files import replacing, scratch_folder

_URL = re.compile(r"(?P<scheme>[a-z][a-z0-9]+)://(?P<bucket>[^/]*)/*(?P<key>.*)", re.DOTALL)
_SCHEMES = ("s3", "gs", "abfs", "abfss")
_REQUEST_BYTES = 8 * 2**20


@dataclass(frozen=True, order=True)
class StorePath:
    bucket: str  # As a URL: s3://name
    key: PurePosixPath
    listed: Any = field(default=None, compare=False, repr=False)  # What a listing said of it, which saves requests

    def __str__(self) -> str:
        return "/".join([self.bucket, *self.key.parts])

    def __reduce__(self) -> tuple[Any, ...]:
        return StorePath, (self.bucket, self.key)

    def __truediv__(self, name: str) -> "StorePath":
        return StorePath(self.bucket, self.key / name)

    @property
    def name(self) -> str:
        return self.key.name

    @property
    def parent(self) -> "StorePath":
        return StorePath(self.bucket, self.key.parent)

    def resolve(self) -> "StorePath":
        return self

    def exists(self) -> bool:
        return self.is_file() or self.is_dir()

    def is_file(self) -> bool:
        return bool(self.info().is_file)

    def is_dir(self) -> bool:
        return bool(self.info().type.name == "Directory")

    def info(self) -> Any:
        with self._asking() as (store, path):
            return self.listed or store.get_file_info(path)

    def iterdir(self) -> list["StorePath"]:
        from pyarrow.fs import FileSelector

        with self._asking() as (store, path):
            entries = store.get_file_info(FileSelector(path))
        return [StorePath(self.bucket, self.key / entry.base_name, entry) for entry in entries]

    def open(self, mode: str = "rb", buffering: int = _REQUEST_BYTES) -> Any:
        """Open it to read. Each read that passes the buffer is one request."""
        with self._asking() as (store, path):
            file = store.open_input_file(path)
        return io.BufferedReader(file, buffering) if buffering else file

    def read_bytes(self) -> bytes:
        with self._asking(), self.open(buffering=0) as file:
            return bytes(file.read())

    def upload(self, file: BinaryIO) -> None:
        with self._asking() as (store, path), store.open_output_stream(path, compression=None) as stream:
            shutil.copyfileobj(file, stream, _REQUEST_BYTES)

    def unlink(self) -> None:
        with self._asking() as (store, path):
            store.delete_file(path)

    @contextmanager
    def _asking(self) -> Iterator[tuple[Any, str]]:
        try:
            store, root = _store(self.bucket)
            yield store, "/".join([root.rstrip("/"), *self.key.parts])
        except FileNotFoundError:
            raise InputError(f"{self} does not exist; check the URL") from None
        except (OSError, pa.ArrowException) as error:
            reason = " ".join(str(error).split())[:300]
            raise InputError(
                f"cannot use {self} ({reason}); check the bucket, and the credentials, region and endpoint in the "
                "environment"
            ) from None


Location: TypeAlias = Path | StorePath


@cache
def _store(bucket: str) -> tuple[Any, str]:
    from pyarrow.fs import FileSystem

    return FileSystem.from_uri(bucket)


def location(path: str | Location) -> Location:
    """Return the path or the URL that the user wrote. A URL's key is taken as it stands, with no % escapes."""
    if not isinstance(path, str):
        return path
    if not (url := _URL.fullmatch(path)):
        return Path(path)
    if url["scheme"] not in _SCHEMES:
        raise InputError(f"cannot use {url['scheme']}:// URLs; give a path, or one of {'://, '.join(_SCHEMES)}://")
    if not re.fullmatch(r"[\w.@-]+", url["bucket"]) or "?" in url["key"]:  # Not shown, since it may hold a secret.
        raise InputError(
            f"write a URL as {url['scheme']}://BUCKET/KEY, and put credentials and options in the environment"
        )
    return StorePath(f"{url['scheme']}://{url['bucket']}", PurePosixPath(url["key"]))


def is_within(path: Location, other: Location) -> bool:
    """Tell whether a path is the other one or lies inside it, once links are followed."""
    if isinstance(path, Path) and isinstance(other, Path):
        return path.resolve().is_relative_to(other.resolve())
    return f"{path}/".startswith(f"{other}/")


def size_of(path: Location) -> int:
    return path.stat().st_size if isinstance(path, Path) else int(path.info().size)


def version_of(path: Location) -> str:
    """Return a text that changes whenever the file does, without reading the file."""
    if isinstance(path, Path):
        status = path.stat()  # `cp -p` and `rsync` can put back the time of modification, but not that of change.
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    with path.open(buffering=0) as file:
        return f"{file.size()} {file.metadata().get('ETag') or path.info().mtime_ns}"


@contextmanager
def local_copy(path: Location) -> Iterator[Path]:
    """Yield the path itself or, for a file in a store, a copy that lasts as long as the block."""
    if isinstance(path, Path):
        yield path
        return
    with scratch_folder() as folder:
        (copy := folder / "copy").write_bytes(path.read_bytes())
        try:
            yield copy
        except InputError as error:
            raise InputError(str(error).replace(str(copy), str(path))) from None


@contextmanager
def writing(path: Location) -> Iterator[BinaryIO]:
    """Yield a file whose bytes appear at `path` only if the block succeeds."""
    if isinstance(path, Path):
        with replacing(path) as partial, partial.open("wb") as file:
            yield file
        return
    # Arrow cannot abandon an upload: closing its stream after an error would publish half a file.
    with tempfile.TemporaryFile() as spool:
        with open(spool.fileno(), "wb", closefd=False) as file:  # A compressor closes the file that it is given.
            yield file
        spool.seek(0)
        path.upload(spool)
