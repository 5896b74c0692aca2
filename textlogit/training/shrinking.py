"""Making a trained model small: rounding its weights and, for a largest size, giving up n-grams.

A weight's error reaches a score in proportion to its column's typical value. So the weights of rare n-grams are rounded
far more coarsely than those of common ones, and the file's compression turns that into few bits.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
from numpy import ndarray

from textlogit.arrays.strings import Strings
from textlogit.arrays.vocabulary import Vocabulary
from textlogit.arrays.weight_tables import MOST_DENSE_SCORES
from textlogit.errors import InputError
from textlogit.features.readings import Reading
from textlogit.inference.scorer import Scorer
from textlogit.inference.storage import packed_scorer
from textlogit.inference.weights import Weights

# Coarseness is the step of rounding, as a share of what a typical weight adds to a score.
USUAL_COARSENESS = 1 / 16
_STEPS_PER_NGRAM = 4.0  # An n-gram's key is worth its bytes if its weights amount to so many steps.
_HALVINGS, _MOST_DOUBLINGS = 9, 16  # Of the search for a coarseness
_BYTES_OF_SETTINGS = 14_000  # With the profile
_BYTES_OF_FILE_PER_WORD, _PACKED_BYTES_PER_WORD = 250, 5  # Packing about halves a word.
Vocabularies = Mapping[Reading, Vocabulary]


def bytes_for_scorer(size: int, classes: ndarray) -> int:
    """Return what a file of this size has left beside its settings, profile, head and words."""
    of_classes = len(json.dumps(classes.tolist(), default=str)) + 16 * len(classes)
    rest = size - _BYTES_OF_SETTINGS - of_classes - _PACKED_BYTES_PER_WORD * (size // _BYTES_OF_FILE_PER_WORD)
    if rest < size / 5:
        raise InputError(f"{len(classes):,} classes do not fit in model.max_size (--max-size); allow a larger file")
    return rest


def words_within(size: int, words: Strings) -> Strings:
    """Return the first of the common words: those that a file of this size keeps, to list the strongest from."""
    most = size // _BYTES_OF_FILE_PER_WORD
    fitting = int(np.searchsorted(words.offsets, 2 * _PACKED_BYTES_PER_WORD * most, "right")) - 1
    return words.span(0, min(most, fitting))


def bytes_for_profile_words(size: int) -> int:
    """Return what the profile's words may take as JSON, where a letter outside ASCII takes six bytes."""
    return 5_000 + size // 200


def rounded(scorer: Scorer, coarseness: float = USUAL_COARSENESS) -> Scorer:
    """Return the scorer with each weight at a whole number of its n-gram's steps, and with 8 significant bits."""
    weights, squares = scorer.weights, _mean_squares(scorer)
    unit = _typical_term(weights, squares) * coarseness
    # Steps are powers of two, so that their multiples have few bits. A square of 0 marks a row that keeps all its bits.
    steps = np.exp2(np.round(np.log2(np.float32(max(unit, 1e-15)) / np.sqrt(np.maximum(squares, 1e-20)))))
    steps = weights.spread(np.where(squares > 0, steps, np.float32(2.0**-40)))
    numbers = weights.numbers / steps
    np.rint(numbers, out=numbers)
    numbers *= steps
    numbers += 0  # -0 would cost a bit in the file.
    bits = numbers.view(np.uint32)
    bits += 0x8000
    bits &= 0xFFFF0000
    result = weights.with_numbers(numbers)
    if weights.lanes > MOST_DENSE_SCORES:
        result = Weights.sparse(*result.nonzero(), len(result), result.lanes)
    return replace(scorer, weights=result)


def within(size: int, train: Callable[[Vocabularies | None], Scorer]) -> Scorer:
    """Return a scorer, not yet rounded, whose arrays can be rounded into so many bytes at little loss.

    N-grams count in a row's length, so after some are given up, the others are trained again.
    """
    scorer = train(None)
    strengths = _strengths(scorer)

    def pruned(coarseness: float) -> Scorer:
        if coarseness == USUAL_COARSENESS:
            return scorer
        least = _STEPS_PER_NGRAM * (coarseness - USUAL_COARSENESS)  # From 0 on, so that the size falls smoothly
        return scorer.with_ngrams([np.flatnonzero(own >= least) for own in strengths])

    def size_at(coarseness: float) -> int:
        kept = pruned(coarseness)
        # The step stays what it is among all weights, though a typical one of those that are left is larger.
        left = _typical_term(kept.weights, _mean_squares(kept))
        return _size_of(rounded(kept, coarseness * unit / left if left else coarseness))

    unit = _typical_term(scorer.weights, _mean_squares(scorer))
    kept = pruned(_least_coarseness(size, size_at))
    return scorer if kept is scorer else train({block.reading: block.vocabulary for block in kept.featurizer.blocks})


def rounded_within(size: int, scorer: Scorer, size_of: Callable[[Scorer], int] | None = None) -> Scorer:
    """Return the scorer, rounded no more than it takes for `size_of`, by default its arrays' bytes, to fit the size."""
    measure = size_of or _size_of
    return rounded(scorer, _least_coarseness(size, lambda coarseness: measure(rounded(scorer, coarseness))))


def _least_coarseness(size: int, size_at: Callable[[float], int]) -> float:
    if size_at(USUAL_COARSENESS) <= size:
        return USUAL_COARSENESS
    too_few, enough = 0.0, float(_MOST_DOUBLINGS)
    for _ in range(_HALVINGS):
        middle = (too_few + enough) / 2
        too_few, enough = (too_few, middle) if size_at(USUAL_COARSENESS * 2**middle) <= size else (middle, enough)
    if enough == _MOST_DOUBLINGS:
        raise InputError("no model of this table fits in model.max_size (--max-size); allow a larger file")
    return USUAL_COARSENESS * 2**enough


def _size_of(scorer: Scorer) -> int:
    return sum(plane.nbytes for plane in packed_scorer(scorer)[1].values())


def _mean_squares(scorer: Scorer) -> ndarray:
    """Return for each row of weights the mean square of its column, or 0 if that is no n-gram's."""
    squares = np.zeros(len(scorer.weights), np.float32)
    for block, span in zip(scorer.featurizer.blocks, scorer.featurizer.spans, strict=True):
        if block.weighting.has_ngram_columns:
            squares[span.start : span.stop] = block.mean_squares()
    return squares


def _typical_term(weights: Weights, squares: ndarray) -> float:
    """Return the root of the mean square of value × weight, over the weights that are not 0."""
    total = float((squares * weights.row_squares()).sum(dtype=np.float64))
    return float(np.sqrt(total / max(int(np.count_nonzero(weights.numbers != 0)), 1)))


def _strengths(scorer: Scorer) -> list[ndarray]:
    """Return, for each block's n-grams, what they add to a row's scores, in typical terms."""
    squares, strengths = scorer.weights.row_squares(), []
    for block, span in zip(scorer.featurizer.blocks, scorer.featurizer.spans, strict=True):
        if block.weighting.has_ngram_columns:
            own = squares[span.start : span.stop]
        else:
            own = np.square(scorer.ngram_weights(block, span, np.arange(len(block.vocabulary)))).sum(axis=1)
        strengths.append(np.sqrt(own * block.mean_squares()))
    # Class counts have no weights of their own for n-grams, so there a typical n-gram is the measure.
    everything = np.concatenate(strengths)
    of_ngram = float(np.linalg.norm(everything)) / max(len(everything), 1) ** 0.5
    unit = _typical_term(scorer.weights, _mean_squares(scorer)) or of_ngram or 1.0
    return [own / unit for own in strengths]
