"""What a model remembers of its training rows, so that it can tell when new rows differ."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.arrays.strings import Strings
from textlogit.arrays.vocabulary import Vocabulary
from textlogit.features.counter import word_counts
from textlogit.settings.params import Finite, NonNegative, Whole
from textlogit.text.tokens import Tokens


@dataclass(frozen=True)
class Mean:
    """Of one number for each of some independent rows."""

    value: Finite
    variance: NonNegative
    rows: Whole

    @staticmethod
    def of(values: ndarray) -> "Mean":
        return Mean(float(np.mean(values)), float(np.var(values)), len(values)) if len(values) else Mean(0.0, 0.0, 0)


@dataclass(frozen=True)
class WordProfile:
    """The words are the commonest of some training rows, and are counted in others, as new rows would be."""

    words: tuple[str, ...]
    rows_with: tuple[Whole, ...]
    most_rows_with_another: Whole  # Of the commonest word that is not listed
    other_words: Mean  # A row's share of words that are not listed. Its `rows` are those of `rows_with`.


@dataclass(frozen=True)
class AnswerProfile:
    """How the model answered rows that it had not seen."""

    answers: tuple[Whole, ...]  # For each class, the rows that got it
    labels: tuple[Whole, ...]  # And those that have it
    confidence: Mean  # In the likeliest label
    overconfidence: Mean  # That confidence, less 1 where the label is right


@dataclass(frozen=True)
class Profile:
    words: WordProfile
    answers: AnswerProfile | None  # None if no rows were held out
    labels: tuple[Whole, ...]  # For each class, its training rows
    # Training texts are known by their keys, but only those whose keys are the lowest: a random sample.
    text_keys: tuple[Whole, ...]
    has_all_text_keys: bool


class WordUse(NamedTuple):
    rows_with: ndarray  # For each listed word
    other_words: ndarray  # For each row that has any word, the share of its words that are not listed
    others: ndarray  # For each word of the tokens, the rows with it, or 0 if it is listed


def word_use(tokens: Tokens, listed: tuple[str, ...]) -> WordUse:
    place_of = Vocabulary(Tokens.scan(Strings.of(listed)).keys).find(tokens.keys)
    counts, is_other = word_counts(tokens), place_of < 0
    rows_with = np.bincount(counts.indices, minlength=len(place_of))
    lengths, unlisted = np.diff(tokens.offsets), counts.row_sums(counts.data * is_other.take(counts.indices))
    of_listed = np.zeros(len(listed), np.int64)
    of_listed[place_of[~is_other]] = rows_with[~is_other]
    return WordUse(of_listed, unlisted[lengths > 0] / lengths[lengths > 0], rows_with * is_other)


def sampling_keys(tokens: Tokens) -> ndarray:
    """Return each row's key as `Profile.text_keys` has it. 48 bits are plenty, and JSON holds them exactly."""
    return (tokens.text_keys() >> np.uint64(16)).astype(np.int64)
