"""A text as the user wrote it, cut into its words so that each can be shaded by its share."""

import re
from collections.abc import Iterator
from itertools import groupby

import numpy as np
from numpy import ndarray

from textlogit.arrays.strings import Strings
from textlogit.normalizing import normalized
from textlogit.settings.params import Preprocess
from textlogit.text.tokenizers import tokenize

_PASSAGE, _PASSAGES = 120, 4  # A longer text is cut down to so many passages of about so many characters.

Piece = tuple[str, float]  # A stretch of text, and its share


def located(text: str, words: list[Piece], settings: Preprocess) -> Iterator[Piece]:
    """Cut the text into its words, with their shares, and what lies between them.

    Tokens do not remember their place, and are folded, stemmed or dropped. So each run between spaces is tokenized
    again on its own, and its tokens are looked for only there.
    """
    runs = list(re.finditer(r"\S+", text))
    done = next_word = 0
    for run, tokens in zip(runs, tokenize(Strings.of(run[0] for run in runs), settings).to_lists(), strict=True):
        forms = [_folded(character) for character in run[0]]
        origin = [at for at, form in enumerate(forms, run.start()) for _ in form]
        folded, cursor = "".join(forms), 0
        for token in tokens:
            if next_word == len(words) or token != words[next_word][0]:
                continue  # In its context, it was removed.
            share, form = words[next_word][1], _folded(token)
            next_word += 1
            # Stemming changes a word's end, and the word then reaches as far as its letters do.
            start = folded.find(form[: max(len(form) - 2, 1)] if settings.stem else form, cursor)
            if start < 0 or not form:
                continue
            cursor = min(start + len(form), len(folded))
            while settings.stem and form.isascii() and form.isalpha() and folded[cursor : cursor + 1].isalpha():
                cursor += 1
            first, last = max(origin[start], done), origin[cursor - 1] + 1
            yield from ((text[done:first], 0.0), (text[first:last], share))
            done = last
    yield text[done:], 0.0


def shortened(pieces: list[Piece]) -> list[Piece]:
    """Keep, in their order, the passages whose words weigh most. An ellipsis stands for the others."""
    pieces = [(text if len(text) <= _PASSAGE else text[:_PASSAGE] + "…", share) for text, share in pieces if text]
    starts = np.cumsum([0, *(len(text) for text, _ in pieces)])
    if starts[-1] <= _PASSAGE * (_PASSAGES + 1):
        return pieces
    passage: ndarray = starts[:-1] // _PASSAGE
    weights = np.bincount(passage, [share**2 for _, share in pieces])
    kept = np.isin(passage, np.argsort(-weights, kind="stable")[:_PASSAGES])
    result: list[Piece] = []
    for is_kept, places in groupby(range(len(pieces)), kept.__getitem__):
        result += [pieces[at] for at in places] if is_kept else [(" […] ", 0.0)]
    return result


def _folded(text: str) -> str:
    return normalized(text, "NFKD").casefold()
