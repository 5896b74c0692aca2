"""Where an encoder's files come from, and the proof that they are the ones a model was trained with."""

import hashlib
import os
import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from textlogit.common.errors import InputError, missing_extra

GRAPHS = ("onnx/model.onnx", "model.onnx")
WEIGHT_SUFFIXES = ("_data", ".data")  # A graph over 2 GB keeps its weights in a second file.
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


def identify(name: str, revision: str | None = None) -> EncoderId:
    """Pin a Hugging Face model (OWNER/MODEL) or a local folder, downloading the model if it is not cached."""
    _require_extra()
    if not _names_a_folder(name):
        folder = _download(name, revision)
        return EncoderId(name, folder.name, _checksum(_read(name, folder)))
    if revision:
        raise InputError(f"the encoder {name} is a folder, so it has no revision {revision}; leave the revision out")
    folder = Path(os.path.expanduser(name)).resolve()  # noqa: PTH111 (Path.expanduser fails on an unknown ~user)
    return EncoderId(str(folder), "", _checksum(_read(name, folder)))


def read_files(encoder: EncoderId) -> dict[str, bytes]:
    """Return every file that decides the vectors, by its path in the model, if the checksum is the recorded one."""
    _require_extra()
    folder = _download(encoder.name, encoder.revision) if encoder.revision else Path(encoder.name)
    files = _read(encoder.name, folder)
    if _checksum(files) != encoder.checksum:
        raise InputError(
            f"the encoder in {folder} is not the one that the model was trained with (its checksum differs); "
            "restore its files, or train again"
        )
    return files


def _require_extra() -> None:
    if not all(find_spec(package) for package in ("huggingface_hub", "onnxruntime", "tokenizers")):
        raise missing_extra("a sentence encoder", "encoder")


def _names_a_folder(name: str) -> bool:
    # A slip in models/minilm must not fetch a stranger's model of that name.
    return not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) or Path(name).parent.is_dir()


def _paths(graph: str) -> list[str]:
    return [*SETTINGS, graph, *(graph + suffix for suffix in WEIGHT_SUFFIXES)]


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
        return {path: (folder / path).read_bytes() for path in _paths(graph) if (folder / path).is_file()}
    except OSError as error:
        raise InputError(f"cannot read the encoder's {error.filename}: {error.strerror}") from error


def _checksum(files: dict[str, bytes]) -> str:
    listing = "".join(f"{hashlib.sha256(files[path]).hexdigest()}  {path}\n" for path in sorted(files))
    return hashlib.sha256(listing.encode()).hexdigest()


def _download(name: str, revision: str | None) -> Path:
    """Return the model's folder in the Hugging Face cache, which is named after its commit."""
    # Read on import. With telemetry on, the client calls the hub even when every file is cached.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import errors, snapshot_download
    from tqdm import tqdm

    class Bar(tqdm):
        """Like the other progress bars: on a terminal, and only for work that lasts."""

        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"disable": None, "delay": 0.5, "leave": False})

    try:
        for graph in GRAPHS:
            folder = Path(snapshot_download(name, revision=revision, allow_patterns=_paths(graph), tqdm_class=Bar))
            if (folder / graph).is_file():
                break
    except errors.RevisionNotFoundError as error:
        raise InputError(f"the encoder {name} has no revision {revision}; check it on Hugging Face") from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise InputError(
            f"the encoder {name} is neither a folder nor a Hugging Face model that you can read; "
            "check the name, or run `hf auth login` if it is private or gated"
        ) from error
    except (OSError, errors.HTTPError) as error:
        reason = str(error.__cause__ or error).strip().partition("\n")[0]
        raise InputError(
            f"cannot download the encoder {name} ({reason}); check the name and the network, or name a local folder"
        ) from error
    return folder
