"""Finding wrong labels beside cleanlab, and what the checks inside `textlogit train` cost."""

from functools import partial
from pathlib import Path

import numpy as np
from numpy import ndarray

from benchmarks.measure import Ratio, Section, Table, timed, with_most_classes
from benchmarks.peers import TOKEN
from textlogit.audit.audit import quick_findings
from textlogit.audit.labels import find_suspects
from textlogit.data.examples import Examples
from textlogit.data.inputs import Inputs
from textlogit.data.python_inputs import as_strings
from textlogit.data.python_labels import as_labels
from textlogit.data.targets import Targets
from textlogit.evaluation.evaluate import evaluate
from textlogit.settings.params import Params
from textlogit.text.dataset import prepare
from textlogit.training.defaults import small_grid
from textlogit.training.fitting import fit

CHANGED_SHARE, FIRST = 0.05, 100
_SEEDS = 4


def labels(tables: list[Table], scratch: Path) -> list[Section]:
    table = with_most_classes(tables)
    found, peer_found, seconds, peer_seconds = np.mean([_trial(table, seed) for seed in range(_SEEDS)], axis=0)
    shares = {table.name: _checks_share(table) for table in tables}
    worst = max(shares, key=shares.__getitem__)
    method = (
        f"With {CHANGED_SHARE:.0%} of the labels of `{table.name}` changed at random, {found:.1f} of textlogit's first "
        f"{FIRST} suspects are changed rows, and {peer_found:.1f} of cleanlab's, over {_SEEDS} draws. cleanlab gets "
        "five folds of `LogisticRegression` on TF-IDF of words and pairs, on all cores. Both are timed from the texts "
        f"to the ranking.\n\nThe checks inside `textlogit train` add at most {shares[worst]:.0%} (on `{worst}`) to "
        "the fit alone, without start-up and reading."
    )
    ratio = Ratio("rank likely wrong labels", "cleanlab", seconds, peer_seconds, 5)
    return [Section("Audit", method, ratios=[ratio])]


def _trial(table: Table, seed: int) -> tuple[int, int, float, float]:
    texts, (classes, y), random = table.all_texts, as_labels(table.all_labels), np.random.default_rng(seed)
    changed = random.choice(len(y), round(CHANGED_SHARE * len(y)), replace=False)
    y[changed] = (y[changed] + random.integers(1, len(classes), len(changed))) % len(classes)

    def ours() -> list[int]:
        dataset = prepare(Examples(Inputs((as_strings(texts),)), Targets(classes, y)), Params())
        return [suspect.row for suspect in find_suspects(dataset, Params(), np.arange(len(y)))[0]]

    (seconds, ranked), (peer_seconds, peer_ranked) = timed(ours), timed(lambda: _cleanlab(texts, y))
    return np.isin(ranked[:FIRST], changed).sum(), np.isin(peer_ranked[:FIRST], changed).sum(), seconds, peer_seconds


def _checks_share(table: Table) -> float:
    params = small_grid()
    fitting, fitted = timed(lambda: fit(table.dataset(params), params))
    return timed(partial(quick_findings, fitted, evaluate(fitted.model, fitted.dataset)))[0] / fitting


def _cleanlab(texts: list[str], y: ndarray) -> ndarray:
    from cleanlab.filter import find_label_issues
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_predict
    from sklearn.pipeline import make_pipeline

    features = TfidfVectorizer(token_pattern=TOKEN, ngram_range=(1, 2), sublinear_tf=True)
    model, folds = make_pipeline(features, LogisticRegression(C=10)), StratifiedKFold(5, shuffle=True, random_state=0)
    chances = cross_val_predict(model, texts, y, cv=folds, method="predict_proba", n_jobs=-1)
    return find_label_issues(y, chances, return_indices_ranked_by="self_confidence", n_jobs=1)
