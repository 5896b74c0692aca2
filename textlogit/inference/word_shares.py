"""Dividing one row's score among its tokens and categories.

A column adds its value × its weight to the score: its term. A term is divided equally among the occurrences of its
n-gram in the text, and each occurrence's share equally among the tokens that it is made of.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.arrays.csr import Csr
from textlogit.arrays.ragged import lengths_of
from textlogit.arrays.vocabulary import Vocabulary
from textlogit.features.block import Block, count_features, patterns_of
from textlogit.features.counter import Patterns, characters_of, count
from textlogit.inference.scorer import Scorer
from textlogit.kernels.counting import Pattern
from textlogit.text.tokenized import Tokenized
from textlogit.text.tokens import Tokens


class _Shape(NamedTuple):
    """One form of word n-gram, such as three adjacent words. Offsets count from the n-gram's first token."""

    members: list[int]  # The offsets of its tokens
    window: list[int]  # The offsets of the tokens to give the counter
    pattern: Patterns  # Finds this n-gram in that window, and nothing else


class _Occurrences(NamedTuple):
    """The n-grams of one shape that stand in the text and that the model knows."""

    columns: ndarray
    places: ndarray  # occurrences × members. The start mark's place is -1, and the end mark's is the number of tokens.


def column_shares(
    scorer: Scorer, row: Tokenized, direction: ndarray
) -> tuple[list[list[tuple[str, float]]], list[float]]:
    """Return each text column's tokens with their shares of one row's scores @ direction, and each category's share.

    What a word adds only beside a category's value is the word's share.
    """
    of_words, of_categories = np.zeros(len(row.cells.ids)), np.zeros(len(row.categories))
    for block, span in zip(scorer.featurizer.blocks, scorer.featurizer.spans, strict=True):
        role, column = block.reading
        shares = _token_shares(block, partial(scorer.ngram_weights, block, span), block.reading.tokens(row), direction)
        if role == "category":
            of_categories[column] = shares.sum()
        else:
            first = row.cells.offsets[column] if role == "column" else 0
            of_words[first : first + len(shares)] += shares
    texts = zip(row.cells.to_lists(), np.split(of_words, row.cells.offsets[1:-1]), strict=True)
    return [list(zip(words, own.tolist(), strict=True)) for words, own in texts], of_categories.tolist()


def _token_shares(
    block: Block, weights_of: Callable[[ndarray], ndarray], tokens: Tokens, direction: ndarray
) -> ndarray:
    """Return each token's share of what one block adds. `weights_of` gives the weights of that block's n-grams."""
    shares = np.zeros(len(tokens.ids))
    if not len(shares):
        return shares
    weighting, vocabulary = block.weighting, block.vocabulary
    word_patterns, character_patterns = patterns_of(block.ngrams)
    matrix = weighting.by_ngram(count_features(block.ngrams, tokens, vocabulary), block.arrays)
    words, spellings = matrix.words, matrix.spellings

    def terms_of(entries: Csr) -> ndarray:
        return entries.data * (weights_of(entries.indices) @ direction)

    if word_patterns:
        found = [_find(shape, pattern, tokens, vocabulary) for pattern in word_patterns for shape in _shapes(pattern)]
        _add_word_ngram_shares(shares, found, matrix.direct.indices, terms_of(matrix.direct))
    if character_patterns:
        repeats = np.bincount(tokens.ids)  # Of each distinct word
        if weighting.characters_by_word:  # Each word has a row of `spellings`, and `words` says how much that counts.
            per_word = spellings.row_sums(terms_of(spellings))
            per_word[words.indices] *= words.data / repeats[words.indices]
        else:  # `spellings` is one row for the whole text, so count again to see which words hold each n-gram.
            spelled = count(characters_of(tokens.words), character_patterns, vocabulary)
            times = spelled.data * np.repeat(repeats, lengths_of(spelled.indptr))
            share_of = _share_per_occurrence(spellings.indices, terms_of(spellings), spelled.indices, times)
            per_word = spelled.row_sums(spelled.data * share_of(spelled.indices))
        shares += per_word[tokens.ids]
    return shares


def _shapes(pattern: Pattern) -> Iterator[_Shape]:
    for length in range(pattern.shortest, pattern.longest + 1):
        adjacent = list(range(length))
        yield _Shape(adjacent, adjacent, Patterns(Pattern(family=pattern.family, shortest=length, longest=length)))
    for distance in range(2, pattern.farthest + 1):
        # A skipping pair's key depends neither on its distance nor on what it skips. So the window is the pair with
        # any one token between, for which the first is repeated.
        yield _Shape([0, distance], [0, 0, distance], Patterns(Pattern(family=pattern.family, farthest=2)))


def _find(shape: _Shape, pattern: Pattern, tokens: Tokens, vocabulary: Vocabulary) -> _Occurrences:
    """Slide the shape's window along the text.

    The counter tells which n-grams a row has, but not where. So each window goes to it as a row of its own.
    """
    marks = 1 if pattern.edge else 0  # On each side of the text
    keys = np.append(tokens.keys, np.uint64(pattern.edge))  # The mark is one more word.
    marked_text = np.pad(tokens.ids, marks, constant_values=len(tokens.keys))
    starts = np.arange(len(marked_text) - shape.window[-1])[:, None]
    windows = keys, marked_text[starts + shape.window].ravel(), np.arange(len(starts) + 1) * len(shape.window)
    counted = count(windows, shape.pattern, vocabulary)
    is_known = lengths_of(counted.indptr) > 0
    places = starts[is_known] + shape.members - marks
    # In a short text, the two marks are a skipping pair with no word in it. The first and last words take its share.
    marks_only = ((places < 0) | (places >= len(tokens.ids))).all(axis=1)
    places[marks_only] = places[marks_only].clip(0, len(tokens.ids) - 1)
    return _Occurrences(counted.indices, places)


def _add_word_ngram_shares(shares: ndarray, found: list[_Occurrences], columns: ndarray, terms: ndarray) -> None:
    share_of = _share_per_occurrence(columns, terms, np.concatenate([occurrences.columns for occurrences in found]))
    for occurrences in found:
        places = occurrences.places
        is_word = (places >= 0) & (places < len(shares))  # The marks take no share.
        per_word = share_of(occurrences.columns) / is_word.sum(axis=1)
        np.add.at(shares, places[is_word], np.broadcast_to(per_word[:, None], places.shape)[is_word])


def _share_per_occurrence(
    columns: ndarray, terms: ndarray, occurring: ndarray, times: ndarray | None = None
) -> Callable[[ndarray], ndarray]:
    """Return a look-up from columns to their terms, each divided by how often its column occurs.

    Each column in `occurring` counts once, or else as often as `times` says.
    """
    order = np.argsort(columns)
    columns = columns[order]
    each = terms[order] / np.bincount(np.searchsorted(columns, occurring), times, len(columns))
    return lambda wanted: each[np.searchsorted(columns, wanted)]
