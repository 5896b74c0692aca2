"""Formats with a text on each line: plain lines and fastText's."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from textlogit.arrays.arrow import EMPTY, NULL, TEXT, from_numpy, strings, to_numpy
from textlogit.tables.bad_rows import DAMAGE, DAMAGED, bad_row
from textlogit.tables.batch import Batch, Origin
from textlogit.tables.cells import as_json
from textlogit.tables.source import Source

FASTTEXT_LABEL = r"(?:^|[ \t])__label__(?P<label>[^ \t]+)"
_JOINED_LABEL = re.compile(r"[,;|]?__label__")  # Some files put no space between a line's labels.


def lines_of(block: bytes) -> pa.LargeStringArray:
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n"))
    offsets = np.concatenate([[0], ends - np.arange(len(ends))])
    return pa.Array.from_buffers(
        TEXT, len(ends), [None, pa.py_buffer(offsets), pa.py_buffer(block.replace(b"\n", b""))]
    )


def _undamaged_lines(source: Source, blocks: Iterable[bytes]) -> Iterator[tuple[pa.LargeStringArray, Origin]]:
    done = 0
    for block in blocks:
        lines = lines_of(block)
        numbers = np.arange(done + 1, done + len(lines) + 1)
        done += len(lines)
        if source.has_damage(block):
            is_damaged = np.array([DAMAGE in line for line in lines.to_pylist()])
            for number in numbers[is_damaged]:
                bad_row(source.options.skipped, source, number, DAMAGED)
            lines, numbers = lines.filter(from_numpy(~is_damaged)), numbers[~is_damaged]
        yield lines, Origin(str(source), numbers)


def read_plain(source: Source, blocks: Iterable[bytes]) -> Iterator[Batch]:
    for lines, origin in _undamaged_lines(source, blocks):
        yield Batch(pa.Table.from_arrays([lines], ["text"]), origin=origin)


def read_fasttext(source: Source, blocks: Iterable[bytes]) -> Iterator[Batch]:
    """Yield the columns `text` and `label`. Where a line has several labels, its cell is a JSON list of them."""
    import pyarrow.compute as pc

    for lines, origin in _undamaged_lines(source, blocks):
        texts = pc.utf8_trim(pc.replace_substring_regex(lines, FASTTEXT_LABEL, ""), " \t")
        labels = pc.struct_field(pc.extract_regex(lines, FASTTEXT_LABEL), "label")
        if (has_several := to_numpy(pc.count_substring(lines, "__label__")) > 1).any():
            mask = from_numpy(has_several)
            labels = pc.replace_with_mask(labels, mask, strings(map(_listed_labels, lines.filter(mask).to_pylist())))
        if source.options.to_train:
            texts = pc.if_else(pc.equal(lines, EMPTY), NULL, texts)
        yield Batch(pa.Table.from_arrays([texts, labels], ["text", "label"]), origin=origin)


def _listed_labels(line: str) -> str:
    words = re.findall(FASTTEXT_LABEL, line)
    return as_json([label.rstrip(",;") for word in words for label in _JOINED_LABEL.split(word)])
