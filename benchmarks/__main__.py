import argparse
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from benchmarks.accuracy import fits, footprint
from benchmarks.cluster import cluster
from benchmarks.columns import columns
from benchmarks.corpus import corpus
from benchmarks.encoder import encoder
from benchmarks.export import exported
from benchmarks.few_labels import few_labels
from benchmarks.fifty_labels import fifty_labels
from benchmarks.internals import internals
from benchmarks.kernels import kernels
from benchmarks.labels import labels
from benchmarks.lean import lean_prediction
from benchmarks.many_classes import many_classes
from benchmarks.measure import Section, Table, read_table, table_paths
from benchmarks.page import lines_of, markdown, ratio_table, update_page
from benchmarks.prediction import processes
from benchmarks.previous import previous
from benchmarks.release import release
from benchmarks.scale import scale
from benchmarks.service import service
from benchmarks.sizes import sizes
from benchmarks.suggestions import suggest
from benchmarks.tags import tags
from benchmarks.threads import threads
from benchmarks.trust import rare_recall, trust
from benchmarks.width import width

Part = Callable[[Path], list[Section]]  # It gets an empty scratch folder.
_TIMED = [kernels, processes, footprint, threads, scale, width, labels, encoder, cluster, internals]
_ON_FOLDER = [*_TIMED, exported, service, corpus, trust, suggest, fifty_labels]
_WITH_MORE = {"prediction": lean_prediction, "sizes": sizes, "many_classes": many_classes}
_OWN_OPTIONS = {"tags": "--tags", "columns": "--columns", "rare": "--rare", "previous": "--previous"}
_OWN_OPTIONS |= dict.fromkeys(["release", "few_labels"], "FOLDER and --previous")


def main() -> None:
    parser = _parser()
    arguments = parser.parse_args()
    parts = _possible_parts(arguments)
    if not parts and not arguments.only:
        parser.error("there is nothing to measure; give FOLDER, --tags, --columns, --rare or --previous")
    for name in arguments.only or ():
        if name not in parts:
            parser.error(f"the part {name} needs {_OWN_OPTIONS.get(name, 'FOLDER')}; give it")
    for name in arguments.only or parts:
        with tempfile.TemporaryDirectory() as scratch:
            sections = parts[name](Path(scratch))
        for section in sections:
            print(markdown(section), ratio_table(lines_of(section)), sep="\n\n", flush=True)
        if sections and name != "previous":  # After each part, so that a later failure loses nothing.
            update_page(sections, arguments.output)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Measure textlogit beside its peers.")
    add, names = parser.add_argument, ["fits", *_WITH_MORE, *(part.__name__ for part in _ON_FOLDER), *_OWN_OPTIONS]
    add("folder", nargs="?", type=_folder, metavar="FOLDER", help="tables with the columns text, label and split")
    add("--more", type=_folder, metavar="FOLDER", help="further such tables, for the lean peers and many classes")
    add("--tags", type=_folder, metavar="FOLDER", help="such tables with several labels a row")
    add("--label-separator", default="|", metavar="CHAR", help="between those labels (default: |)")
    add("--columns", type=_folder, metavar="FOLDER", help="tables with label, split and several input columns")
    add("--categories", nargs="+", default=[], metavar="NAME", help="the input columns that are not texts")
    add("--rare", type=Path, metavar="TABLE", help="such a table with a rare class, for a promised recall")
    add("--previous", type=_folder, metavar="FOLDER", help="a checkout of another version")
    add("--only", nargs="+", choices=names, metavar="PART", help=f"keep the rest of the page: {', '.join(names)}")
    add("--output", type=Path, default=Path("docs"), help="where the page and its chart go")
    return parser


def _folder(name: str) -> Path:
    if not Path(name).is_dir():
        raise argparse.ArgumentTypeError(f"{name} is not a folder")
    return Path(name).resolve()


def _possible_parts(arguments: argparse.Namespace) -> dict[str, Part]:
    """Return the parts whose folders were given."""

    @cache
    def tables(folder: Path | None) -> list[Table]:
        return [read_table(path) for path in table_paths(folder)] if folder else []

    def on_folder(part: Callable[[list[Table], Path], list[Section]], more: Path | None = None) -> Part:
        return lambda scratch: part(tables(arguments.folder) + tables(more), scratch)

    parts: dict[str, Part] = {}
    if arguments.folder:
        parts["fits"] = lambda scratch: fits(tables(arguments.more), tables(arguments.folder), scratch)
        parts |= {name: on_folder(part, arguments.more) for name, part in _WITH_MORE.items()}
        parts |= {part.__name__: on_folder(part) for part in _ON_FOLDER}
    if arguments.folder and arguments.previous:
        parts["release"] = on_folder(partial(release, arguments.previous), arguments.more)
        parts["few_labels"] = on_folder(partial(few_labels, arguments.previous))
    if arguments.tags:
        parts["tags"] = partial(tags, arguments.tags, arguments.label_separator)
    if arguments.columns:
        parts["columns"] = lambda scratch: columns(arguments.columns, arguments.categories)
    if arguments.rare:
        parts["rare"] = partial(rare_recall, arguments.rare)
    if arguments.previous:
        parts["previous"] = partial(previous, arguments.previous)
    return parts


if __name__ == "__main__":
    main()
