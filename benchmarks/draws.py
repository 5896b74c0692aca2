"""One draw of each experiment on whether the product's numbers hold. The truth comes from rows that it never saw."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray
from numpy.random import Generator

from textlogit.audit.audit import audit, quick_findings
from textlogit.data.examples import TEST, TRAIN, Examples
from textlogit.data.inputs import Columns
from textlogit.data.python_inputs import as_inputs
from textlogit.data.python_labels import as_targets
from textlogit.errors import InputError
from textlogit.evaluation.evaluate import evaluate_fit
from textlogit.settings.params import Params
from textlogit.text.dataset import prepare
from textlogit.training.defaults import small_grid
from textlogit.training.fitting import Fit, fit_and_test

RARE, OTHER = "rare", "other"
_ENOUGH_ROWS = 3_000


@dataclass(frozen=True)
class Rows:
    texts: ndarray
    labels: ndarray

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: ndarray) -> "Rows":
        return Rows(self.texts[rows], self.labels[rows])

    def then(self, other: "Rows") -> "Rows":
        return Rows(np.concatenate([self.texts, other.texts]), np.concatenate([self.labels, other.labels]))

    def divided(self, size: int, random: Generator) -> tuple["Rows", "Rows"]:
        order = random.permutation(len(self))
        return self.take(order[:size]), self.take(order[size:])

    def with_minority(self, share: float, random: Generator) -> "Rows":
        """Return two classes: some rows of the first label, and all of the others."""
        is_first = self.labels == min(self.labels)
        others = np.flatnonzero(~is_first)
        few = random.permutation(np.flatnonzero(is_first))[: round(len(others) * share / (1 - share))]
        rows = np.sort(np.concatenate([few, others]))
        return Rows(self.texts[rows], np.where(is_first[rows], RARE, OTHER).astype(object))

    def examples(self, split: ndarray | None = None) -> Examples:
        return Examples(as_inputs(self.texts.tolist(), Columns()), as_targets(self.labels.tolist()), given_split=split)


class Answers(NamedTuple):
    """Sums, so that draws can be pooled."""

    given: int
    stated: float
    right: int


def trained(rows: Rows, split: ndarray | None = None, **settings: Any) -> Fit:
    """Fit as `textlogit train` does."""
    examples = rows.examples(split)
    params = small_grid(**settings, examples=examples)
    dataset = prepare(examples, params)
    return fit_and_test(dataset, params)


def interval_covers(pool: Rows, random: Generator, size: int, copies: int) -> bool:
    own, rest = pool.divided(size, random)
    fitted = trained(own.take(np.repeat(np.arange(size), copies)))
    evaluation = evaluate_fit(fitted)
    assert evaluation
    low, high = evaluation.intervals["accuracy"]
    return bool(low <= np.mean(fitted.model.predict(rest.texts.tolist()) == rest.labels) <= high)


def confident_answers(pool: Rows, random: Generator, size: int, least: float) -> Answers:
    own, rest = pool.divided(size, random)
    model, rest = trained(own).model, rest.take(np.arange(min(len(rest), _ENOUGH_ROWS)))
    chances = model.predict_proba(rest.texts.tolist())
    is_sure, is_right = chances.max(axis=1) >= least, model.classes_[chances.argmax(axis=1)] == rest.labels
    return Answers(int(is_sure.sum()), float(chances.max(axis=1)[is_sure].sum()), int(is_right[is_sure].sum()))


def rare_answers(pool: Rows, random: Generator) -> Answers:
    """Return the answers for a minority of 5%, with balanced class weights."""
    table = pool.with_minority(0.05, random)
    own, rest = table.divided(len(table) * 2 // 3, random)
    model, texts = trained(own, class_weight="balanced").model, rest.texts.tolist()
    is_given, chances = model.predict(texts) == RARE, model.predict_proba(texts)[:, list(model.classes_).index(RARE)]
    return Answers(int(is_given.sum()), float(chances[is_given].sum()), int((rest.labels[is_given] == RARE).sum()))


def staying_share(pool: Rows, random: Generator, change: str) -> float:
    """Return the share of test rows that stay after 1% of the rows are added, corrected or reordered."""
    before, rest = pool.divided(len(pool) * 9 // 10, random)
    places, some = np.arange(len(before)), random.permutation(len(before))[: len(before) // 100]
    after = Rows(before.texts.copy(), before.labels.copy())
    if change == "added":
        places = np.insert(places, np.sort(some), len(before) + np.arange(len(some)))
        after = before.then(rest)
    elif change == "reordered":
        places[some] = np.roll(some, 1)
    else:  # Half get another label, and half another text.
        after.labels[some[::2]] = rest.labels[: len(some[::2])]
        after.texts[some[1::2]] += " again"
    first, second = (prepare(rows.examples(), Params()).rows(TEST) for rows in (before, after.take(places)))
    return float(np.isin(first, places[second]).mean())


def suspected_share(pool: Rows, random: Generator) -> float:
    """Return the share of a minority of 2% that the audit lists as wrong labels."""
    table = pool.with_minority(0.02, random)
    fitted = trained(table)
    listed = sum(suspect.label == RARE for suspect in audit(fitted, evaluate_fit(fitted)).suspect_labels)
    return listed / np.count_nonzero(table.labels == RARE)


def foreign_test_is_named(pool: Rows, random: Generator, foreign: ndarray) -> bool:
    """Add a text from elsewhere to each test row, and give most of them the commonest label, whatever they say."""
    own, rest = pool.divided(2_500, random)
    test, (names, counts) = rest.take(np.arange(500)), np.unique(own.labels, return_counts=True)
    labels = np.where(random.random(500) < 0.9, names[counts.argmax()], test.labels).astype(object)
    split = np.repeat(np.array([TRAIN, TEST], np.int8), [len(own), 500])
    fitted = trained(own.then(Rows(test.texts + " " + random.permutation(foreign)[:500], labels)), split)
    evaluation = evaluate_fit(fitted)
    said = ["\n".join(lines) for lines in (quick_findings(fitted, evaluation), audit(fitted, evaluation).findings)]
    return all("worse than the baseline" in text and "the test rows differ" in text for text in said)


def halves_raise_alarm(pool: Rows, random: Generator, size: int) -> bool:
    both = pool.divided(2 * size, random)[0]
    fitted = trained(both, np.where(np.arange(len(both)) < len(both) // 2, TRAIN, TEST).astype(np.int8))
    return any(line.startswith("Shift") for line in quick_findings(fitted, evaluate_fit(fitted)))


def macro_f1_gain(pool: Rows, random: Generator) -> float:
    """Return what `--metric macro_f1` adds to that score, with a minority of 5%."""
    from sklearn.metrics import f1_score

    table = pool.with_minority(0.05, random)
    own, rest = table.divided(len(table) * 2 // 3, random)
    answers = (trained(own, metric=metric).model.predict(rest.texts.tolist()) for metric in ("accuracy", "macro_f1"))
    plain, fitted = (f1_score(rest.labels.astype(str), own.astype(str), average="macro") for own in answers)
    return float(fitted - plain)


class Outcome(NamedTuple):
    is_kept: bool
    share_answered: float


def promise_outcome(pool: Rows, random: Generator, size: int, kind: str, level: float, label: Any) -> Outcome | None:
    """Return how a promise fares on the other rows, or None if the product refuses to make it."""
    own, rest = pool.divided(size, random)
    try:
        settings: dict[str, Any] = {kind: level if label is None else {label: level}}
        model = trained(own, **settings).model
    except InputError:
        return None
    answers = model.predict(rest.texts.tolist())
    is_given = np.not_equal(answers, np.array(None)) if label is None else answers == label
    judged = rest.labels == label if kind == "recall" else is_given
    return Outcome(bool(np.sum((answers == rest.labels)[judged]) >= level * judged.sum()), float(is_given.mean()))
