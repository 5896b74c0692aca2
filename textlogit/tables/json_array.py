"""A JSON array of records, read as if it were JSON Lines."""

import json
import re
from collections.abc import Iterator

from textlogit import limits
from textlogit.errors import InputError
from textlogit.tables.source import EmptyFileError, Source

_SPACE = re.compile(r"\s*")
_LINE_BREAK = re.compile(r"[\r\n]\s*")


class EmptyArrayError(EmptyFileError):
    """A file that holds only `[]`."""


def array_as_lines(source: Source, chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Yield the items of a JSON array as blocks of JSON Lines. A bare string becomes a record with a `text`."""
    scan, rest, done, is_closed = json.JSONDecoder().raw_decode, "", 0, False
    for chunk in chunks:
        text, at, lines = rest + chunk.decode(), 0, []
        while not is_closed and (at := _after_space(text, at)) < len(text):
            start = _after_space(text, at + 1)  # Each item follows a mark: the opening bracket, or a comma.
            if text[at] == "]" or (text[at] == "[" and text.startswith("]", start)):
                is_closed, at = True, text.index("]", at) + 1
                break
            if text[at] != ("," if done else "["):
                raise _bad_array(source, done)
            try:
                item, end = scan(text, start)
            except (ValueError, RecursionError):  # The item may go on in the next chunk.
                break
            line = _LINE_BREAK.sub(" ", text[start:end])
            lines.append(f'{{"text": {line}}}\n' if isinstance(item, str) else f"{line}\n")
            at, done = end, done + 1
        rest = text[at:].lstrip()
        if lines:
            yield "".join(lines).encode()
        if len(rest) > limits.MAX_ROW_BYTES:
            break
    if rest or not is_closed:
        raise _bad_array(source, done)
    if not done:
        raise EmptyArrayError(f"{source} is empty; give a table with at least one row")


def _after_space(text: str, at: int) -> int:
    return _SPACE.match(text, at).end()  # type: ignore[union-attr]  # The pattern matches anywhere.


def _bad_array(source: Source, done: int) -> InputError:
    return InputError(f"{source}, row {done + 1}: the JSON array is cut off or not valid here; correct it")
