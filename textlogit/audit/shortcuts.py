"""Whole words and symbols that nearly give a label away. A sample proposes them, and all rows decide."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np
from numpy import ndarray

from textlogit.arrays.ragged import lengths_of
from textlogit.arrays.strings import Strings
from textlogit.audit.context import SENTENCE_MARKS, fixed_context
from textlogit.audit.results import Shortcut
from textlogit.audit.sample import LEAST_ROWS, Candidate, Sample
from textlogit.audit.topics import Surroundings
from textlogit.data.examples import TEST
from textlogit.settings.params import Params
from textlogit.text.dataset import Dataset
from textlogit.text.tokenizers import TOKENIZERS, tokenize, without_phrases
from textlogit.text.tokens import Tokens

COVERAGE, PRECISION = 0.4, 0.98
_RATE_RATIO = 20  # Where one class is nearly all rows, precision comes free.
_CHANCE = 1e-5
_LEAST_COVERAGE = 0.01  # For a further shortcut, which covers the rows that a class's first ones leave
_BROAD_CLASSES = 6  # With more, a class is expected to have words of its own.
_MARKED_CLASSES = 2  # Among many classes, words that mark more than this are how that table names its topics.
_ROUNDS, _MOST_PER_CLASS, _MOST = 4, 10, 100

Named = tuple[str, Candidate]


def find_shortcuts(dataset: Dataset, params: Params) -> tuple[Shortcut, ...]:
    """Return the shortcuts, the commonest first. After `:(`, another round finds `:-(` in the rows that lack it."""
    settings = replace(params.preprocess, stop_words=False, drop_punctuation=False, stem=False)
    tokens = dataset.tokens if settings == params.preprocess else tokenize(dataset.texts, settings)
    y, covered = dataset.targets.y, np.zeros(len(dataset.targets.y), bool)
    found: dict[str, Shortcut] = {}
    open_labels = set(range(len(dataset.targets.classes)))
    for _ in range(_ROUNDS):
        sample = Sample(dataset.texts, tokens, y, len(dataset.targets.classes), covered, params.seed)
        named = _whole_words(sample, open_labels)
        if named and len(dataset.targets.classes) > _BROAD_CLASSES:
            named = _without_topics(sample, named, dataset.targets.classes)
        uncovered, open_labels = ~covered, set()
        for token, candidate in named[: _MOST - len(found)]:
            phrase = TOKENIZERS[settings.tokenizer](Strings.of([token]))
            holds, own = _rows_with(tokens, phrase), y == candidate.label
            if _gives_away(holds, own, uncovered):
                rows = np.flatnonzero(holds & own)
                context = fixed_context(dataset.texts, tokens, rows, phrase.to_lists()[0])
                found[token] = replace(_describe(dataset, token, candidate.label, holds), context=context)
                covered |= holds & own
                open_labels.add(candidate.label)
        if not open_labels:
            break
    return tuple(sorted(found.values(), key=lambda shortcut: -shortcut.rows))


def _whole_words(sample: Sample, labels: set[int]) -> list[Named]:
    """Name each marking phrase once, whole: `:(` and not `(`, but `zzqx` and not `zzqx.`."""
    by_label: dict[int, list[Named]] = defaultdict(list)
    for candidate in sample.candidates():
        if candidate.label in labels and (token := sample.as_written(candidate)):
            by_label[candidate.label].append((token, candidate))
    chosen: list[Named] = []
    taken = np.zeros(len(sample.row_of), bool)
    for named in by_label.values():
        most = len(chosen) + _MOST_PER_CLASS
        named = sorted(named, key=lambda item: -len(item[1].starts))[: 50 * _MOST_PER_CLASS]
        for token, candidate in named:
            if len(chosen) == most or _is_fragment((token, candidate), named):
                continue
            places = candidate.starts[:, None] + np.arange(candidate.length)
            if taken[places].any(axis=1).mean() < 0.5:
                taken[places] = True
                chosen.append((token, candidate))
    return chosen


def _is_fragment(fragment: Named, named: list[Named]) -> bool:
    """Tell whether a phrase mostly stands inside a longer one. A symbol, such as a bracket, also has uses of its own,
    so a smaller share of its places is enough.
    """
    token, candidate = fragment
    is_word = any(map(str.isalnum, token))
    least = (0.9 if is_word else 0.6) * len(candidate.starts)
    return any(
        longer.length > candidate.length
        and len(longer.starts) >= least
        and token.lower() in whole.lower()
        and not (is_word and whole.strip(SENTENCE_MARKS).rstrip(":：") != whole)
        for whole, longer in named
    )


def _without_topics(sample: Sample, named: list[Named], classes: ndarray) -> list[Named]:
    surroundings = Surroundings(sample)
    added = {
        token: candidate.label
        for token, candidate in named
        if token.lower() not in str(classes[candidate.label]).lower() and surroundings.looks_added(candidate)
    }
    if len({label for token, label in added.items() if token[0].isalnum()}) > _MARKED_CLASSES:
        added = {token: label for token, label in added.items() if not token[0].isalnum()}
    return [(token, candidate) for token, candidate in named if token in added or surroundings.is_stamped(candidate)]


def _rows_with(tokens: Tokens, phrase: Tokens) -> ndarray:
    """Return a mask of the rows that removing the phrase would change."""
    holds = np.zeros(len(tokens), bool)
    words = np.flatnonzero(np.isin(tokens.keys, phrase.keys))
    if len(words):  # Words are numbered in order of first use, so the last is likely the rarest.
        holds[np.searchsorted(tokens.offsets, np.flatnonzero(tokens.ids == words[-1]), "right") - 1] = True
    if len(phrase.ids) > 1:
        some = tokens.take(np.flatnonzero(holds))
        holds[holds] = lengths_of(without_phrases(some, phrase).offsets) < lengths_of(some.offsets)
    return holds


def _gives_away(holds: ndarray, own: ndarray, uncovered: ndarray) -> bool:
    right, wrong, hits, size, others = (
        int(rows.sum()) for rows in (holds & own, holds & ~own, holds & own & uncovered, own & uncovered, ~own)
    )
    # The chance of this very split of the token's rows, were they drawn at random, is the hypergeometric one.
    chance = _log_choose(size, hits) + _log_choose(others, wrong) - _log_choose(size + others, hits + wrong)
    return (
        hits >= max(COVERAGE * size, _LEAST_COVERAGE * (len(own) - others), LEAST_ROWS)
        and right >= PRECISION * (right + wrong)
        and hits * others >= _RATE_RATIO * wrong * size
        and chance < math.log(_CHANCE)
    )


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def _describe(dataset: Dataset, token: str, label: int, holds: ndarray) -> Shortcut:
    y, test = dataset.targets.y, dataset.split == TEST
    own, rows = y == label, int(holds.sum())
    otherwise = np.bincount(y[~test & ~holds], minlength=1).argmax()
    rule = float((np.where(holds, label, otherwise) == y)[test].mean()) if test.any() else None
    return Shortcut(
        token, str(dataset.targets.classes[label]), rows, float(holds[own].mean()), float(own[holds].mean()), rule
    )
