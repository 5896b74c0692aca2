"""What unlabelled rows and a teacher gain over the release, and what they cost."""

from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.accuracy import ENCODER
from benchmarks.lean import mean_and_worst, spliced
from benchmarks.measure import TEXTLOGIT, Ratio, Section, Table, duration, megabytes, process, timed, typical, with_lead
from benchmarks.release import fit_in
from benchmarks.suggestions import TARGET_TABLES
from textlogit import TextClassifier

_GAINS = {200: 10.0, 1_000: 6.0, None: 1.2}  # The targets, by the number of labels. None is all.
_DRAWS, _MANY_UNLABELLED, _PREDICTED = 3, 1_000_000, 200_000
_FOREIGN_TABLE = "waimai"


class Outcome(NamedTuple):
    release: float
    plain: float
    own_answers: float
    teacher: float
    seconds: float  # Of the teacher's fit


def few_labels(checkout: Path, tables: list[Table], scratch: Path) -> list[Section]:
    chosen = [table for table in tables if table.name in (*TARGET_TABLES, _FOREIGN_TABLE)] or [typical(tables)]
    rows = [["labels", "table", "the release", "labelled rows alone", "own answers", "`--teacher`", "its fit"]]
    speeds: list[Ratio] = []
    for labels, target in _GAINS.items():
        size, means = f"{labels:,}" if labels else "all", {}
        for table in chosen:
            seeds = range(_DRAWS if labels else 1)
            means[table.name] = _mean([_draw(checkout, table, labels, seed, scratch, speeds) for seed in seeds])
            rows.append([size, table.name, *_cells(means[table.name])])
        if set(TARGET_TABLES) <= set(means):
            mean = _mean([means[name] for name in TARGET_TABLES])
            verdict = f"target {target:+g}" + (", missed" if mean.teacher - mean.release < target else "")
            rows.append([size, f"**mean of the English five** ({verdict})", *_cells(mean)])
    method = (
        "Test accuracy in percent of `TextClassifier`, and in brackets the lead over the release. Random rows of train "
        f"and validation keep their labels, in {_DRAWS} draws, and the others are unlabelled. The teacher is "
        f"`{ENCODER}`, an English model; `{_FOREIGN_TABLE}` is Chinese. With all labels, the goal is the gain of "
        "[`--encoder`](#accuracy), about 2.5. Each first draw also predicts "
        f"{_PREDICTED:,} [spliced texts](#prediction), beside the faster of the two models with no teacher.\n\n"
        + _a_million(tables, scratch)
    )
    ratios = mean_and_worst("predict with a taught model", speeds, 0.8, 0.8, "case")
    return [Section("Few labels", method, rows, ratios)]


def _draw(checkout: Path, table: Table, labels: int | None, seed: int, scratch: Path, speeds: list[Ratio]) -> Outcome:
    """The first draw adds its speed of prediction to `speeds`."""
    texts, truth = table.taught
    kept = np.sort(np.random.default_rng(seed).permutation(len(texts))[:labels])
    with_gaps: list[Any] = [None] * len(texts)
    for row in kept:
        with_gaps[row] = truth[row]
    labelled = [texts[row] for row in kept], [truth[row] for row in kept]
    plain, own_answers = TextClassifier(seed=seed).fit(*labelled), TextClassifier(seed=seed).fit(texts, with_gaps)
    seconds, taught = timed(lambda: TextClassifier(teacher=ENCODER, seed=seed).fit(texts, with_gaps), 1)
    if not seed:
        new = spliced(table.test[0], _PREDICTED)
        ours, *others = (timed(partial(model.predict, new), 5)[0] for model in (taught, plain, own_answers))
        speeds.append(Ratio(f"{table.name}, {labels or 'all'} labels", "no teacher", ours, min(others), 1))
    release = fit_in(checkout, labelled, table.test, scratch).accuracy
    alone, self_taught, with_teacher = (100 * model.score(*table.test) for model in (plain, own_answers, taught))
    return Outcome(release, alone, self_taught, with_teacher, seconds)


def _mean(outcomes: list[Outcome]) -> Outcome:
    return Outcome(*map(fmean, zip(*outcomes, strict=True)))


def _cells(outcome: Outcome) -> list[str]:
    leads = (with_lead(score, outcome.release) for score in (outcome.plain, outcome.own_answers, outcome.teacher))
    return [f"{outcome.release:.1f}", *leads, duration(outcome.seconds)]


def _a_million(tables: list[Table], scratch: Path) -> str:
    table, path = typical(tables), scratch / "million.parquet"
    labelled = pd.DataFrame(dict(zip(("text", "label"), table.taught, strict=True))).sample(1_000, random_state=0)
    pd.concat([labelled, pd.DataFrame({"text": spliced(table.taught[0], _MANY_UNLABELLED)})]).to_parquet(
        path, index=False
    )
    command = *TEXTLOGIT, "train", path, "-o", scratch / "taught"
    figures = (process(*command, *flags) for flags in (["--teacher", ENCODER], []))
    with_teacher, without = (f"{duration(seconds)} and {megabytes(memory)}" for seconds, memory in figures)
    return (
        f"With 1,000 labels of `{table.name}` and {_MANY_UNLABELLED:,} unlabelled rows spliced from its texts, the "
        f"whole `textlogit train --teacher` takes {with_teacher}, and with no teacher {without}."
    )
