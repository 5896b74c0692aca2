import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.accuracy import fits, footprint
from benchmarks.cluster import cluster
from benchmarks.encoder import encoder
from benchmarks.kernels import kernels
from benchmarks.labels import labels
from benchmarks.measure import Section, Table, read_folder
from benchmarks.page import markdown, ratio_table, write_page
from benchmarks.prediction import prediction, processes
from benchmarks.scale import scale
from benchmarks.width import width

Part = Callable[[list[Table], Path], list[Section]]
PARTS: list[Part] = [fits, kernels, prediction, processes, footprint, scale, width, labels, encoder, cluster]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Measure textlogit beside its peers.")
    parser.add_argument("folder", type=Path, help="a folder of tables with the columns text, label and split")
    parser.add_argument("--only", nargs="+", choices=[part.__name__ for part in PARTS], help="print only these parts")
    parser.add_argument("--output", type=Path, default=Path("docs"), help="where the page and its chart go")
    arguments = parser.parse_args()
    tables, sections = read_folder(arguments.folder), []
    for part in PARTS:
        if not arguments.only or part.__name__ in arguments.only:
            with tempfile.TemporaryDirectory() as scratch:
                for section in part(tables, Path(scratch)):
                    print(markdown(section), ratio_table(section.ratios), sep="\n\n", flush=True)
                    sections.append(section)
    if not arguments.only:
        write_page(sections, arguments.output)


if __name__ == "__main__":
    main()
