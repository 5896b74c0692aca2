"""How many labels `textlogit suggest` saves, in a simulation that reveals the true label of each row it asks for."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy import ndarray

from benchmarks.measure import Section, Table, with_lead
from textlogit.data.examples import Examples
from textlogit.data.targets import Targets
from textlogit.suggest.choice import Guide, choose_rows, train_guide
from textlogit.training.defaults import small_grid

TARGET_TABLES = ("polarity", "sst5", "trec", "tweet_emotion", "banking77")
_DRAWS, _RANDOM_DRAWS = 10, 30  # Random rows are quick to try, and vary more.
_BUDGET, _RIVAL = 700, 1_000
_PLANS = {"in batches of 100": (100,) * 7, "in three batches": (100, 300, 300)}


def suggest(tables: list[Table], scratch: Path) -> list[Section]:
    tables = [table for table in tables if len(table.rows[0]) >= 2 * _RIVAL]
    scores = {table.name: _accuracies(table) for table in tables}
    header = ["table", f"{_RIVAL:,} random", f"{_BUDGET} random", *(f"{_BUDGET} suggested, {plan}" for plan in _PLANS)]
    rows = [header, *(_row(name, [own.mean() for own in arms]) for name, arms in scores.items())]
    method = (
        f"Test accuracy in percent, and in brackets the lead over {_RIVAL:,} random labels. The train rows start with "
        "no labels, and each row that [`textlogit suggest`](suggest.md) asks for gets its true one. Every model learns "
        f"from its labelled rows alone. The figures are means of {_DRAWS} seeds, and of {_RANDOM_DRAWS} for random "
        f"rows. The three batches have {', '.join(map(str, _PLANS['in three batches']))} rows."
    )
    if set(TARGET_TABLES) <= set(scores):
        arms = [np.mean(own, axis=0) for own in zip(*(scores[name] for name in TARGET_TABLES), strict=True)]
        rows.append(_row("mean of the target's five", [own.mean() for own in arms]))
        verdicts = [_verdict(plan, own, arms[0]) for plan, own in zip(_PLANS, arms[2:], strict=True)]
        method += (
            f"\n\nThe target is for {_BUDGET} suggested labels to reach {_RIVAL:,} random ones, on average over "
            f"{', '.join(TARGET_TABLES)}. It is {', and '.join(verdicts)}."
        )
    return [Section("Suggested rows", method, rows)]


def _row(name: str, means: list[float]) -> list[str]:
    return [name, f"{means[0]:.1f}", *(with_lead(mean, means[0]) for mean in means[1:])]


def _verdict(plan: str, ours: ndarray, rival: ndarray) -> str:
    lead, error = ours.mean() - rival.mean(), np.sqrt(sum(own.var(ddof=1) / len(own) for own in (ours, rival)))
    return f"{'met' if lead >= 0 else 'missed'} {plan} ({lead:+.2f} points, with a standard error of {error:.2f})"


def _accuracies(table: Table) -> list[ndarray]:
    """Return each draw's accuracy, for each column of the section."""
    arms = [_random_guides(table, size) for size in (_RIVAL, _BUDGET)]
    arms += [_suggested_guides(table, batches) for batches in _PLANS.values()]
    texts, labels = table.test
    return [np.array([100 * np.mean(guide.model.predict(texts) == labels) for guide in arm]) for arm in arms]


def _random_guides(table: Table, size: int) -> Iterator[Guide]:
    for seed in range(_RANDOM_DRAWS):
        yield _trained(table, np.random.default_rng(seed).permutation(table.rows[0])[:size], seed)


def _suggested_guides(table: Table, batches: tuple[int, ...]) -> Iterator[Guide]:
    for seed in range(_DRAWS):
        yield suggested_guide(table, batches, seed)


def suggested_guide(table: Table, batches: tuple[int, ...], seed: int) -> Guide:
    """Label a batch after another, and return the model of all of them."""
    inputs, labelled, guide = table.examples.inputs, np.empty(0, np.int64), None
    for size in batches:
        rest = np.setdiff1d(table.rows[0], labelled)
        places = choose_rows(inputs.take(rest), inputs.take(labelled), guide, size, small_grid(seed=seed))
        labelled = np.concatenate([labelled, rest[places]])
        guide = _trained(table, labelled, seed)
    assert guide
    return guide


def _trained(table: Table, rows: ndarray, seed: int) -> Guide:
    """A model knows only the classes that these rows have."""
    targets = table.examples.targets
    seen, labels = np.unique(targets.y[rows], return_inverse=True)
    examples = Examples(table.examples.inputs.take(rows), Targets(targets.classes[seen], labels.astype(np.int32)))
    return train_guide(examples, small_grid(seed=seed, examples=examples))
