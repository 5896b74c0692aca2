"""`textlogit predict`: one output row for each input row, a batch at a time, in one file or in one for each input."""

import hashlib
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from textlogit import __version__
from textlogit.data.inputs import Columns
from textlogit.errors import InputError
from textlogit.files import check_output
from textlogit.inference.answers import Answers
from textlogit.inference.keep import Condition
from textlogit.inference.model import load
from textlogit.inference.receipts import FOLDER
from textlogit.inference.streaming import predicted_batches
from textlogit.messages import Tell, counted, shown
from textlogit.progress import Tally, throughput
from textlogit.tables.bad_rows import SkippedRows
from textlogit.tables.batch import Batch
from textlogit.tables.read import TableReader
from textlogit.tables.source import ReadOptions
from textlogit.tables.stores import Location, is_within, local_copy, location
from textlogit.tables.write import Output, write_batches

# The flags that decide what a shard's output holds, beside --keep. A shard with no bad row is the same whether or not
# bad rows are skipped, so a run that one has stopped can go on with --skip-bad-rows.
_DECIDING = (
    *("output_column", "probabilities", "top", "no_escape"),
    *("text", "category", "encoding", "separator", "quote", "sheet"),
)
_MOST_NOTES = 10


def run(arguments: Namespace) -> None:
    target, paths = location(arguments.output), list(map(location, arguments.table))
    is_folder = arguments.output.endswith(("/", os.sep)) or (arguments.output != "-" and target.is_dir())
    (_to_folder if is_folder else _to_file)(arguments, paths, target, cache(partial(print, file=sys.stderr)))


def _to_file(arguments: Namespace, paths: list[Location], target: Location, tell: Tell) -> None:
    if arguments.output != "-" and not arguments.format and "." not in target.name:
        raise InputError(
            f"cannot tell the format of {target}; end its name with .csv, .tsv, .jsonl, .parquet or .xlsx, or with / "
            "for a folder with one output for each input file"
        )
    output = Output.at(arguments.output, arguments.format, escape_formulas=not arguments.no_escape)
    others = [location(arguments.model), *(path for path in paths if str(path) != "-")]
    if not isinstance(target, Path):
        if any(is_within(target, other) for other in others):
            raise InputError(f"the output {target} would replace the input or lie inside it; write it elsewhere")
    elif arguments.output != "-":
        check_output(arguments.output, *(other for other in others if isinstance(other, Path)))
    with local_copy(location(arguments.model)) as model_file:
        answers = _answers(arguments, model_file)
    skipped = SkippedRows()
    options = replace(_options(arguments, answers), skipped=skipped if arguments.skip_bad_rows else None)
    abstentions = 0

    def counting_abstentions(batches: Iterator[Batch]) -> Iterator[Batch]:
        nonlocal abstentions
        for batch in batches:
            abstentions += batch.added[answers.names[0]].null_count
            yield batch

    with throughput(None) as meter:
        reader = TableReader(arguments.table, options, tell, file_read=lambda: meter.add(Tally(files=1)))
        batches = predicted_batches(answers, reader, _given(arguments), output.format, meter.add)
        write_batches(output, counting_abstentions(batches), reader.schema)
    _tell_skipped(skipped.count, skipped.listed, tell)
    if arguments.keep:
        tell(f"Kept {meter.tally.kept:,} of {counted(meter.tally.rows, 'row')}.")
    if abstentions:
        rows = f"{abstentions:,} of {counted(meter.tally.kept, 'row')}"
        tell(f"To keep its promise, the model abstains on {rows}, and leaves {shown(answers.names[0])} empty there.")


def _to_folder(arguments: Namespace, paths: list[Location], folder: Location, tell: Tell) -> None:
    from textlogit.inference.shard_plan import make_plan
    from textlogit.inference.shards import ShardSettings, predict_shards

    if arguments.format:
        raise InputError("in an output folder each file keeps its format; leave out --format, or give -o one file")
    with local_copy(location(arguments.model)) as model_file:
        answers = _answers(arguments, model_file)
        plan = make_plan(paths, folder, _deciding(arguments, answers, model_file), arguments.skip_bad_rows, tell)
    if plan.finished:
        files = counted(len(plan.finished) + len(plan.to_do), "file")
        tell(f"An earlier run finished {len(plan.finished):,} of {files}.")
    settings = ShardSettings(
        answers, _given(arguments), _options(arguments, answers), arguments.skip_bad_rows, not arguments.no_escape
    )
    with throughput(len(plan.to_do), in_logs=True) as meter:
        receipts = [*plan.finished, *predict_shards(settings, plan, meter.add)]
    notes = list(dict.fromkeys(note for receipt in receipts for note in receipt.notes))
    for note in notes[:_MOST_NOTES]:
        tell(note)
    if len(notes) > _MOST_NOTES:
        tell(f"The receipts in {folder / FOLDER} have {counted(len(notes) - _MOST_NOTES, 'more such note')}.")
    total = sum((receipt.tally for receipt in receipts), Tally())
    _tell_skipped(total.skipped, [row for receipt in receipts for row in receipt.skipped], tell)
    if plan.to_do:
        tell(f"Predicted {meter}.")
    tell(f"{folder} has {total.kept:,} of {counted(total.rows, 'row')}, in {counted(len(receipts), 'file')}.")


def _answers(arguments: Namespace, model_file: Path) -> Answers:
    model = load(model_file)
    keep = tuple(sorted({Condition.parse(text, model.classes_) for text in arguments.keep or ()}))
    return Answers(model, arguments.output_column, arguments.probabilities, arguments.top, keep=keep)


def _given(arguments: Namespace) -> Columns:
    return Columns(tuple(arguments.text or ()), tuple(arguments.category or ()))


def _options(arguments: Namespace, answers: Answers) -> ReadOptions:
    return ReadOptions(
        encoding=arguments.encoding,
        separator=arguments.separator,
        quote=arguments.quote,
        sheet=arguments.sheet,
        names=_given(arguments).names,
        expected=answers.model.scorer.columns.names,
    )


def _deciding(arguments: Namespace, answers: Answers, model_file: Path) -> dict[str, str]:
    """Return all that decides an output beside its input, under the names that a refusal gives."""
    with model_file.open("rb") as file:
        model = hashlib.file_digest(file, "sha256").hexdigest()
    keep = [(condition.label, condition.comparison, condition.probability) for condition in answers.keep]
    flags = {f"--{name.replace('_', '-')}": repr(getattr(arguments, name)) for name in _DECIDING}
    return {"model": model, "version of textlogit": __version__, "--keep": repr(keep), **flags}


def _tell_skipped(count: int, rows: list[str], tell: Tell) -> None:
    if count:
        unlisted = [f"and {count - len(rows):,} more"] if count > len(rows) else []
        tell("\n  ".join([f"Skipped {counted(count, 'bad row')}:", *rows, *unlisted]))
