"""From the bytes of a text file to UTF-8."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa

from textlogit.errors import InputError
from textlogit.messages import Tell
from textlogit.tables.bad_rows import DAMAGE

_BEYOND_ASCII = re.compile(rb"[\x80-\xff]")
codecs.register_error("textlogit.damage", lambda error: (DAMAGE, error.end))


def as_utf8(
    chunks: Iterator[bytes], given: str | None, name: str, tell: Tell, mark_damage: bool = False
) -> Iterator[bytes]:
    """Yield the text in chunks of whole UTF-8 characters. Messages call the file `name`.

    With `mark_damage`, what is not valid in a UTF-8 file becomes `DAMAGE` and is not refused.
    """
    encoding, line = given, 1
    if encoding is None:
        # ASCII reads the same in all encodings but UTF-16, so the choice waits for a byte that tells them apart.
        for chunk in chunks:
            if not chunk.isascii() or (line == 1 and _is_wide(chunk)):
                chunk += next(chunks, b"")
                encoding, chunks = _encoding_of(chunk), chain([chunk], chunks)
                break
            line += _line_ends(chunk)
            yield chunk
        else:
            return
    decoder, is_guess = _decoder(encoding), given is None and encoding != "utf-8"
    if not codecs.lookup(encoding).name.startswith("utf-8"):
        tell(f"Read {name} as {encoding} text" + ("; --encoding or data.encoding overrules." if is_guess else "."))
    is_utf8, first_foreign_line = codecs.lookup(encoding).name == "utf-8", 0
    if is_utf8 and mark_damage:
        decoder.errors = "textlogit.damage"
    try:
        for chunk in chain(chunks, [b""]):
            if is_guess and not chunk.isascii():
                first_foreign_line = first_foreign_line or line + chunk.count(b"\n", 0, _first_foreign_line(chunk))
                if b"\0" not in chunk and _is_valid(chunk):  # The lines that led to the guess were damage.
                    raise _refusal(name, "utf-8", first_foreign_line)
            if is_utf8 and not decoder.getstate()[0] and _is_whole_utf8(chunk):
                decoded = chunk
            else:
                decoded = decoder.decode(chunk, final=not chunk).encode()
            line += _line_ends(decoded)
            yield decoded
    except UnicodeError as error:
        line += getattr(error, "object", b"")[: getattr(error, "start", 0)].count(b"\n")
        raise _refusal(name, encoding, line) from None


def _line_ends(data: bytes) -> int:
    """Unlike the methods of `bytes`, NumPy here and Arrow below let other threads run."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def _is_whole_utf8(data: bytes) -> bool:
    offsets = pa.py_buffer(np.array([0, len(data)], np.int64))
    try:
        pa.Array.from_buffers(pa.large_string(), 1, [None, offsets, pa.py_buffer(data)]).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _encoding_of(data: bytes) -> str:
    if not _is_wide(data) and (_is_valid(data) or _is_damaged_utf8(data)):
        return "utf-8"
    import chardet

    start = 0 if _is_wide(data) else _first_foreign_line(data)
    # Among the encodings of DOS and the old Macintosh too, a lone "café" from Excel is often read as "cafÈ".
    era = chardet.EncodingEra.MODERN_WEB
    return (
        chardet.detect(data[start:], encoding_era=era, prefer_superset=True, compat_names=False)["encoding"] or "utf-8"
    )


def _is_wide(data: bytes) -> bool:
    """Tell whether the first line has NULs, as in UTF-16. In Latin letters, that would pass for UTF-8 too."""
    return b"\0" in data[: data.find(b"\n") + 2 if b"\n" in data else None]


def _first_foreign_line(data: bytes) -> int:
    """Return where the first line that is not ASCII begins."""
    match = _BEYOND_ASCII.search(data)
    return data.rfind(b"\n", 0, match.start()) + 1 if match else 0


def _is_valid(data: bytes) -> bool:
    """Tell whether the bytes are UTF-8. They may end in the middle of a character."""
    try:
        codecs.utf_8_decode(data)
    except UnicodeDecodeError:
        return False
    return True


def _is_damaged_utf8(data: bytes) -> bool:
    """Tell whether many of the lines beyond ASCII are UTF-8, which in another encoding hardly any is."""
    lines = [line for line in data.splitlines(keepends=True) if not line.isascii()]
    return data.startswith(codecs.BOM_UTF8) or 4 * sum(map(_is_valid, lines)) > len(lines)


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "".encode(encoding)  # Unlike the next line, this also rejects codecs that are not for text.
        return codecs.getincrementaldecoder(encoding)()
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}; give --encoding a name such as utf-8") from None


def _refusal(name: str, encoding: str, line: int) -> InputError:
    return InputError(
        f"{name} is not {encoding} text at line {line}: it is damaged, cut off, binary or in another encoding there; "
        "correct that line and save the file as UTF-8, or give --encoding"
    )
