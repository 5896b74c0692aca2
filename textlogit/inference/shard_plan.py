"""Which files a corpus has, where their outputs go, and which of those an earlier run finished."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from textlogit.errors import InputError
from textlogit.files import check_output
from textlogit.inference.receipts import Receipt, receipt_files, receipt_path
from textlogit.messages import Tell, counted, listed
from textlogit.tables.folders import TableFile, files_in, tell_passed_over
from textlogit.tables.formats import explained
from textlogit.tables.stores import Location, is_within, location, size_of, version_of
from textlogit.tables.write import Output

T = TypeVar("T")
R = TypeVar("R")

_FORMATS = "JSON Lines, CSV or TSV (which may be .gz or .zst), Parquet or .xlsx"
_REQUESTS_AT_ONCE = 16


@dataclass(frozen=True)
class Shard:
    file: TableFile
    folder: Location  # Of the outputs
    size: int
    claim: Receipt  # Its receipt before it is finished

    @property
    def target(self) -> Location:
        return self.folder / self.file.name

    @property
    def receipt_path(self) -> Location:
        return receipt_path(self.folder, self.file.name)

    def resolved(self) -> "Shard":
        """Return it with paths that mean the same in another process."""
        return replace(self, file=replace(self.file, path=self.file.path.resolve()), folder=self.folder.resolve())


@dataclass(frozen=True)
class Plan:
    to_do: list[Shard]
    finished: list[Receipt]
    outdated: list[Location]  # Outputs that an earlier run wrote for shards which are now to do


def make_plan(
    paths: Sequence[Location], folder: Location, settings: dict[str, str], skips_bad_rows: bool, tell: Tell
) -> Plan:
    """Look at the input and the output folder, and refuse what would lose or mix anything. Nothing is written."""
    files = [file for path in paths for file in _shard_files(path, tell)]
    _check_names(files, paths, folder)

    def shard_of(file: TableFile) -> Shard:
        with explained(file.path):
            claim = Receipt(settings, str(file.path.resolve()), version_of(file.path))
            return Shard(file, folder, size_of(file.path), claim)

    shards, earlier = _asking(shard_of, files), _earlier_outputs(folder, settings)
    plan = Plan([], [], [])
    for shard, exists in zip(shards, _asking(lambda shard: shard.target.exists(), shards), strict=True):
        receipt = earlier.pop(shard.file.name, None)
        if exists:
            _check_owner(shard, receipt)
        if receipt and _is_finished(shard, receipt) and (skips_bad_rows or not receipt.tally.skipped):
            plan.finished.append(receipt)
        else:
            plan.to_do.append(shard)
            plan.outdated.extend([shard.target] if exists else [])
    if earlier:
        tell(f"{folder} also keeps {counted(len(earlier), 'output')} of other inputs: {listed(sorted(earlier), 3)}.")
    return plan


def _asking(question: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Ask about many files at once, since a store takes tens of milliseconds to answer."""
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        return list(pool.map(question, items))


def _shard_files(path: Location, tell: Tell) -> list[TableFile]:
    if path.is_dir():
        with explained(path):
            files = files_in(path)
        if not (shards := [file for file in files if Output.like_input(file.path)]):
            raise InputError(f"{path} holds no file that is named as {_FORMATS}; for other input, give -o one file")
        tell_passed_over(path, files, shards, tell)
        return shards
    if str(path) != "-" and not path.exists():
        raise InputError(f"{path} does not exist; check the path")
    if not path.is_file() or not Output.like_input(path):
        raise InputError(f"an output folder takes files that are named as {_FORMATS}; for {path}, give -o one file")
    return [TableFile(path, path.name)]


def _check_names(files: list[TableFile], paths: Sequence[Location], folder: Location) -> None:
    if folder.is_file():
        raise InputError(f"the output {folder} is a file; name a folder")
    folders, sources = [path for path in paths if path.is_dir()], {file.path.resolve() for file in files}
    by_name: dict[str, TableFile] = {}
    for file in files:
        target = folder / file.name
        if target.resolve() in sources or any(is_within(target, path) for path in folders):
            raise InputError(f"the output {target} would replace the input or lie inside it; name another folder")
        if (other := by_name.setdefault(file.name, file)) is not file:
            raise InputError(
                f"{other.path} and {file.path} would both be written to {target}; name the folder that holds both, "
                "or give each its own output folder"
            )
    if isinstance(first := receipt_path(folder, files[0].name), Path):
        check_output(first)


def _earlier_outputs(folder: Location, settings: dict[str, str]) -> dict[str, Receipt]:
    """Return the receipts whose outputs are there. A run that failed before its first output binds nobody."""
    files = receipt_files(folder)
    found = _asking(lambda name: Receipt.read(files[name]) if (folder / name).is_file() else None, files)
    receipts = {name: receipt for name, receipt in zip(files, found, strict=True) if receipt}
    for name, receipt in receipts.items():
        if changed := [what for what, ours in settings.items() if receipt.settings.get(what) != ours]:
            raise InputError(
                f"{folder / name} was written with another {' and '.join(changed)}; to go on, use the same as then, "
                f"and to start anew, name another folder or delete the outputs in {folder}"
            )
    return receipts


def _check_owner(shard: Shard, receipt: Receipt | None) -> None:
    if receipt is None:
        raise InputError(f"{shard.target} exists, and no earlier run wrote it; move it, or name another folder")
    if receipt.source != shard.claim.source and location(receipt.source).exists():
        raise InputError(
            f"{shard.target} is the output of {receipt.source}, not of {shard.file.path}; name another folder"
        )


def _is_finished(shard: Shard, receipt: Receipt) -> bool:
    return receipt.source_version == shard.claim.source_version and receipt.size == size_of(shard.target)
