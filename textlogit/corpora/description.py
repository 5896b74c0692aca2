"""Reading and checking a corpus description. docs/data.md explains its keys."""

import re
from pathlib import Path
from typing import Annotated, Literal, TypedDict

from textlogit.errors import InputError
from textlogit.settings.params import Count
from textlogit.settings.schema import Rule, convert

_ZIP_URL = re.compile(r"https?://\S+/\S+\.zip")


class CsvDescription(TypedDict):
    format: Literal["csv"]
    file: Annotated[str, Rule("a path", bool)]


class ArchiveDescription(TypedDict):
    url: Annotated[str, Rule("the http(s) address of a .zip file", _ZIP_URL.fullmatch)]
    sha256: Annotated[dict[str, str], Rule("a mapping from files in the archive to their checksums", bool)]


class JsonLinesDescription(ArchiveDescription):
    format: Literal["json_lines"]
    labels: tuple[str | float | bool, ...]
    train_rows: Count


class TreesDescription(ArchiveDescription):
    format: Literal["trees"]


Description = CsvDescription | JsonLinesDescription | TreesDescription
_FORMATS = {"csv": CsvDescription, "json_lines": JsonLinesDescription, "trees": TreesDescription}


def read_description(path: Path) -> Description:
    from ruamel.yaml import YAML, YAMLError  # Most commands never need it.

    try:
        values = YAML(typ="safe").load(path)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; data/corpora holds the descriptions") from error
    except YAMLError as error:
        raise InputError(f"{path} is not valid YAML; correct it: {' '.join(str(error).split())}") from error
    if not isinstance(values, dict) or str(values.get("format")) not in _FORMATS:
        raise InputError(f"{path} is not a corpus description; set its 'format' to one of: {', '.join(_FORMATS)}")
    try:
        description: Description = convert("", values, _FORMATS[values["format"]])
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if description["format"] == "json_lines" and len(description["labels"]) != len(description["sha256"]):
        raise InputError(f"{path}: labels is {values['labels']}; give one label for each file under sha256")
    return description
