"""The fixed wording around a shortcut. Without "iphone", the "sent from my" before it still gives the label away."""

from collections import Counter
from itertools import dropwhile

from numpy import ndarray

from textlogit.arithmetic import evenly_spaced
from textlogit.audit.cells import Cells

SENTENCE_MARKS = ".,!?。，！？、"
_TEXTS = 50  # To compare
_LONGEST = 200  # Tokens to look before and after the phrase's start
_AGREEMENT = 0.9  # The share of those texts that must have the same token at the same distance


def fixed_context(cells: Cells, holders: ndarray, phrase: list[str]) -> str | None:
    """Return the longest run of tokens around the phrase that nearly all its holders share, if it adds any."""
    holders = evenly_spaced(holders, at_most=_TEXTS)
    places = [(words, _first_place(words, phrase)) for words in cells.tokens.take(holders).to_lists()]

    def shared(offsets: range) -> list[str]:
        run = []
        for offset in offsets:
            seen = Counter(words[at + offset] for words, at in places if 0 <= at + offset < len(words))
            if not seen or seen.most_common(1)[0][1] < _AGREEMENT * len(places):
                break
            run.append(seen.most_common(1)[0][0])
        return run

    # A full stop before the wording belongs to the text that the wording was added to. If it were removed too, the
    # missing full stop would give these rows away.
    before = dropwhile(lambda word: word in SENTENCE_MARKS, shared(range(-1, -_LONGEST, -1))[::-1])
    run = [*before, *phrase, *shared(range(len(phrase), _LONGEST))]
    return None if run == phrase else cells.spelling(run, holders)


def _first_place(words: list[str], phrase: list[str]) -> int:
    return next(at for at, word in enumerate(words) if word == phrase[0] and words[at : at + len(phrase)] == phrase)
