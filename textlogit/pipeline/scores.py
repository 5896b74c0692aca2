"""The metrics that go into git, rounded so that the last bits of another processor's sums do not show as changes."""

import csv
from collections.abc import Sequence
from dataclasses import fields

from textlogit.files import replacing
from textlogit.training.records import Record
from textlogit.training.runs import Run

_DIGITS = 4
_SETTINGS = {field.name for field in fields(Run)}


def rounded(record: Record) -> Record:
    """Give a loss four significant digits, and any other score four decimals. Settings stay exact."""
    result = dict(record)
    for name, value in record.items():
        if isinstance(value, float) and name not in _SETTINGS:
            result[name] = float(f"{value:.{_DIGITS}g}") if name.endswith("loss") else round(value, _DIGITS)
    return result


def write_records(path: str, records: Sequence[Record]) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(records[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(map(rounded, records))
