"""Find wrong labels beside cleanlab, after changing some of a table's labels at random.

    python -m benchmarks.labels TABLE

Needs the `benchmark` extra.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy import ndarray

from benchmarks.measure import timed
from benchmarks.peers import TOKEN
from textlogit.audit.labels import find_suspects
from textlogit.params import Params
from textlogit.tables.labelled import read_labelled
from textlogit.text.dataset import prepare
from textlogit.text.strings import Strings

CHANGED_SHARE, FIRST = 0.05, 100


def compare(path: str | Path, seed: int = 0) -> dict[str, float]:
    """Return each side's share of changed rows among its first hundred suspects, and its time from texts to ranking."""
    table, random = read_labelled(path), np.random.default_rng(seed)
    texts, classes, y = table.texts.to_pylist(), np.array(table.classes, object), table.y.copy()
    changed = random.choice(len(y), round(CHANGED_SHARE * len(y)), replace=False)
    y[changed] = (y[changed] + random.integers(1, len(classes), len(changed))) % len(classes)

    def ours() -> list[int]:
        dataset = prepare(Strings.of(texts), y, classes, Params())
        return [suspect.row for suspect in find_suspects(dataset, Params(), np.arange(len(y)))[0]]

    (seconds, ranked), (peer_seconds, peer_ranked) = timed(ours), timed(lambda: _cleanlab(texts, y))
    return {
        "rows": len(y),
        "changed": len(changed),
        "textlogit_precision": np.isin(ranked[:FIRST], changed).sum() / FIRST,
        "cleanlab_precision": np.isin(peer_ranked[:FIRST], changed).sum() / FIRST,
        "textlogit_seconds": seconds,
        "cleanlab_seconds": peer_seconds,
        "ratio": peer_seconds / seconds,
    }


def _cleanlab(texts: list[str], y: ndarray) -> ndarray:
    """Rank by cleanlab, on five folds of logistic regression over TF-IDF of words and pairs, using every core."""
    from cleanlab.filter import find_label_issues
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_predict
    from sklearn.pipeline import make_pipeline

    features = TfidfVectorizer(token_pattern=TOKEN, ngram_range=(1, 2), sublinear_tf=True)
    model, folds = make_pipeline(features, LogisticRegression(C=10)), StratifiedKFold(5, shuffle=True, random_state=0)
    chances = cross_val_predict(model, texts, y, cv=folds, method="predict_proba", n_jobs=-1)
    return find_label_issues(y, chances, return_indices_ranked_by="self_confidence", n_jobs=1)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.labels", description="Find wrong labels beside cleanlab."
    )
    parser.add_argument("table", help="a table of labelled texts")
    parser.add_argument("--seed", type=int, default=0, help="chooses the labels to change")
    arguments = parser.parse_args()
    for figure, value in compare(arguments.table, arguments.seed).items():
        print(f"{figure:22} {value:.6g}")


if __name__ == "__main__":
    main()
