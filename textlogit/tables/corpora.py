"""Turning a corpus description, a short YAML file such as data/corpora/tweets.yaml, into a table of strings."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import csv
from ruamel.yaml import YAML, YAMLError

from textlogit.common.errors import InputError
from textlogit.tables.cells import from_rows

Description = dict[str, Any]

# A tree's opening bracket with its label, a closing bracket, or a word. Words may hold no-break spaces: "2 1/2".
_TREE_TOKEN = re.compile(r"\(([^\s()]+)|(\))|([^\s()]+)", re.ASCII)


def is_description(path: str | Path) -> bool:
    return Path(path).suffix.lower() in {".yaml", ".yml"}


def load_corpus(path: str | Path) -> pa.Table:
    """Return the string columns `text` and `label`, and `split` or `sentence` where the corpus has them."""
    description = _read_description(Path(path))
    read, _ = _FORMATS[description["format"]]
    try:
        return read(description, Path(path).parent)
    except InputError:
        raise
    except (OSError, LookupError, TypeError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"cannot read the corpus of {path} as {description['format']} ({reason}); see docs/data.md"
        ) from error


def _read_csv(description: Description, folder: Path) -> pa.Table:
    columns = {"text": pa.large_string(), "label": pa.large_string()}
    return csv.read_csv(
        folder / description["file"],
        parse_options=csv.ParseOptions(newlines_in_values=True),
        convert_options=csv.ConvertOptions(column_types=columns, include_columns=list(columns)),
    )


def _read_json_lines(description: Description, folder: Path) -> pa.Table:
    """Read one file for each label, with an object on each line."""
    rows = [
        (json.loads(line)["text"], str(label), "train" if number < description["train_rows"] else "test")
        for label, member in zip(description["labels"], _fetch(description), strict=True)
        for number, line in enumerate(member.splitlines())
    ]
    return from_rows(["text", "label", "split"], rows)


def _read_trees(description: Description, folder: Path) -> pa.Table:
    """Read one tree on each line, and keep the first appearance of each phrase."""
    trees = [line.decode() for member in _fetch(description) for line in member.splitlines()]
    rows: dict[str, tuple[str, str, str]] = {}
    for sentence, tree in enumerate(trees, start=1):
        for text, label in _phrases(tree):
            if text not in rows:
                rows[text] = (text, label, str(sentence))
    return from_rows(["text", "label", "sentence"], list(rows.values()))


def _phrases(tree: str) -> list[tuple[str, str]]:
    """Return the text and label of each node of a tree like `(3 (2 A) (4 gem))`, parents before their children."""
    words: list[str] = []
    nodes: list[tuple[str, str]] = []
    unclosed: list[tuple[int, int, str]] = []
    for label, closing, word in _TREE_TOKEN.findall(tree):
        if label:
            unclosed.append((len(nodes), len(words), label))
            nodes.append(("", label))  # Holds the node's place until its words are known.
        elif closing:
            node, first_word, label = unclosed.pop()
            nodes[node] = (" ".join(words[first_word:]), label)
        else:
            words.append(word)
    if unclosed:
        raise ValueError(f"a bracket is left open in {tree[:40]!r}")
    return nodes


def _fetch(description: Description) -> list[bytes]:
    from textlogit.tables.download import fetch  # The bundled corpus need not load the network's modules.

    return fetch(description["url"], description["sha256"])


# Each format's reader, and the keys of its description.
_FORMATS: dict[str, tuple[Callable[[Description, Path], pa.Table], list[str]]] = {
    "csv": (_read_csv, ["file"]),
    "json_lines": (_read_json_lines, ["url", "sha256", "labels", "train_rows"]),
    "trees": (_read_trees, ["url", "sha256"]),
}

# What each key must be, in words and as a test.
_KEYS: dict[str, tuple[str, Callable[[Any], object]]] = {
    "file": ("a path", lambda value: isinstance(value, str)),
    "url": ("the http(s) address of a .zip file", lambda value: re.fullmatch(r"https?://\S+/\S+\.zip", str(value))),
    "sha256": (
        "a mapping from files in the archive to their checksums",
        lambda value: isinstance(value, dict) and value and all(isinstance(v, str) for v in value.values()),
    ),
    "labels": ("a list with a label for each file", lambda value: isinstance(value, list)),
    "train_rows": ("a whole number above 0", lambda value: isinstance(value, int) and value > 0),
}


def _read_description(path: Path) -> Description:
    try:
        description = YAML(typ="safe").load(path)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; data/corpora holds the descriptions") from error
    except YAMLError as error:
        raise InputError(f"{path} is not valid YAML; correct it: {' '.join(str(error).split())}") from error
    if not isinstance(description, dict) or str(description.get("format")) not in _FORMATS:
        raise InputError(f"{path} is not a corpus description; set its 'format' to one of: {', '.join(_FORMATS)}")
    _, keys = _FORMATS[description["format"]]
    for key in description:
        if key not in ["format", *keys]:
            raise InputError(f"{path} has the unknown key {key!r}; its format takes: {', '.join(keys)}")
    for key in keys:
        expected, is_valid = _KEYS[key]
        if not is_valid(description.get(key)):
            raise InputError(f"{path}: set {key!r} to {expected}")
    return description
