"""Where the running library came from, as a URL that pip can install again."""

import json
from importlib.metadata import distributions
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from textlogit.pipeline.pin import LIBRARY, PACKED_TEMPLATE, code_checksum
from textlogit.pipeline.tools import git


def installed_origin() -> str | None:
    if not PACKED_TEMPLATE.is_dir():  # The library runs from its source, as after `pip install -e`.
        return folder_origin(LIBRARY.parent)
    for distribution in distributions(name="textlogit", path=[str(LIBRARY.parent)]):
        if record := distribution.read_text("direct_url.json"):
            return recorded_origin(json.loads(record))
    return None


def recorded_origin(record: dict[str, Any]) -> str:
    """Return the URL for what an installer wrote in direct_url.json: a commit, an archive or a folder."""
    url, options = _without_credentials(record["url"]), []
    if "dir_info" in record:
        return folder_origin(Path(url2pathname(urlsplit(url).path), record.get("subdirectory", "")))
    if vcs := record.get("vcs_info"):
        url = _commit_url(vcs["vcs"], url, vcs["commit_id"])
    if sha256 := record.get("archive_info", {}).get("hashes", {}).get("sha256"):
        options.append(f"sha256={sha256}")
    if "subdirectory" in record:
        options.append(f"subdirectory={record['subdirectory']}")
    return f"{url}#{'&'.join(options)}" if options else url


def folder_origin(folder: Path) -> str:
    """Return the folder's commit where that holds the running code, since the folder itself will move on."""
    if (folder / ".git").exists() and code_checksum(folder / "textlogit") == code_checksum():
        commit = git("rev-parse", "--verify", "HEAD", folder=folder, check=False)
        if commit and not git("status", "--porcelain", "textlogit", folder=folder, check=False):
            return _commit_url("git", folder.as_uri(), commit)
    return folder.as_uri()


def _commit_url(vcs: str, url: str, commit: str) -> str:
    # The pip that comes with Python 3.11 refuses git+file:///, which has no host.
    return f"{vcs}+{url.replace('file:///', 'file://localhost/')}@{commit}"


def _without_credentials(url: str) -> str:
    """Drop the user, the password and the query, any of which may be a token. SSH needs its user, which is none."""
    parts = urlsplit(url)
    user = f"{parts.username}@" if parts.scheme == "ssh" and parts.username else ""
    return f"{parts.scheme}://{user}{parts.netloc.rpartition('@')[2]}{parts.path}"
