"""A file's size, as people write it."""

import re

from textlogit.errors import InputError

SMALLEST_MODEL = 50_000  # Bytes. The settings and the profile alone take a quarter of that.
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}


def bytes_of(size: int | str | None) -> int | None:
    """Read `model.max_size`. 1MB is a million bytes, and 1MiB is 2²⁰."""
    if size is None:
        return None
    match = re.fullmatch(r"\s*(\d{1,15}(?:\.\d+)?)\s*([kmg]i?|)b?\s*", str(size), re.ASCII | re.IGNORECASE)
    if not match:
        raise InputError(f"model.max_size (--max-size) is {str(size)[:40]!r}; give a size such as 1MB or 500kB")
    if (value := int(float(match[1]) * _UNITS[match[2].lower()])) < SMALLEST_MODEL:
        raise InputError(f"model.max_size (--max-size) is {value:,} bytes; allow at least {SMALLEST_MODEL // 1000}kB")
    return value
