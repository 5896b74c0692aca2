"""The figures of docs/tutorials.md: the phrase tutorial's claims and its missing studies, over five seeds.

python -m benchmarks.tutorials [claims] [studies]
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import sem, t

from benchmarks.measure import Section
from benchmarks.page import markdown
from textlogit.corpora.load import load_corpus
from textlogit.data.examples import TEST, TRAIN
from textlogit.data.reading import examples_in
from textlogit.data.source import with_roles
from textlogit.features.splits import featurize
from textlogit.parallel.threads import thread_map
from textlogit.settings.params import KINDS, Data, Kind, Params, Preprocess, Split, Train
from textlogit.text.dataset import Dataset, prepare
from textlogit.training.grid import train_grid
from textlogit.training.runs import Result, Scores
from textlogit.training.sweep import SweepSettings

SEEDS = range(5)
SIZES = (1_001, 31_211, None)
LONG_RUN, STABLE_RATE = 12_000, 10  # Batch descent's updates, and its largest rate at which the loss only falls
PHRASES = Path("data/corpora/phrases.yaml")
TUTORIAL = Train(
    optimizers=("sgd", "minibatch", "batch"),
    losses=("cross_entropy",),
    samples=(10_000, 100_000),
    sampling="replacement",
    initial_weights="normal",
    bias=False,
)
Figures = dict[str, float]


def _dataset(rows: int | None, by_sentence: bool, seed: int) -> Dataset:
    """The preset's data, with a tenth of the rows taken from train so that validation can choose the rate."""
    data = Data(group="sentence")
    examples = examples_in(with_roles(load_corpus(PHRASES)[:rows], str(PHRASES), data), data)
    params = Params(seed, split=Split(0.1, 0.3, False, by_sentence), preprocess=Preprocess("whitespace"))
    return prepare(examples, params)


def _grid(dataset: Dataset, kind: Kind, settings: Train, seed: int) -> list[Result]:
    splits = featurize(dataset, kind, Params(seed))[1]
    return train_grid(splits, kind, SweepSettings("", settings, seed, with_curves=True, keep_outputs=False))


def _percent(scores: Scores | None) -> float:
    return 100 * scores.main if scores else 0


def _best(results: Sequence[Result], **wanted: object) -> Result:
    """Return the run that validation chooses among those with these settings."""
    runs = [r for r in results if not r.diverged and all(getattr(r.run, k) == v for k, v in wanted.items())]
    return max(runs, key=lambda result: _percent(result.validation))


def _test(results: Sequence[Result], **wanted: object) -> float:
    return _percent(_best(results, **wanted).test)


def _claims(rows: int | None, by_sentence: bool, seed: int) -> Figures:
    dataset = _dataset(rows, by_sentence, seed)
    sets, bags, bigrams = (
        _grid(dataset, KINDS[k], TUTORIAL, seed) for k in ("set_of_words", "bag_of_words", "bigrams")
    )
    train, test = dataset.targets.y[dataset.rows(TRAIN)], dataset.targets.y[dataset.rows(TEST)]
    settings = replace(TUTORIAL, optimizers=("batch",), learning_rates=(STABLE_RATE,), samples=(LONG_RUN * len(train),))
    long = _grid(dataset, KINDS["bag_of_words"], settings, seed)
    batch, longer = partial(_test, bags, optimizer="batch", samples=100_000), _best(bags, samples=100_000)
    curve = _best(long).curve
    return {
        "commonest label": 100 * float((test == np.bincount(train).argmax()).mean()),
        "(1) bag of words": _test(bags),
        "(1) bag minus set of words": _test(bags) - _test(sets),
        "(2) bigrams": _test(bigrams),
        "(2) bigrams minus bag of words": _test(bigrams) - _test(bags),
        "(3) batch, rate 0.01 minus rate 0.0001": batch(learning_rate=0.01) - batch(learning_rate=0.0001),
        "(3) batch, best rate minus rate 0.0001": batch() - batch(learning_rate=0.0001),
        "(3) batch minus mini-batch": batch() - _test(bags, optimizer="minibatch"),
        f"(3) batch at {LONG_RUN:,} updates minus mini-batch": _test(long) - _test(bags, optimizer="minibatch"),
        "(3) that run's validation gain in its last quarter": 100
        * ((curve[-1].validation_score or 0) - (curve[-4].validation_score or 0)),
        "(4) 100,000 minus 10,000 rows seen": _test(bags, samples=100_000) - _test(bags, samples=10_000),
        "(4) train minus test at 100,000": _percent(longer.train) - _test([longer]),
    }


def _studies(seed: int) -> Figures:
    dataset, kind = _dataset(None, True, seed), KINDS["bigrams"]
    settings = Train(optimizers=("minibatch",), losses=("cross_entropy",))
    losses = _grid(dataset, kind, replace(settings, losses=Train().losses), seed)
    sizes = _grid(dataset, kind, replace(settings, batch_sizes=(1, 10, 100, 1_000, 10_000)), seed)
    figures = {f"loss `{loss}`": _test(losses, loss=loss) for loss in Train().losses}
    figures |= {f"batch size {size:,}": _test(sizes, batch_size=size) for size in (1, 10, 100, 1_000, 10_000)}
    for top in (100, 1_000, 10_000):
        figures[f"top {top:,} by chi-squared"] = _test(_grid(dataset, replace(kind, top_k=top), settings, seed))
    return figures | {"`min_df` 5": _test(_grid(dataset, replace(kind, min_df=5), settings, seed))}


def _table(title: str, columns: Mapping[str, Callable[[int], Figures]]) -> str:
    """Give each figure's mean over the seeds, with Student's 95% interval."""
    cells: dict[str, list[str]] = {}
    for measure in columns.values():
        runs = list(thread_map(measure, SEEDS))
        for name in runs[0]:
            values = [run[name] for run in runs]
            cells.setdefault(name, []).append(
                f"{np.mean(values):.1f} ± {t.ppf(0.975, len(runs) - 1) * sem(values):.1f}"
            )
    return markdown(Section(title, "", [["", *columns], *([name, *row] for name, row in cells.items())]))


def main() -> None:
    wanted = sys.argv[1:] or ["claims", "studies"]
    for by_sentence in (False, True) if "claims" in wanted else ():
        sizes = {f"{rows:,} rows" if rows else "all rows": partial(_claims, rows, by_sentence) for rows in SIZES}
        print(_table(f"Split by {'sentence' if by_sentence else 'row'}", sizes), flush=True)
    if "studies" in wanted:
        print(_table("Studies", {"test accuracy": _studies}))


if __name__ == "__main__":
    main()
