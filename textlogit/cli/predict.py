"""`textlogit predict`: one output row for each input row, a batch at a time."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from functools import cache, partial

from textlogit.data.inputs import Columns
from textlogit.files import check_output
from textlogit.inference.answers import Answers
from textlogit.inference.model import load
from textlogit.inference.streaming import predicted_batches
from textlogit.progress import progress
from textlogit.tables.batch import Batch
from textlogit.tables.read import TableReader
from textlogit.tables.source import ReadOptions
from textlogit.tables.write import Output, write_batches


def run(arguments: Namespace) -> None:
    output = Output.at(arguments.output, arguments.format, escape_formulas=not arguments.no_escape)
    if arguments.output != "-":
        check_output(arguments.output, arguments.model, *(table for table in arguments.table if table != "-"))
    model = load(arguments.model)
    given = Columns(tuple(arguments.text or ()), tuple(arguments.category or ()))
    options = ReadOptions(
        encoding=arguments.encoding,
        separator=arguments.separator,
        quote=arguments.quote,
        sheet=arguments.sheet,
        names=given.names,
        expected=model.scorer.columns.names,
    )
    reader = TableReader(arguments.table, options, tell=cache(partial(print, file=sys.stderr)))
    as_lists = output.format in ("jsonl", "parquet")
    answers = Answers(model, arguments.output_column, arguments.probabilities, arguments.top, as_lists)
    write_batches(output, _with_progress(predicted_batches(answers, reader, given)), reader.schema)


def _with_progress(batches: Iterable[Batch]) -> Iterator[Batch]:
    with progress("predicting", None, "row") as advance:
        for batch in batches:
            yield batch
            advance(len(batch))
