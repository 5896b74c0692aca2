"""What an output folder remembers of each shard, so that a stopped run goes on and two runs never mix.

A receipt is written before its shard, to claim the name, and again after it, with what was done. So whenever a run is
killed, each output has a receipt that says whose it is, and an output with no receipt is the user's own file.
"""

import json
from dataclasses import asdict, dataclass, field

from textlogit.errors import InputError
from textlogit.progress import Tally
from textlogit.tables.stores import Location, writing

FOLDER = ".textlogit"  # Hidden, so that readers of the output folder pass over it
SUFFIX = ".receipt"


@dataclass(frozen=True)
class Receipt:
    settings: dict[str, str]  # Each thing that decides the output, under its name in messages
    source: str
    source_version: str
    size: int | None = None  # The output's bytes, once it is finished
    tally: Tally = field(default_factory=Tally)
    skipped: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @staticmethod
    def read(path: Location) -> "Receipt":
        content = path.read_bytes()
        try:
            values = json.loads(content)
            return Receipt(**values | {"tally": Tally(**values["tally"]), "settings": dict(values["settings"])})
        except (ValueError, TypeError, KeyError):
            raise InputError(f"{path} is damaged; delete it and the shard of that name, and run again") from None

    def write(self, path: Location) -> None:
        with writing(path) as file:
            file.write(json.dumps(asdict(self), indent=2).encode() + b"\n")


def receipt_path(folder: Location, name: str) -> Location:
    return folder / FOLDER / f"{name}{SUFFIX}"


def receipt_files(folder: Location) -> dict[str, Location]:
    """Return an output folder's receipts, by the names of their shards."""

    def walk(own: Location, prefix: str) -> dict[str, Location]:
        found: dict[str, Location] = {}
        for entry in own.iterdir():
            if entry.is_dir():
                found |= walk(entry, f"{prefix}{entry.name}/")
            elif entry.name.endswith(SUFFIX) and not entry.name.startswith(".partial-"):
                found[prefix + entry.name.removesuffix(SUFFIX)] = entry
        return found

    return walk(folder / FOLDER, "") if (folder / FOLDER).is_dir() else {}
