"""Where an encoder's files come from, and the proof that they are the ones a model was trained with."""

import hashlib
import posixpath
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path, PureWindowsPath

from textlogit.encoder import hub
from textlogit.encoder.graph import external_locations
from textlogit.encoder.names import local_folder
from textlogit.errors import InputError, missing_extra

GRAPHS = ("onnx/model.onnx", "model.onnx")
# Stored checksums cover a file named after the graph with one of these endings, even if the graph does not use it.
WEIGHT_SUFFIXES = ("_data", ".data")
SETTINGS = (
    "1_Pooling/config.json",
    "config.json",
    "config_sentence_transformers.json",
    "modules.json",
    "sentence_bert_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
)


@dataclass(frozen=True)
class EncoderId:
    """A Hugging Face model and its commit, or a folder's absolute path and an empty revision."""

    name: str
    revision: str
    checksum: str
    int8: bool = False  # Whether its products with weights run in 8-bit integers


def identify(name: str, revision: str | None = None) -> EncoderId:
    """Pin a local folder or a Hugging Face model (OWNER/MODEL[@REVISION]), downloading it if it is not cached."""
    require_extra()
    if folder := local_folder(name):
        if revision:
            raise InputError(f"the encoder {name} is a folder, so it has no revision {revision}; leave that out")
        return EncoderId(str(folder), "", _checksum(_read(name, folder)))
    model, _, named_revision = name.partition("@")
    if revision and named_revision:
        raise InputError(f"the encoder {name} already names a revision; leave out that one or {revision}")
    folder = _download(model, revision or named_revision or None)
    return EncoderId(model, folder.name, _checksum(_read(model, folder)))


def read_files(encoder: EncoderId) -> dict[str, bytes]:
    """Return every file that decides the vectors, by its path in the model, if the checksum is the recorded one."""
    require_extra()
    if not encoder.revision:
        return _verified(encoder, Path(encoder.name))
    # The checksum proves a cached copy whole, whichever program cached it. If it is not, the Hub may have the rest.
    if cached := hub.cached_folder(encoder.name, encoder.revision):
        with suppress(InputError):
            return _verified(encoder, cached)
    return _verified(encoder, _download(encoder.name, encoder.revision))


def data_files(name: str, graph: str, content: bytes) -> dict[str, str]:
    """Return the graph's external data files: from the name that the graph gives each to its path in the model."""
    try:
        locations = external_locations(content)
    except ValueError as error:
        raise InputError(
            f"cannot use the ONNX file of the encoder {name} ({error}); restore it, or use another encoder"
        ) from error
    paths = {}
    for location in locations:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(graph), location))
        # Windows' rules know both kinds of slash, and drives, so they find the ways out on every system.
        if PureWindowsPath(location).anchor or PureWindowsPath(path).anchor or ".." in PureWindowsPath(path).parts:
            raise InputError(
                f"the encoder {name} keeps weights in {location}, outside its folder; "
                "export it with its data files beside the graph, or use another encoder"
            )
        paths[location] = path
    return paths


def require_extra(*others: str) -> None:
    if not all(find_spec(package) for package in ("huggingface_hub", "onnxruntime", "tokenizers", *others)):
        raise missing_extra("a sentence encoder", "encoder")


def _usual_paths(graph: str) -> list[str]:
    return [*SETTINGS, graph, *(graph + suffix for suffix in WEIGHT_SUFFIXES)]


def _download(name: str, revision: str | None) -> Path:
    """Return the model's folder in the Hugging Face cache, which is named after its commit."""
    for graph in GRAPHS:
        folder = hub.fetch(name, revision, _usual_paths(graph))
        revision = folder.name  # Stay with this commit, even if the branch moves meanwhile.
        if (folder / graph).is_file():
            try:
                content = (folder / graph).read_bytes()
            except OSError as error:
                raise _unreadable(error) from error
            return hub.fetch(name, revision, list(data_files(name, graph, content).values()))
    return folder


def _verified(encoder: EncoderId, folder: Path) -> dict[str, bytes]:
    files = _read(encoder.name, folder)
    if _checksum(files) != encoder.checksum:
        raise InputError(
            f"the encoder in {folder} is not the one that the model was trained with (its checksum differs); "
            "restore its files, or train again"
        )
    return files


def _read(name: str, folder: Path) -> dict[str, bytes]:
    try:
        if not folder.is_dir():
            raise InputError(
                f"there is no encoder folder {name}; name a folder, or a Hugging Face model as OWNER/MODEL"
            )
        graph = next((graph for graph in GRAPHS if (folder / graph).is_file()), None)
        if graph is None:
            raise InputError(
                f"the encoder {name} has no ONNX file ({' or '.join(GRAPHS)}); "
                "use a model that has one, such as Xenova/all-MiniLM-L6-v2"
            )
        if not (folder / "tokenizer.json").is_file():
            raise InputError(f"the encoder {name} has no tokenizer.json; use a model that has one")
        files = {path: (folder / path).read_bytes() for path in _usual_paths(graph) if (folder / path).is_file()}
        for path in data_files(name, graph, files[graph]).values():
            if not (folder / path).is_file():
                raise InputError(f"the encoder {name} lacks {path}, which holds weights of its graph; restore it")
            if path not in files:
                files[path] = (folder / path).read_bytes()
        return files
    except OSError as error:
        raise _unreadable(error) from error


def _unreadable(error: OSError) -> InputError:
    return InputError(f"cannot read the encoder's {error.filename}: {error.strerror}")


def _checksum(files: dict[str, bytes]) -> str:
    listing = "".join(f"{hashlib.sha256(files[path]).hexdigest()}  {path}\n" for path in sorted(files))
    return hashlib.sha256(listing.encode()).hexdigest()
