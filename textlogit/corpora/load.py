"""Turning a corpus description, a short YAML file such as data/corpora/tweets.yaml, into a table of strings."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa

from textlogit.corpora.description import (
    ArchiveDescription,
    CsvDescription,
    JsonLinesDescription,
    TreesDescription,
    read_description,
)
from textlogit.errors import InputError
from textlogit.tables.cells import from_rows
from textlogit.tables.read import read_table
from textlogit.tables.source import ReadOptions

# A tree's opening bracket with its label, a closing bracket, or a word. Words may hold no-break spaces: "2 1/2".
_TREE_TOKEN = re.compile(r"\(([^\s()]+)|(\))|([^\s()]+)", re.ASCII)


def is_description(path: str | Path) -> bool:
    return Path(path).suffix.lower() in {".yaml", ".yml"}


def load_corpus(path: str | Path) -> pa.Table:
    """Return the string columns `text` and `label`, and `split` or `sentence` where the corpus has them."""
    description = read_description(Path(path))
    read = _READERS[description["format"]]
    try:
        return read(description, Path(path).parent)
    except InputError as error:
        raise InputError(f"the corpus of {path}: {error}") from error
    except (OSError, LookupError, TypeError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"cannot read the corpus of {path} as {description['format']} ({reason}); see docs/data.md"
        ) from error


def _read_csv(description: CsvDescription, folder: Path) -> pa.Table:
    return read_table(folder / description["file"], ReadOptions(to_train=True)).select(["text", "label"])


def _read_json_lines(description: JsonLinesDescription, folder: Path) -> pa.Table:
    """Read one file for each label, with an object on each line."""
    rows = [
        (json.loads(line)["text"], str(label), "train" if number < description["train_rows"] else "test")
        for label, member in zip(description["labels"], _fetch(description), strict=True)
        for number, line in enumerate(member.splitlines())
    ]
    return from_rows(["text", "label", "split"], rows)


def _read_trees(description: TreesDescription, folder: Path) -> pa.Table:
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


def _fetch(description: ArchiveDescription) -> list[bytes]:
    from textlogit.corpora.download import fetch  # The bundled corpus need not load the network's modules.

    return fetch(description["url"], description["sha256"])


_READERS: dict[str, Callable[[Any, Path], pa.Table]] = {
    "csv": _read_csv,
    "json_lines": _read_json_lines,
    "trees": _read_trees,
}
