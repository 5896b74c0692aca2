"""The words that speak most for each class."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy import ndarray

from textlogit.arrays.strings import Strings
from textlogit.data.inputs import Inputs
from textlogit.data.outputs import Outputs
from textlogit.errors import InputError
from textlogit.inference.head import Head
from textlogit.inference.scorer import Scorer
from textlogit.text.tokens import Tokens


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
        for at in np.argsort(-strengths, kind="stable"):
            if strengths[at] > 0 and len(chosen := strongest[labels[at]]) < n:
                chosen.append((words[places[at]], float(strengths[at])))
    return dict(zip(head.classes.tolist(), strongest, strict=True))


def _favoured(scores: ndarray, outputs: Outputs) -> tuple[ndarray, ndarray, ndarray]:
    """Return pairs of a word and a class that it speaks for, and how strongly it does."""
    scores = outputs.towards_each(scores)
    if outputs.exclusive:
        return np.arange(len(scores)), scores.argmax(axis=1), scores.max(axis=1) - scores.mean(axis=1)
    # Labels that do not compete can share a word, as "bread" and "baking" share "dough".
    words, labels = np.nonzero(scores > scores.max(axis=1, keepdims=True) / 2)
    return words, labels, scores[words, labels]


def _scores_alone(scorer: Scorer, words: Strings) -> ndarray:
    """Return each word's scores in the block that all texts share, without the bias or pairs with the text's marks."""
    block, weights = scorer.featurizer.blocks[0], scorer.weights
    if not len(block.vocabulary) and (vectors := scorer.vectors(Inputs((words,)))) is not None:
        return vectors @ weights.of_columns[-vectors.shape[1] :]  # The model has no n-grams, but an encoder.
    single_words = replace(block.ngrams, ngram_range=block.ngrams.ngram_range and (1, 1), skip=0)
    matrix = replace(block, ngrams=single_words).transform(Tokens.scan(words))
    # The matrix takes the row after its own columns for the bias.
    return weights.scores(matrix) - weights.values[matrix.columns]
