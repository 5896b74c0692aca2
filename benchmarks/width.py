"""Every reader, writer, tokenizer and stage, on a small table and on a large one."""

import os
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

import pyarrow as pa

from benchmarks.measure import TEXTLOGIT, Section, Table, duration, process, timed
from benchmarks.synthetic import make_table
from textlogit.arrays.strings import Strings
from textlogit.data.reading import read_examples
from textlogit.pipeline.create import create_project
from textlogit.pipeline.params_file import default_values, merged, rewritten
from textlogit.settings.params import Data, Features, Preprocess
from textlogit.tables.write import write_table
from textlogit.text.tokenizers import tokenize

_SIZES = (10_000, 100_000)
_TOKENIZERS = {
    "`unicode`": Preprocess(),
    "`whitespace`": Preprocess("whitespace"),
    "`tweet`, with cleaning, stop words and stems": Preprocess("tweet", True, (), True, True, True),
}
_STAGES = "check download preprocess featurize train finalize evaluate plot audit report".split()  # noqa: SIM905
Times = dict[str, float]


def width(tables: list[Table], scratch: Path) -> list[Section]:
    columns = []
    for size in _SIZES:
        (folder := scratch / str(size)).mkdir()
        table = make_table(size, classes=3)
        columns.append(_files(table, folder) | _tokenizers(table) | _pipeline(folder / "table.csv", folder / "project"))
    rows = [["job", *(f"{size:,} rows" for size in _SIZES)]]
    rows += [[job, *(duration(column[job]) for column in columns)] for job in columns[0]]
    method = (
        "Made-up rows of twelve words, in three classes. Stages and commands are whole processes, with the default "
        "parameters; `featurize` and `train` are summed over the six kinds. DVC's own time is what `dvc repro` takes "
        "beyond its stages."
    )
    return [Section("Every step", method, rows)]


def _files(table: pa.Table, folder: Path) -> Times:
    times = {}
    for suffix in ("csv", "tsv", "csv.gz", "jsonl", "parquet", "xlsx"):
        times[f"write `.{suffix}`"] = timed(partial(write_table, folder / f"table.{suffix}", table), 2)[0]
    lines = (f"__label__{row['label']} {row['text']}\n" for row in table.to_pylist())
    (folder / "table.txt").write_text("".join(lines), encoding="utf-8")
    for path in sorted(folder.glob("table.*")):
        name = "fastText lines" if path.suffix == ".txt" else f"`{''.join(path.suffixes)}`"
        times[f"read {name}"] = timed(partial(read_examples, Data(str(path))), 2)[0]
    return times


def _tokenizers(table: pa.Table) -> Times:
    texts = Strings.from_arrow(table["text"])
    return {f"tokenize, {name}": timed(partial(tokenize, texts, own), 2)[0] for name, own in _TOKENIZERS.items()}


def _pipeline(source: Path, project: Path) -> Times:
    create_project(project)
    values = merged(default_values(), {"data": {"source": str(source)}})
    (project / "params.yaml").write_text(rewritten(b"", values), encoding="utf-8")
    active = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def run(*arguments: str, kind: str = "") -> float:
        return process(sys.executable, "-m", *arguments, cwd=project, env=active | {"DVC_STAGE": f"@{kind}"})[0]

    # Forced, since `process` runs a command again if it had to compile.
    whole, again = run("dvc", "repro", "--force"), run("dvc", "repro")
    times: Times = defaultdict(float)
    for stage in _STAGES:
        for kind in Features().use if stage in ("featurize", "train") else [""]:
            times[f"stage `{stage}`"] += run("stages", stage, kind=kind)
    times["DVC's own time"] = whole - sum(times.values())
    train: tuple[str | Path, ...] = (*TEXTLOGIT, "train", source, "-o", project / "model")
    return times | {
        "`dvc repro`": whole,
        "`dvc repro` with nothing to do": again,
        "`textlogit train`": process(*train)[0],
        "`textlogit train --report`": process(*train, "--report", project / "report.html")[0],
        "`textlogit audit`": process(*TEXTLOGIT, "audit", source)[0],
        "`textlogit explain`": process(*TEXTLOGIT, "explain", project / "model", "one short text")[0],
    }
