"""What a folder holds: the files of one table, or a subfolder of texts for each label."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePath
from urllib.parse import unquote

from textlogit.errors import InputError
from textlogit.limits import MAX_ROW_BYTES
from textlogit.messages import Tell, listed
from textlogit.tables import source as sources
from textlogit.tables.batch import Batch
from textlogit.tables.cells import from_rows
from textlogit.tables.source import Source, is_clutter, suffix_of
from textlogit.tables.stores import Location, is_within

_COLUMNAR = (".parquet", ".arrow")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_TABLES = (*_COLUMNAR, ".csv", ".tsv", ".tab", ".jsonl", ".ndjson", ".json", *WORKBOOKS, ".zip")
_HUGGING_FACE_NOTES = ("dataset_dict.json", "dataset_info.json", "dataset_infos.json", "state.json")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_NOTES_ON_DOCUMENTS = 3


Partition = dict[str, str | None]


@dataclass(frozen=True)
class TableFile:
    path: Location
    name: str  # Its path within the folder that the user named, or else its own name

    @property
    def partition(self) -> Partition:
        """Return the columns that its folders stand for, such as label=good/."""
        pairs = (folder.partition("=") for folder in self.name.split("/")[:-1])
        return {
            unquote(key): None if value == _HIVE_NULL else unquote(value) for key, is_pair, value in pairs if is_pair
        }


def table_files(path: Location, tell: Tell) -> list[TableFile]:
    """Return the files of the table at a path, in order of their names. A folder of documents counts as one."""
    if str(path) == "-" or not path.is_dir():
        return [TableFile(path, path.name)]
    files = files_in(path)
    nested = [file for file in files if "/" in file.name]
    columnar = [file for file in files if suffix_of(file.name) in _COLUMNAR]
    if not columnar and 2 * sum(suffix_of(file.name) in _TABLES for file in nested) < len(nested):
        return [TableFile(path, "")]
    # Beside Parquet files, others are copies or notes. A .txt file is a table only where nothing else is.
    tables = columnar or [file for file in files if suffix_of(file.name) in _TABLES]
    if not (tables := tables or [file for file in files if suffix_of(file.name) in (".txt", ".train", ".test")]):
        raise InputError(f"{path} holds neither tables nor a subfolder of texts per label; name a table")
    tell_passed_over(path, files, tables, tell)
    return tables


def tell_passed_over(folder: Location, files: list[TableFile], taken: list[TableFile], tell: Tell) -> None:
    if others := sorted(file.name for file in set(files) - set(taken)):
        tell(f"Passed over {listed(others, 5)} in {folder}.")


def files_in(folder: Location, prefix: str = "") -> list[TableFile]:
    """Return the files of a folder and its subfolders, without hidden ones and notes."""
    files = []
    for entry in _entries(folder):
        if not entry.is_dir():
            files += [] if _is_note(PurePath(entry.name)) else [TableFile(entry, prefix + entry.name)]
        elif not is_within(folder, entry) and entry.name not in ("_temporary", "_delta_log"):
            files += files_in(entry, f"{prefix}{entry.name}/")
    return files


def _entries(folder: Location) -> list[Location]:
    entries: list[Location] = [*folder.iterdir()]
    return sorted((path for path in entries if not is_clutter(path)), key=lambda path: path.name)


def _is_note(file: PurePath) -> bool:
    """Tell whether a file is one that describes a data set, as Hugging Face and Spark write them."""
    is_marker = file.name.startswith("_") and not file.suffix
    return is_marker or file.name in _HUGGING_FACE_NOTES or file.stem.upper() in ("README", "LICENSE", "LICENCE")


def read_documents(source: Source) -> Iterator[Batch]:
    """Yield a row for each file in each subfolder, whose name is its label."""
    files = [file for folder in _entries(source.path) if folder.is_dir() for file in _entries(folder)]
    notes: list[str] = []
    rows, size, strict = [], 0, replace(source.options, skipped=None)
    for file in files:
        text = _document(Source(file, strict, notes.append))
        rows.append([text, _spelt(file.parent.name), _spelt(f"{file.parent.name}/{file.name}")])
        size += len(text)
        if size > sources.BLOCK_BYTES or file is files[-1]:
            yield Batch(from_rows(["text", "label", "file"], rows))
            rows, size = [], 0
    for note in notes[:_NOTES_ON_DOCUMENTS]:
        source.tell(note)
    if more := notes[_NOTES_ON_DOCUMENTS:]:
        source.tell(f"{len(more):,} more files are not UTF-8 either.")


def _document(source: Source) -> str:
    if not source.is_file:
        raise InputError(f"{source} is not a file; name the folder whose subfolders hold one file per text")
    text = bytearray()
    for chunk in source.chunks():
        text += chunk
        if len(text) > MAX_ROW_BYTES or b"\0" in chunk:
            raise InputError(f"{source} is binary or over {MAX_ROW_BYTES >> 20} MB; move it out of the folder")
    return text.decode().rstrip("\r\n")


def _spelt(name: str) -> str:
    """Return a file's name as UTF-8 spells it, whatever the locale."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
