"""A seeded study of whether intervals, probabilities, promises and alarms hold on real tables."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from benchmarks import draws
from benchmarks.draws import Answers, Outcome, Rows
from benchmarks.measure import Section, Table, read_table
from textlogit.data.examples import PARTS

_ROWS, _MOST_CLASSES = range(5_000, 20_000), 4
_MANY, _FEW = 100, 20  # Draws


class Experiment(NamedTuple):
    name: str
    target: str
    draw: Callable[[Rows, Generator], Any]
    repeats: int
    summary: Callable[[list[Any]], str]


def trust(tables: list[Table], scratch: Path) -> list[Section]:
    pools = {table.name: _distinct_rows(table) for table in tables if len(table.examples) in _ROWS}
    pools = {name: pool for name, pool in pools.items() if len(set(pool.labels)) <= _MOST_CLASSES}
    if len(pools) < 2:
        return []
    columns = []
    for pool, other in zip(pools.values(), np.roll(list(pools), 1), strict=True):
        experiments = _experiments(min(pool.labels), pools[other])
        columns.append([_run(experiment, pool) for experiment in experiments])
    rows = [[own.name, own.target, str(own.repeats), *cells] for own, *cells in zip(experiments, *columns, strict=True)]
    method = (
        "Each draw trains as `textlogit train` does, on random rows of a table, and the table's other rows give the "
        "truth. Draw n has seed n. Equal texts count once. A minority is a table's first label, thinned out, against "
        "the rest, and that label is also the one in a promise. Answers are pooled over the draws, "
        "with their number in brackets. A refusal breaks no promise. `benchmarks/draws.py` has each experiment."
    )
    return [Section("Trust", method, [["case", "target", "draws", *pools], *rows])]


def _distinct_rows(table: Table) -> Rows:
    by_text = dict(zip(table.all_texts, table.all_labels, strict=True))
    return Rows(np.array(list(by_text), object), np.array(list(by_text.values()), object))


def _run(experiment: Experiment, pool: Rows) -> str:
    return experiment.summary([experiment.draw(pool, np.random.default_rng(n)) for n in range(experiment.repeats)])


def _experiments(label: str, foreign: Rows) -> list[Experiment]:
    covers, sure, close = draws.interval_covers, draws.confident_answers, "within 0.08"

    def promise(name: str, size: int, kind: str, level: float, own: str | None) -> Experiment:
        draw = partial(draws.promise_outcome, size=size, kind=kind, level=level, label=own)
        return Experiment(f"`--{kind} {name}` holds, {size:,} rows", "90%", draw, _MANY, _kept)

    return [
        Experiment("interval covers, 300 rows ten times", "90%", partial(covers, size=300, copies=10), _MANY, _share),
        Experiment("interval covers, 300 rows once", "90%", partial(covers, size=300, copies=1), _MANY, _share),
        *(
            Experiment(f"{which}, {size} rows", close, partial(sure, size=size, least=least), _MANY, _gap)
            for size in (50, 200)
            for which, least in (("all answers", 0), ("answers from 0.6", 0.6), ("answers from 0.9", 0.9))
        ),
        Experiment("answers for a 5% minority, balanced", close, draws.rare_answers, _FEW, _gap),
        *(
            Experiment(f"test rows stay, 1% {how}", "97%", partial(draws.staying_share, change=how), _FEW, _least)
            for how in ("added", "corrected", "reordered")
        ),
        Experiment("rows of a 2% minority that are suspects", "few", draws.suspected_share, _FEW, _share),
        Experiment("`--metric macro_f1`, 5% minority", "a gain", draws.macro_f1_gain, _FEW, _points),
        Experiment(
            "foreign test rows are named, and a score below the baseline",
            "always",
            partial(draws.foreign_test_is_named, foreign=foreign.texts),
            _FEW,
            _share,
        ),
        *(
            Experiment(
                f"alarm on halves of {n:,}", "under 5%", partial(draws.halves_raise_alarm, size=n), _MANY, _share
            )
            for n in (300, 2_500)
        ),
        promise("0.85", 1_000, "precision", 0.85, None),
        promise("0.9", 3_000, "precision", 0.9, None),
        promise("LABEL=0.8", 3_000, "precision", 0.8, label),
        promise("LABEL=0.8", 3_000, "recall", 0.8, label),
        promise("LABEL=0.95", 3_000, "recall", 0.95, label),
    ]


def _share(values: list[float]) -> str:
    return f"{np.mean(values):.0%}"


def _least(values: list[float]) -> str:
    return f"at least {min(values):.1%}"


def _points(values: list[float]) -> str:
    return f"{100 * np.mean(values):+.1f} points"


def _gap(answers: list[Answers]) -> str:
    count, stated, right = np.array(answers).sum(axis=0)
    return f"stated {stated / count:.2f}, right {right / count:.2f} ({count:,.0f})" if count else "none given"


def _kept(outcomes: list[Outcome | None]) -> str:
    made = [outcome for outcome in outcomes if outcome]
    if not made:
        return "always refused"
    broken, answered = sum(not own.is_kept for own in made), np.mean([own.share_answered for own in made])
    return f"{1 - broken / len(outcomes):.0%} ({len(outcomes) - len(made)} refused; given to {answered:.0%} of rows)"


def rare_recall(path: Path, scratch: Path, level: float = 0.8) -> list[Section]:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import precision_recall_curve
    from sklearn.pipeline import make_union
    from sklearn.svm import LinearSVC

    table = read_table(path)
    label = min(set(table.all_labels), key=table.all_labels.count)
    split = np.repeat(np.arange(len(PARTS), dtype=np.int8), [len(part) for part in table.texts])
    rows = Rows(np.array(table.all_texts, object), np.array(table.all_labels, object))
    is_given = draws.trained(rows, split, recall={label: level}).model.predict(table.texts[2]) == label
    has_label = [np.array(part) == label for part in table.labels]
    recall, precision = is_given[has_label[2]].mean(), has_label[2][is_given].mean()
    lines = [["model", "recall", "precision"], ["textlogit", f"{recall:.1%}", f"{precision:.1%}"]]

    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    features = make_union(words, TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True))
    known, test = features.fit_transform(table.texts[0] + table.texts[1]), features.transform(table.texts[2])
    peers = {"LinearSVC": LinearSVC(C=0.1), "LogisticRegression": LogisticRegression(C=3, max_iter=1000)}
    for name, peer in peers.items():
        scores = peer.fit(known, np.concatenate(has_label[:2])).decision_function(test)
        precisions, recalls, _ = precision_recall_curve(has_label[2], scores)
        at = np.flatnonzero(recalls >= recall - 1e-9)[-1]
        lines.append([f"scikit-learn, {name}", f"{recalls[at]:.1%}", f"{precisions[at]:.1%}"])
    method = (
        f"`--recall {label}={level:g}` on the test rows of {table.name}. scikit-learn has TF-IDF of words, pairs and "
        "characters, and gets the threshold that gives the same recall on the test rows."
    )
    return [Section("A promised recall", method, lines)]
