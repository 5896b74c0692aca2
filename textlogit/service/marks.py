"""Finding piles of combining marks.

Python normalizes a run of them in quadratic time, and holds the interpreter's lock meanwhile. So one word of a
megabyte would stop every other request, the health route too, for minutes.
"""

import unicodedata
from functools import cache

import numpy as np
from numpy import ndarray

from textlogit.service.limits import MAX_MARKS_IN_A_ROW

_CODE_POINTS = 0x20000  # No later character combines.


def first_with_piled_marks(cells: list[str]) -> int | None:
    """Return the index of the first cell with too many marks in a row, if there is one."""
    joined = " ".join(cells)
    if len(joined) <= MAX_MARKS_IN_A_ROW or joined.isascii():
        return None
    is_mark = _is_mark().take(np.frombuffer(joined.encode("utf-32-le"), np.uint32), mode="clip")
    start = is_mark.tobytes().find(b"\1" * (MAX_MARKS_IN_A_ROW + 1))
    if start < 0:
        return None
    return int(np.searchsorted(np.cumsum([len(cell) + 1 for cell in cells]), start, "right"))


@cache
def _is_mark() -> ndarray:
    """Invisible characters count too, since the tokenizer removes some of them, which joins the runs on both sides."""
    return np.array(
        [
            unicodedata.combining(unicodedata.normalize("NFKD", own)[0]) > 0 or unicodedata.category(own) == "Cf"
            for own in map(chr, range(_CODE_POINTS))
        ]
    )
