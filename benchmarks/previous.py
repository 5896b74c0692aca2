"""This version beside another checkout. It uses only the commands and the public names, so that both can run it."""

import csv
import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.measure import CHECKOUT, TEXTLOGIT, Section, duration, megabytes, process, run
from benchmarks.synthetic import make_table

_MANY, _MANY_IN_EXCEL, _TRAIN, _LABELLED = 200_000, 20_000, 20_000, 300
_REPEATS = 2


@dataclass(frozen=True)
class Format:
    name: str
    suffix: str
    write: Callable[[pd.DataFrame, Path], Any]
    read: Callable[[Path], pd.DataFrame]


def _write_quoted(frame: pd.DataFrame, path: Path) -> None:
    texts = frame["text"].str.replace(" ", ', "so"\n', n=1)
    frame.assign(text=texts).to_csv(path, index=False, quoting=csv.QUOTE_ALL)


_to_csv, _to_parquet = (partial(write, index=False) for write in (pd.DataFrame.to_csv, pd.DataFrame.to_parquet))
_LINES: dict[str, Any] = {"orient": "records", "lines": True}
_FORMATS = [
    Format("CSV", "csv", _to_csv, pd.read_csv),
    Format("CSV with quotes", "csv", _write_quoted, pd.read_csv),
    Format("TSV", "tsv", partial(_to_csv, sep="\t"), pd.read_table),
    Format("JSON Lines", "jsonl", lambda frame, path: frame.to_json(path, **_LINES), partial(pd.read_json, **_LINES)),
    Format("Parquet, one row group", "parquet", partial(_to_parquet, row_group_size=_MANY), pd.read_parquet),
    Format("Parquet, row groups of 100", "parquet", partial(_to_parquet, row_group_size=100), pd.read_parquet),
    Format("xlsx", "xlsx", lambda frame, path: frame.to_excel(path, index=False), pd.read_excel),
]


@dataclass(frozen=True)
class Version:
    checkout: Path
    folder: Path  # Its processes run here, so that each version has its own model and outputs.

    @property
    def options(self) -> dict[str, Any]:
        return {"cwd": self.folder, "env": os.environ | {"PYTHONPATH": str(self.checkout)}}

    @cached_property
    def labelled_only(self) -> list[str]:
        """The flags that leave unlabelled rows out, if this version would learn from them."""
        flag = "--max-unlabelled"
        return [flag, "0"] if flag in run(*TEXTLOGIT, "train", "--help", **self.options).stdout else []


def previous(checkout: Path, scratch: Path) -> list[Section]:
    versions = [Version(checkout, scratch / "other"), Version(CHECKOUT, scratch / "this")]
    for version in versions:
        version.folder.mkdir()
    many, train = make_table(_MANY, classes=3, seed=1).to_pandas(), scratch / "train.csv"
    _to_csv(make_table(_TRAIN, classes=3).to_pandas(), train)
    _to_csv(many, scratch / "many.csv")
    rows = [["job", "other", "this", "this over other", "memory, other", "memory, this", "predictions"]]
    rows += _in_python(versions, train, scratch / "many.csv")  # First, since it checks the checkout and compiles.
    rows.append(_command(versions, f"`train`, {_TRAIN:,} rows", ["train", train, "-o", "model"]))
    for kind in _FORMATS:
        rows += _with_format(versions, kind, many[:_MANY_IN_EXCEL] if kind.suffix == "xlsx" else many, scratch)
    method = (
        f"This checkout against {checkout}, on made-up rows of twelve words. Commands are whole processes, and each "
        "version predicts with the model that it trained. `predict` writes the format that it reads. To read is to "
        f"run `train` on a table of which only {_LABELLED} rows have a label, and to teach no other, so that the "
        "fit takes next to no time."
    )
    return [Section("Against another version", method, rows)]


def _in_python(versions: list[Version], train: Path, many: Path) -> Iterator[list[str]]:
    script, results = Path(__file__).with_name("previous_in_python.py"), []
    for version in versions:
        result = json.loads(run(sys.executable, script, train, many, **version.options).stdout)
        if Path(result["package"]).parents[1] != version.checkout:
            sys.exit(f"{version.checkout} has no package textlogit; give the root of a checkout")
        results.append(result["jobs"])
    for job in results[0]:
        seconds, predictions = zip(*(result[job] for result in results), strict=True)
        yield [job, *_times(*seconds), "", "", _agreement(*predictions)]


def _with_format(versions: list[Version], kind: Format, frame: pd.DataFrame, scratch: Path) -> Iterator[list[str]]:
    path, out = scratch / f"table.{kind.suffix}", f"out.{kind.suffix}"
    kind.write(frame.assign(label=frame["label"].where(frame.index < _LABELLED)), path)
    yield _command(versions, f"read {kind.name}, {len(frame):,} rows", ["train", path, "-o", "small model"], reads=True)
    for rows in (10, len(frame)):
        kind.write(frame[["text"]][:rows], path)
        yield _command(
            versions,
            f"`predict` {kind.name}, {rows:,} rows",
            ["predict", "model", path, "-o", out],
            lambda folder: kind.read(folder / out)["prediction"].astype(str).tolist(),
        )


def _command(
    versions: list[Version],
    job: str,
    arguments: Sequence[str | Path],
    predictions_in: Callable[[Path], list[str]] = lambda folder: [],
    reads: bool = False,
) -> list[str]:
    def run_in(version: Version) -> tuple[float, int]:
        return process(*TEXTLOGIT, *arguments, *(version.labelled_only if reads else ()), **version.options)

    # The versions take turns, so that a slow spell of the machine falls on both.
    turns = [list(map(run_in, versions)) for _ in range(_REPEATS)]
    seconds, memory = zip(*map(min, zip(*turns, strict=True)), strict=True)
    predictions = (predictions_in(version.folder) for version in versions)
    return [job, *_times(*seconds), *map(megabytes, memory), _agreement(*predictions)]


def _times(other: float, this: float) -> list[str]:
    return [duration(other), duration(this), f"{this / other:.2f}×"]


def _agreement(other: list[str], this: list[str]) -> str:
    if len(other) != len(this):
        return f"{len(other):,} rows against {len(this):,}"
    differing = sum(a != b for a, b in zip(other, this, strict=True))
    return f"{differing:,} differ" if differing else "the same" if this else ""
