"""Predicting a corpus: one output for each file, written by whichever thread or Dask worker reads that file."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from textlogit.data.inputs import Columns
from textlogit.errors import InputError
from textlogit.files import remove_abandoned_partials
from textlogit.inference.answers import Answers
from textlogit.inference.receipts import Receipt
from textlogit.inference.shard_plan import Plan, Shard
from textlogit.inference.streaming import predicted_batches
from textlogit.parallel.jobs import run_jobs, uses_cluster
from textlogit.parallel.threads import confined, thread_count, thread_map
from textlogit.progress import Tally
from textlogit.tables.bad_rows import SkippedRows
from textlogit.tables.batch import Batch
from textlogit.tables.formulas import has_formulas
from textlogit.tables.json_array import EmptyArrayError
from textlogit.tables.read import TableReader
from textlogit.tables.source import EmptyFileError, ReadOptions
from textlogit.tables.stores import size_of, version_of
from textlogit.tables.write import Output, write_batches

_SHARED_DISK = "put the input and the output on a disk that all machines have at the same path, or in an object store"
_FORMULAS = (
    "Some cells of CSV or TSV begin like a formula, and stay as they were, so a spreadsheet would run them. "
    "For people to open, give -o one file."
)


@dataclass(frozen=True)
class ShardSettings:
    """What all shards of a run share."""

    answers: Answers
    given: Columns
    options: ReadOptions
    skips_bad_rows: bool
    escape_formulas: bool


def predict_shards(settings: ShardSettings, plan: Plan, count: Callable[[Tally], None]) -> Iterator[Receipt]:
    """Write the shards that are to do, and yield their receipts in order. `count` hears of the work as it is done."""
    for path in plan.outdated:  # First of all, so that a stopped run leaves no output of an input that has changed.
        path.unlink()
    _remove_partials(plan)
    if plan.to_do:
        yield from (_on_workers if uses_cluster() else _on_threads)(settings, plan.to_do, count)
    _remove_partials(plan)  # Those of lost workers


def _remove_partials(plan: Plan) -> None:
    paths = (path for shard in plan.to_do for path in (shard.target, shard.receipt_path))
    remove_abandoned_partials(path for path in paths if isinstance(path, Path))


def _on_threads(settings: ShardSettings, shards: list[Shard], count: Callable[[Tally], None]) -> Iterator[Receipt]:
    threads, total = thread_count(), sum(shard.size for shard in shards)

    def predict(shard: Shard) -> Receipt:
        # Whole shards side by side share nothing. One that is a large part of the corpus is worked on in pieces.
        share = max(round(threads * shard.size / max(total, 1)), 1)
        with confined() if share == 1 else nullcontext():
            receipt = _predict_shard(settings, shard, share, count)
        count(Tally(files=1))
        return receipt

    return thread_map(predict, shards)


def _on_workers(settings: ShardSettings, shards: list[Shard], count: Callable[[Tally], None]) -> Iterator[Receipt]:
    for shard, receipt in zip(shards, run_jobs(_worker_job, map(Shard.resolved, shards), (settings,)), strict=True):
        if not shard.target.is_file():
            raise InputError(f"a Dask worker wrote {shard.target} where this machine does not see it; {_SHARED_DISK}")
        count(receipt.tally + Tally(files=1))
        yield receipt


def _worker_job(settings: ShardSettings, shard: Shard) -> Receipt:
    if not shard.file.path.is_file():
        raise InputError(f"a Dask worker does not see {shard.file.path}; {_SHARED_DISK}")
    return _predict_shard(settings, shard, 1, lambda _: None)


def _predict_shard(settings: ShardSettings, shard: Shard, threads: int, count: Callable[[Tally], None]) -> Receipt:
    """Doing this twice does no harm, so Dask may repeat it when a worker is lost."""
    output = Output.like_input(shard.target, settings.escape_formulas)
    assert output, "the plan has only files of these formats"
    skipped, notes, tallies = SkippedRows(), list[str](), list[Tally]()
    options = replace(settings.options, skipped=skipped if settings.skips_bad_rows else None)
    reader, version = TableReader([shard.file.path], options, notes.append), version_of(shard.file.path)

    def counting(tally: Tally) -> None:
        tallies.append(tally)
        count(tally)

    def batches() -> Iterator[Batch]:
        try:
            yield from predicted_batches(
                settings.answers, reader, settings.given, output.format, counting, shard.file.partition, threads
            )
        except EmptyFileError as error:  # `--keep` writes such files, and a corpus may pass through several models.
            if isinstance(error, EmptyArrayError):
                yield Batch(pa.table({}), in_array=True)
        if version_of(shard.file.path) != version:
            raise InputError(f"{shard.file.path} changed while it was read; run again once it is complete")

    shard.claim.write(shard.receipt_path)
    write_batches(output, _noting_formulas(batches(), output, notes), reader.schema)
    tally = sum(tallies, Tally(skipped=skipped.count))
    receipt = replace(
        shard.claim, size=size_of(shard.target), tally=tally, skipped=skipped.listed, notes=list(dict.fromkeys(notes))
    )
    receipt.write(shard.receipt_path)
    return receipt


def _noting_formulas(batches: Iterator[Batch], output: Output, notes: list[str]) -> Iterator[Batch]:
    """An apostrophe would change the records, and users who know it from a single file may count on one."""
    is_watching = output.escape_formulas and output.format in ("csv", "tsv")
    for batch in batches:
        if is_watching and has_formulas(batch.table):
            notes.append(_FORMULAS)
            is_watching = False
        yield batch
