"""Reading one table from files and folders, in any supported format. docs/tables.md has the rules."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

import pyarrow as pa

from textlogit.arrays.arrow import TEXT, strings
from textlogit.errors import InputError
from textlogit.messages import Tell, ignore, listed, shown
from textlogit.tables.bad_rows import SkippedRows
from textlogit.tables.batch import Batch, common_schema
from textlogit.tables.cells import text_column
from textlogit.tables.folders import Partition, TableFile, table_files
from textlogit.tables.formats import explained, read_file
from textlogit.tables.names import fold
from textlogit.tables.records import JsonBatch
from textlogit.tables.source import ReadOptions, Source, check_size, describe
from textlogit.tables.stores import Location, location, size_of
from textlogit.tables.suggestions import as_in_their_table, has_suggestions, with_own_options

_MOST_PROBED_FILES = 100  # More are shards, whose starts are not worth reading twice.


@dataclass(frozen=True)
class TableReader:
    """The paths are files, folders or "-" for standard input. `tell` gets the lines that say how they were read."""

    paths: Sequence[str | Location]
    options: ReadOptions = ReadOptions()  # noqa: RUF009 (It is frozen.)
    tell: Tell = ignore
    file_read: Callable[[], object] = lambda: None  # Called at the end of each file

    def __str__(self) -> str:
        first, others = describe(self.paths[0]), len(self.paths) - 1
        return f"{first} and {others:,} more" if others else first

    @cached_property
    def files(self) -> list[TableFile]:
        with explained(self):
            files = [file for path in self.paths for file in table_files(location(path), self.tell)]
        if len({file.path.resolve() for file in files}) < len(files):
            raise InputError(f"{self}: a file is given twice, so its rows would count twice; name each once")
        return files

    @property
    def is_several_files(self) -> bool:
        return len(self.paths) > 1 or location(self.paths[0]).is_dir()

    def batches(self) -> Iterator[Batch]:
        """Yield the table in one or more batches of a few megabytes."""
        return (batch for _, batch in self._file_batches())

    def whole(self, convert: Callable[[pa.Table], pa.Table] = lambda table: table) -> tuple[pa.Table, list[int]]:
        """Return the table, and how many of its rows come from each of `files`. `convert` sees each batch."""
        sources = [source for file in self.files if (source := self._source(file)).is_file]
        for source in sources:
            with explained(source):
                source.check_ahead()
        packed = sum(size_of(source.path) for source in sources) if len(sources) == len(self.files) else None
        batches, rows, size = [], dict.fromkeys(self.files, 0), 0
        for file, batch in self._file_batches():
            size += batch.table.get_total_buffer_size()
            check_size(str(self), size, packed or size)
            batches.append(Batch(convert(as_in_their_table(batch).table)))
            rows[file] += len(batch)
        schemas = [batch.table.schema for batch in batches]
        schema = common_schema(schemas)
        # Where types differ, text loses nothing: 1 and 1.0 are still one label, and 007 keeps its zeros.
        for at, item in enumerate(schema):
            if any(item.name in other.names and other.field(item.name).type != item.type for other in schemas):
                schema = schema.set(at, item.with_type(TEXT))
        tables = (pa.Table.from_arrays(batch.typed_as(schema), schema=schema) for batch in batches)
        return pa.concat_tables(tables), list(rows.values())

    def schema(self, first: Batch, typed: bool) -> pa.Schema:
        """Return the columns of all batches, and if `typed` their types, by reading ahead where they may differ.

        A JSON key may first appear on any line. A pipe cannot be read twice, so there the first batch has to serve.
        """

        def schema_of(batch: Batch) -> pa.Schema:
            return batch.typed().schema if typed else pa.schema(dict.fromkeys(batch.table.column_names, TEXT))

        is_uniform = len(self.files) == 1 and not isinstance(first, JsonBatch)
        if is_uniform or not all(self._source(file).is_file for file in self.files):
            return schema_of(first)
        options = replace(self.options, skipped=self.options.skipped and SkippedRows())  # Or they would count twice.
        ahead = replace(self, options=options, tell=ignore, file_read=lambda: None)._file_batches(first_only=True)
        return common_schema([schema_of(batch) for _, batch in ahead])

    def _source(self, file: TableFile) -> Source:
        return self._sources[file]

    @cached_property
    def _sources(self) -> dict[TableFile, Source]:
        sources = {file: Source(file.path, self.options, self.tell) for file in self.files}
        may_have_suggestions = self.options.to_train and 1 < len(sources) <= _MOST_PROBED_FILES
        return {file: with_own_options(own) for file, own in sources.items()} if may_have_suggestions else sources

    def _file_batches(self, first_only: bool = False) -> Iterator[tuple[TableFile, Batch]]:
        """With `first_only`, stop after a file's first batch, if the others are sure to have the same columns."""
        names: list[str] = []
        for file in self.files:
            batches = (with_partition(batch, file.partition) for batch in read_file(self._source(file)))
            first = next(batches)
            own, has_free_keys = first.table.column_names, isinstance(first, JsonBatch)
            if has_suggestions(first.table):  # It has further columns: its own, and perhaps the label's or notes.
                own = [name for name in own if fold(name) in map(fold, names)]
            else:
                names = names or own
            spelling = {} if has_free_keys else self._spelling(file, own, names)
            for batch in [first] if first_only and not has_free_keys else chain([first], batches):
                yield file, batch.renamed(spelling) if spelling else batch
            self.file_read()

    def _spelling(self, file: TableFile, own: list[str], names: list[str]) -> dict[str, str]:
        """Return the first file's spelling for those of a file's column names that differ from it in letter case."""
        if set(own) == set(names):
            return {}
        by_fold = {fold(name): name for name in names}
        if sorted(map(fold, own)) != sorted(by_fold) or len(own) != len(names):
            odd = next(name for name in [*own, *names] if (name in own) != (name in names))
            raise InputError(
                f"{file.path} must have the columns of {self.files[0].path} ({listed(names)}), but only one of them "
                f"has {shown(odd)}; name only the files of one table"
            )
        return {name: by_fold[fold(name)] for name in own}


def with_partition(batch: Batch, partition: Partition) -> Batch:
    for name, value in partition.items():
        if name not in batch.table.column_names:
            batch = batch.with_column(name, pa.repeat(strings([value])[0], len(batch)))
    return batch


def read_table(path: str | Path, options: ReadOptions | None = None) -> pa.Table:
    """Return the table at one path, with every cell as text."""
    table = TableReader([path], options or ReadOptions()).whole()[0]
    return pa.Table.from_arrays(list(map(text_column, table.columns)), table.column_names)
