"""Made-up rows. The teacher's answers on them show the student what parts of texts, and unseen words, stand for."""

import re
from collections import Counter
from itertools import chain
from random import Random

import numpy as np
from numpy import ndarray

from textlogit import limits
from textlogit.arrays.strings import Strings
from textlogit.data.inputs import Inputs
from textlogit.settings.params import Preprocess
from textlogit.teaching.knowledge import Words
from textlogit.teaching.neighbours import nearest, unit
from textlogit.text.tokenizers import UNSPACED, tokenize

_CROP, _SPLICE, _SWAP = range(3)
_SIMILAR_WORDS, _SWAPPED_SHARE = 10, 0.5
_COMMON = 0.02  # A word that stands more often than in this share of rows holds the sentence together, and stays.
_NEEDLESS_SPACE = re.compile(f"(?<=[{UNSPACED}]) (?=[{UNSPACED}])")


def made_up_rows(sources: Inputs, count: int, words: Words, random: np.random.Generator) -> tuple[Inputs, ndarray]:
    """Return new rows, and for each the two sources that it comes from, which may be one and the same.

    In turn, a row is a stretch of a source, the start of one and the end of another, and a source with some words
    swapped for similar ones. It has the categories of its first source.
    """
    ways, origins = np.arange(count) % 3, random.integers(len(sources), size=(count, 2))
    origins[ways != _SPLICE, 1] = origins[ways != _SPLICE, 0]
    columns = [_words_of(column) for column in sources.texts]
    similar = _similar_words(Counter(chain.from_iterable(chain(*columns))), len(sources), words) if count else {}
    draw = Random(int(random.integers(2**62)))

    def text(way: int, first: list[str], second: list[str]) -> str:
        if way == _CROP:
            length = min(max(round(len(first) * draw.uniform(0.2, 0.7)), 1), len(first))
            start = draw.randint(0, len(first) - length)
            made = first[start : start + length]
        elif way == _SPLICE:
            share = draw.uniform(0.3, 0.7)
            made = first[: round(len(first) * share)] + second[round(len(second) * share) :]
        else:
            made = [draw.choice(similar[w]) if w in similar and draw.random() < _SWAPPED_SHARE else w for w in first]
        return _NEEDLESS_SPACE.sub("", " ".join(made))

    plans = list(zip(ways.tolist(), origins.tolist(), strict=True))
    texts = tuple(Strings.of([text(way, rows[a], rows[b]) for way, (a, b) in plans]) for rows in columns)
    return Inputs(texts, tuple(column.take(origins[:, 0]) for column in sources.categories)), origins


def _words_of(column: Strings) -> list[list[str]]:
    starts = [text[: limits.MAX_TEACHER_CHARACTERS] for text in column.to_list()]
    return tokenize(Strings.of(starts), Preprocess()).to_lists()


def _similar_words(uses: Counter[str], rows: int, known: Words) -> dict[str, list[str]]:
    """Return, for each word that may be swapped, its nearest among the encoder's own."""
    words, most_uses = known.words.to_list(), max(_COMMON * rows, 3)
    rare = [at for at, word in enumerate(words) if word.isalpha() and 0 < uses[word] <= most_uses]
    if not rare or not known.listed:
        return {}
    vectors = unit(known.vectors - known.vectors.mean(axis=0))
    neighbours = nearest(vectors[rare], vectors[: known.listed], _SIMILAR_WORDS).tolist()
    return {words[at]: [words[other] for other in others] for at, others in zip(rare, neighbours, strict=True)}
