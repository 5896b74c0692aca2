"""The fixed wording around a shortcut. Without "iphone", the "sent from my" before it still gives the label away."""

import re
from collections import Counter
from itertools import dropwhile

from numpy import ndarray

from textlogit.arithmetic import evenly_spaced
from textlogit.arrays.strings import Strings
from textlogit.text.tokens import Tokens

SENTENCE_MARKS = ".,!?。，！？、"
_ROWS = 50  # To compare
_LONGEST = 200  # Tokens to look before and after the phrase's start
_AGREEMENT = 0.9  # The share of those rows that must have the same token at the same distance


def fixed_context(texts: Strings, tokens: Tokens, rows: ndarray, phrase: list[str]) -> str | None:
    """Return the longest run of tokens around the phrase that nearly all these rows share, if it adds any."""
    rows = evenly_spaced(rows, at_most=_ROWS)
    places = [(words, _first_place(words, phrase)) for words in tokens.take(rows).to_lists()]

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
    if run == phrase:
        return None
    pattern = re.compile(r"\s*".join(map(re.escape, run)), re.IGNORECASE)
    return next((match[0] for match in map(pattern.search, texts.take(rows).to_list()) if match), " ".join(run))


def _first_place(words: list[str], phrase: list[str]) -> int:
    return next(at for at, word in enumerate(words) if word == phrase[0] and words[at : at + len(phrase)] == phrase)
