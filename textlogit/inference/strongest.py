"""The words that speak most for each class."""

from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
from numpy import ndarray

from textlogit.arrays.strings import Strings
from textlogit.data.inputs import Inputs
from textlogit.data.outputs import Outputs
from textlogit.errors import InputError
from textlogit.features.block import count_features
from textlogit.features.counter import Patterns, count, words_of
from textlogit.inference.head import Head
from textlogit.inference.scorer import Scorer
from textlogit.settings.params import Preprocess
from textlogit.text.tokenizers import tokenize
from textlogit.text.tokens import Tokens
from textlogit.text.words import is_unspaced

_LONGEST_PHRASE = 40  # In characters. Another tokenizer may leave whole sentences, which have too many parts.


def strongest_words(scorer: Scorer, head: Head, common: Strings, n: int) -> dict[Any, list[tuple[str, float]]]:
    """List each common word under the classes that it favours, by its score alone times a factor for being common.

    Without the factor, words that stood in two or three rows of one class by chance crowd out the telling ones.
    """
    if not isinstance(n, int | np.integer) or n < 1:
        raise InputError(f"cannot list {n!r} words for each class; give a whole number from 1 up")
    strongest: list[list[tuple[str, float]]] = [[] for _ in head.classes]
    if words := common.to_list():
        places, labels, pulls = _favoured(_scores_alone(scorer, common), head.outputs)
        strengths = pulls * np.sqrt(np.log2(2 * len(words) / (places + 1)))  # The commonest word is first.
        pairs = zip((words[place] for place in places), labels.tolist(), strict=True)
        strength_of = dict(zip(pairs, strengths.tolist(), strict=True))
        for (word, label), strength in sorted(strength_of.items(), key=lambda item: -item[1]):
            if strength > 0 and len(strongest[label]) < n and not _is_variant(word, label, strength_of):
                strongest[label].append((word, strength))
    return dict(zip(head.classes.tolist(), strongest, strict=True))


def _favoured(scores: ndarray, outputs: Outputs) -> tuple[ndarray, ndarray, ndarray]:
    """Return pairs of a word and a class that it speaks for, and how strongly it does."""
    scores = outputs.towards_each(scores)
    if outputs.exclusive:
        return np.arange(len(scores)), scores.argmax(axis=1), scores.max(axis=1) - scores.mean(axis=1)
    # Labels that do not compete can share a word, as "bread" and "baking" share "dough".
    words, labels = np.nonzero(scores > scores.max(axis=1, keepdims=True) / 2)
    return words, labels, scores[words, labels]


def _is_variant(word: str, label: int, strength_of: dict[tuple[str, int], float]) -> bool:
    """Tell whether a phrase without spaces owes its strength to a word in it, as 太难吃 does to 难吃."""
    if not is_unspaced(word) or len(word) > _LONGEST_PHRASE:
        return False
    parts = {word[start:stop] for start, stop in combinations(range(len(word) + 1), 2)} - {word}
    return any(strength_of.get((part, label), 0) > strength_of[word, label] / 2 for part in parts)


def _scores_alone(scorer: Scorer, words: Strings) -> ndarray:
    """Return each word's scores in the block that all texts share, without the bias or pairs with the text's marks."""
    block, weights = scorer.featurizer.blocks[0], scorer.weights
    if not len(block.vocabulary) and (vectors := scorer.vectors(Inputs((words,)))) is not None:
        return vectors @ weights.of_vectors(vectors.shape[1])  # The model has no n-grams, but an encoder.
    tokens, lengths = _as_tokens(words, scorer.preprocess.tokenizer), block.ngrams.ngram_range
    counts = count_features(replace(block.ngrams, ngram_range=None), tokens, block.vocabulary)
    if lengths:  # Counted here, since the block would add the marks and the skipping pairs
        counts.by_pattern = count(words_of(tokens), Patterns.words(1, lengths[1]), block.vocabulary)
    matrix = block.weighting.apply(counts, block.arrays)
    # The matrix takes the row after its own columns for the bias.
    return weights.scores(matrix) - weights.rows(np.array([matrix.columns]))


def _as_tokens(words: Strings, tokenizer: str) -> Tokens:
    """Cut the words that were joined from characters into those again. Any other word is a token already."""
    listed = words.to_list()
    unspaced = [word for word in listed if is_unspaced(word)]
    parts = dict(zip(unspaced, tokenize(Strings.of(unspaced), Preprocess(tokenizer)).to_lists(), strict=True))
    return Tokens.of([parts.get(word, [word]) for word in listed])
