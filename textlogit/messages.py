"""Putting users' values into one-line messages."""

from collections.abc import Callable, Sequence

Tell = Callable[[str], None]  # Takes a line for the user. The library never prints.


def ignore(line: str) -> None:
    """The `Tell` of a caller with nobody to tell."""


def shown(value: str) -> str:
    """Quote a value, and cut it short."""
    return repr(value if len(value) <= 40 else value[:40] + "...")


def listed(values: Sequence[object], most: int = 10) -> str:
    """Join the first few values."""
    head = ", ".join(shown(value) if isinstance(value, str) else str(value) for value in values[:most])
    return head + (f" and {len(values) - most:,} more" if len(values) > most else "")


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def printable(value: object) -> str:
    """Spell out the characters that would steer a terminal or turn the direction of writing."""
    return "".join(c if c.isprintable() or c in "\u200c\u200d" else ascii(c)[1:-1] for c in str(value))
