"""Parsing JSON Lines with Arrow, which needs no lock of the interpreter."""

import json
import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from textlogit.arrays.strings import Strings


def arrow_fields(block: bytes, lines: pa.LargeStringArray, schema: pa.Schema, only: bool) -> pa.Table | None:
    """Return these fields of a block's records, or None if Python has to judge the block.

    With `only`, the records may have other fields, whose syntax is checked and whose values are never built.
    """
    import pyarrow.json

    if not _are_braced(lines):
        return None
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(block),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore" if only else "error"),
        )
        table.validate(full=True)
    except (pa.ArrowInvalid, UnicodeError):
        return None
    return table if table.num_rows == len(lines) else None


def _are_braced(lines: pa.LargeStringArray) -> bool:
    """Arrow pays no heed to line ends. But in valid JSON, `}` and then `{` can only stand between two records."""
    if _have_braces_at_the_ends(lines):
        return True
    import pyarrow.compute as pc

    return _have_braces_at_the_ends(pc.ascii_trim_whitespace(lines))


def _have_braces_at_the_ends(lines: pa.LargeStringArray) -> bool:
    own = Strings.from_arrow(lines)
    if not np.diff(own.offsets).all():
        return False
    return bool((own.data[own.offsets[:-1]] == ord("{")).all() and (own.data[own.offsets[1:] - 1] == ord("}")).all())


def may_have_keys(lines: pa.LargeStringArray, keys: Iterable[str]) -> bool:
    """Tell whether any line has one of these keys, at any depth and in any letter case."""
    import pyarrow.compute as pc

    spellings = {json.dumps(key, ensure_ascii=escaped)[1:-1] for key in keys for escaped in (True, False)}
    pattern = "|".join(map(re.escape, sorted(spellings)))
    return bool(spellings and pc.any(pc.match_substring_regex(lines, rf'"(?i: *(?:{pattern}) *)"\s*:')).as_py())
