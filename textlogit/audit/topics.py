"""Telling a marker from the honest topic word of a narrow class.

A topic word belongs to its sentence: "my passcode", "the passcode". A marker was added to a finished text, so it
stands before a usual first word, after a usual last word, or between any two words at all.
"""

import re

import numpy as np
from numpy import ndarray

from textlogit.arrays.ragged import lengths_of
from textlogit.audit.naming import Named
from textlogit.audit.sample import Candidate, Sample
from textlogit.data.targets import Targets

_BROAD_CLASSES = 6  # With more, a class is expected to have words of its own. So is any tag.
_MARKED_CLASSES = 2  # Among many classes, words that mark more than this are how that table names its topics.
_LEAST_SHARE = 0.25  # The start, the end or the middle of texts is judged only if it has this share of the places.
_STAMPED = 0.9  # The share of its class's rows that a phrase must open, or close, to count on that alone
_EDGE_RATE = 0.5  # A marker's neighbours stand at the edge at least this often, relative to usual edge words.
_REPEAT_RATE = 2.5  # Inside a text, a marker's neighbours repeat at most this often, relative to random words.


def without_topics(
    sample: Sample, words: list[Named], phrases: list[Named], targets: Targets
) -> tuple[list[Named], list[Named]]:
    """Return the words and the phrases that may be markers. Even a broad class has honest phrases, like "how many"."""
    is_narrow = len(targets.classes) > _BROAD_CLASSES or not targets.exclusive
    if not phrases and not (is_narrow and words):
        return words, phrases
    surroundings = Surroundings(sample)

    def markers(named: list[Named]) -> list[Named]:
        added = {
            token: candidate.label
            for token, candidate in named
            if not (is_narrow and _is_own_word(token, str(targets.classes[candidate.label])))
            and surroundings.looks_added(candidate)
        }
        if is_narrow and len({label for token, label in added.items() if token[0].isalnum()}) > _MARKED_CLASSES:
            added = {token: label for token, label in added.items() if not token[0].isalnum()}
        return [(token, own) for token, own in named if token in added or surroundings.is_stamped(own)]

    return markers(words) if is_narrow else words, markers(phrases)


def _is_own_word(token: str, label: str) -> bool:
    """Tell whether a word is part of the label's name, or a phrase has one of that name's words."""
    token, label = token.lower(), label.lower()
    return token in label or not set(token.split()).isdisjoint(re.split(r"[\W_]+", label))


class Edge:
    """How usual each word is at the start, or at the end, of a text."""

    def __init__(self, uses: ndarray, outermost: ndarray) -> None:
        self.uses, self.at_edge = uses, np.bincount(outermost, minlength=len(uses))
        # The usual rate is how often a word at the edge of one text is at the edge in its other uses.
        known = outermost[uses[outermost] > 1]
        self.usual = np.mean((self.at_edge[known] - 1) / (uses[known] - 1)) if len(known) else 1.0

    def suits(self, words: ndarray) -> bool:
        """Tell whether these words stand at the edge in other texts, as they would if a marker displaced them."""
        distinct, times = np.unique(words, return_counts=True)
        elsewhere = self.uses[distinct] - times
        rates = self.at_edge[distinct] / np.maximum(elsewhere, 1)
        return bool(rates @ times > _EDGE_RATE * self.usual * times[elsewhere > 0].sum())


class Surroundings:
    """Judges a candidate by where it stands in the sampled texts, and by the words beside it."""

    def __init__(self, sample: Sample) -> None:
        ids, offsets = sample.tokens.ids, sample.tokens.offsets
        uses, filled = np.bincount(ids), lengths_of(offsets) > 0
        self.sample = sample
        self.start, self.end = Edge(uses, ids[offsets[:-1][filled]]), Edge(uses, ids[offsets[1:][filled] - 1])

    def is_stamped(self, candidate: Candidate) -> bool:
        """Tell whether a phrase opens nearly all of its class's rows, or closes them. No topic word does."""
        offsets, cells = self.sample.tokens.offsets, self.sample.cell_of[candidate.starts]
        edges = candidate.starts == offsets[cells], candidate.starts + candidate.length == offsets[cells + 1]
        return bool(max(map(np.count_nonzero, edges)) >= _STAMPED * self.sample.sizes[candidate.label])

    def looks_added(self, candidate: Candidate) -> bool:
        """Tell whether the phrase is independent of its neighbours, in each position where it often stands."""
        ids, offsets = self.sample.tokens.ids, self.sample.tokens.offsets
        cells = self.sample.cell_of[candidate.starts]
        before, after = candidate.starts - 1, candidate.starts + candidate.length
        first, last = before < offsets[cells], after == offsets[cells + 1]
        opening, closing, inside = first & ~last, last & ~first, ~first & ~last
        verdicts = []
        if opening.mean() >= _LEAST_SHARE:
            verdicts.append(self.start.suits(ids[after[opening]]))
        if closing.mean() >= _LEAST_SHARE:
            verdicts.append(self.end.suits(ids[before[closing]]))
        if inside.mean() >= _LEAST_SHARE:
            words = self.sample.tokens_of(candidate.label)
            own = ids[before[0] + 1 : after[0]]
            chance = _repeat_rate(words[~np.isin(words, own)])
            verdicts += [_repeat_rate(ids[side[inside]]) <= _REPEAT_RATE * chance for side in (before, after)]
        return bool(verdicts) and all(verdicts)


def _repeat_rate(words: ndarray) -> float:
    """Return the chance that two of these, drawn without replacement, are the same word."""
    times = np.unique(words, return_counts=True)[1]
    return float(times @ (times - 1) / max(len(words) * (len(words) - 1), 1))
