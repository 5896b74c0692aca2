"""Choosing among a sample's overlapping candidates, and naming them as users write them."""

from collections import defaultdict

import numpy as np

from textlogit.arithmetic import evenly_spaced
from textlogit.audit.context import SENTENCE_MARKS
from textlogit.audit.sample import TEXTS_FOR_SPELLING, Candidate, Sample

_MOST_PER_CLASS = 10
_NEARLY_ALL = 0.9  # A phrase is a fragment if a longer one stands in this share of its places.

Named = tuple[str, Candidate]


def name_candidates(sample: Sample, labels: set[int]) -> tuple[list[Named], list[Named]]:
    """Return these labels' marking words, which are written without spaces, and their marking phrases of several."""
    words, phrases = [], []
    for candidate in sample.candidates():
        if candidate.label in labels:
            if token := sample.as_one_word(candidate):
                words.append((token, candidate))
            else:
                phrases.append(candidate)
    return _whole_words(sample, words), _whole_phrases(sample, phrases)


def _whole_words(sample: Sample, words: list[Named]) -> list[Named]:
    """Name each marking word once, whole: `:(` and not `(`, but `zzqx` and not `zzqx.`."""
    by_label: dict[int, list[Named]] = defaultdict(list)
    for token, candidate in words:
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
    """Tell whether a word mostly stands inside a longer one. A symbol, such as a bracket, also has uses of its own,
    so a smaller share of its places is enough.
    """
    token, candidate = fragment
    is_word = any(map(str.isalnum, token))
    least = (_NEARLY_ALL if is_word else 0.6) * len(candidate.starts)
    return any(
        longer.length > candidate.length
        and len(longer.starts) >= least
        and token.lower() in whole.lower()
        and not (is_word and whole.strip(SENTENCE_MARKS).rstrip(":：") != whole)
        for whole, longer in named
    )


def _whole_phrases(sample: Sample, phrases: list[Candidate]) -> list[Named]:
    """Name the phrases that are no fragment of a longer one, the commonest first.

    None begins with a sentence mark, which belongs to the text that the phrase was added to.
    """
    by_words = {tuple(sample.words_of(candidate)): candidate for candidate in phrases}
    by_words = {words: candidate for words, candidate in by_words.items() if words[0] not in SENTENCE_MARKS}
    fragments = {
        part
        for words, longer in by_words.items()
        for part in (words[1:], words[:-1])
        if part in by_words and len(longer.starts) >= _NEARLY_ALL * len(by_words[part].starts)
    }
    named = []
    for words, candidate in sorted(by_words.items(), key=lambda item: -len(item[1].starts)):
        if words not in fragments:
            cells = sample.cell_of[evenly_spaced(candidate.starts, at_most=TEXTS_FOR_SPELLING)]
            named.append((sample.cells.spelling(list(words), cells), candidate))
    return named
