"""Rows that cannot be read: each stops the reading, unless the user asked to skip them."""

from dataclasses import dataclass, field

from textlogit.errors import InputError

MOST_LISTED = 1_000  # For each file
# While bad rows are skipped, this stands for bytes that are not UTF-8, until the row around them is known.
# Unicode sets these characters aside for a program's own use.
DAMAGE = "\ufdd0\ufdef\ufdd1"
DAMAGED = "it is not UTF-8 text"


@dataclass
class SkippedRows:
    counts: dict[str, int] = field(default_factory=dict)  # By file
    listed: list[str] = field(default_factory=list)

    @property
    def count(self) -> int:
        return sum(self.counts.values())


def bad_row(skipped: SkippedRows | None, source: object, number: int, fault: str, advice: str = "correct it") -> None:
    """Refuse a row or, if bad rows are being `skipped`, note it there."""
    if skipped is None:
        raise InputError(f"{source}, row {number}: {fault}; {advice}")
    count = skipped.counts[str(source)] = skipped.counts.get(str(source), 0) + 1
    if count <= MOST_LISTED:
        skipped.listed.append(f"{source}, row {number}: {fault}")
