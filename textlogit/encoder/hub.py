"""A Hugging Face model's files, from the cache or the Hub, without waiting for ever on a Hub that is silent."""

import glob
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from textlogit.errors import InputError

# How long the Hub may take over a question. The files themselves follow the client's HF_HUB_*_TIMEOUT variables.
SECONDS_IF_CACHED = 5
SECONDS_IF_NOT_CACHED = 30


def fetch(name: str, revision: str | None, paths: Sequence[str]) -> Path:
    """Return the model's folder in the cache, named after its commit, with each of `paths` that the commit has."""
    hub = _client()
    cached = None
    try:
        cached = _complete_folder(name, revision, paths)
        if cached and cached.name == revision:  # A commit never changes, so there is nothing to ask.
            return cached
        # A download may be allowed to wait very long, so first see whether the Hub answers at all.
        info = hub.model_info(name, revision=revision, timeout=SECONDS_IF_CACHED if cached else SECONDS_IF_NOT_CACHED)
        folder = _download(name, revision, paths)
        # If the Hub fails after that first answer, the client returns whatever the cache holds.
        for file in info.siblings or []:
            if file.rfilename in paths and not (folder / file.rfilename).is_file():
                raise ConnectionError(f"the Hub did not send {file.rfilename}")
        return folder
    except hub.errors.RevisionNotFoundError as error:
        raise InputError(f"the encoder {name} has no revision {revision}; check it on Hugging Face") from error
    except (OSError, ValueError, hub.errors.HTTPError) as error:  # ValueError: a bad name, or an answer not in JSON.
        if cached:
            return cached
        raise _explained(name, error) from error


def cached_folder(name: str, commit: str) -> Path | None:
    """Return the commit's folder in the cache, which may lack files, or None. This uses no network."""
    try:
        return Path(_client().snapshot_download(name, revision=commit, allow_patterns=[], local_files_only=True))
    except (OSError, ValueError):
        return None


def _client() -> ModuleType:
    # Read on import. With telemetry on, the client calls the hub even when every file is cached.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub.errors

    return huggingface_hub


def _complete_folder(name: str, revision: str | None, paths: Sequence[str]) -> Path | None:
    """Return the cached folder only if the commit's list of files is cached too, and shows that none is missing.

    Without that list, a settings file that was never downloaded looks like one that the model does not have.
    """
    hub = _client()
    try:
        hub.get_cached_repo_tree(name, revision=revision)
        return Path(
            hub.snapshot_download(name, revision=revision, allow_patterns=_patterns(paths), local_files_only=True)
        )
    except (hub.errors.CachedRepoTreeNotFoundError, hub.errors.LocalEntryNotFoundError):
        return None


def _download(name: str, revision: str | None, paths: Sequence[str]) -> Path:
    from tqdm import tqdm

    class Bar(tqdm):
        """Like the other progress bars: on a terminal, and only for work that lasts."""

        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"disable": None, "delay": 0.5, "leave": False})

    with _no_endless_requests():
        folder = _client().snapshot_download(name, revision=revision, allow_patterns=_patterns(paths), tqdm_class=Bar)
    return Path(folder)


def _patterns(paths: Sequence[str]) -> list[str]:
    return [glob.escape(path) for path in paths]


@contextmanager
def _no_endless_requests() -> Iterator[None]:
    """Give a time-out to the requests that have none. snapshot_download takes none for listing a model's files."""

    def limit(request: Any) -> None:
        timeouts = request.extensions["timeout"]
        request.extensions["timeout"] = {step: seconds or SECONDS_IF_NOT_CACHED for step, seconds in timeouts.items()}

    hooks = _client().get_session().event_hooks["request"]
    hooks.append(limit)
    try:
        yield
    finally:
        hooks.remove(limit)


def _explained(name: str, error: Exception) -> InputError:
    errors = _client().errors
    if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError):
        return InputError(
            f"the encoder {name} is neither a folder nor a Hugging Face model that you can read; "
            "check the name, or run `hf auth login` if it is private or gated"
        )
    reason = str(error.__cause__ or error).strip().partition("\n")[0]
    return InputError(
        f"cannot download the encoder {name} ({reason}), and the cache has no copy that is known to be whole; "
        "check the name and the network, or name a local folder"
    )
