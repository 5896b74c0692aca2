"""Numbers whose first digits give a label away, as when each class was exported from its own range of tickets.

Each such number is too rare to be a shortcut itself, but the model reads its start through character n-grams.
"""

import re

import numpy as np
from numpy import ndarray

from textlogit.arrays.csr import Csr
from textlogit.arrays.ragged import offsets_of
from textlogit.arrays.strings import Strings
from textlogit.audit.giveaway import COVERAGE, LEAST_ROWS, describe, gives_away, marking_values, rows_labelled
from textlogit.audit.results import Shortcut
from textlogit.text.dataset import Dataset

LEAST_DIGITS = 4
NUMBER = f"[0-9]{{{LEAST_DIGITS},}}"  # A regular expression, which users are given too
_LONGEST_START = 12  # Digits
_MOST_STARTS = 10  # That together may mark one label


def find_number_shortcuts(dataset: Dataset) -> tuple[Shortcut, ...]:
    """Return a shortcut for each label that the shortest possible starts mark. Its token is like `1#####, 2#####`."""
    tokens, targets = dataset.tokens, dataset.targets
    words, starts, lengths = _digit_runs(tokens.words)
    if len(words) < LEAST_ROWS:
        return ()
    in_rows = Csr(tokens.offsets, tokens.ids, np.ones(len(tokens.ids), np.float32))
    in_words = offsets_of(np.bincount(words, minlength=len(tokens.keys)))
    numbers = in_rows.times(_ones(in_words, np.arange(len(words))), len(words))  # rows × numbers
    with_number = targets.take(np.flatnonzero(np.diff(numbers.indptr))).rows_per_class()
    if not (with_number >= np.maximum(COVERAGE * targets.rows_per_class(), LEAST_ROWS)).any():
        return ()
    found: dict[int, Shortcut] = {}
    values = lengths  # Numbers share a value while they have the same length and the same digits so far.
    for digits in range(1, min(lengths.max(), _LONGEST_START + 1)):
        digit = tokens.words.data[starts + np.minimum(digits, lengths) - 1]
        _, firsts, values, sizes = np.unique(
            values * 256 + digit, return_index=True, return_inverse=True, return_counts=True
        )
        is_varied = sizes[values] >= LEAST_ROWS  # A start that few numbers share is those words, and no range.
        if not is_varied.any():
            break
        held = numbers.times(_ones(offsets_of(is_varied), values[is_varied]), len(sizes))
        for label, marking in marking_values(dataset, held, len(sizes)).items():
            marking = np.sort(marking[:_MOST_STARTS])
            holds = held.row_sums(np.isin(held.indices, marking)) > 0
            if label not in found and gives_away(holds, rows_labelled(targets, label)):
                names = (_masked(tokens.words.data, starts[at], lengths[at], digits) for at in firsts[marking])
                found[label] = describe(dataset, ", ".join(names), label, holds)
    return tuple(sorted(found.values(), key=lambda shortcut: -shortcut.rows))


def without_numbers(texts: Strings) -> Strings:
    return Strings.of(re.sub(NUMBER, "", text) for text in texts.to_list())


def _digit_runs(words: Strings) -> tuple[ndarray, ndarray, ndarray]:
    """Return for each long run of digits its word, where it starts among the words' bytes, and its length."""
    places = np.flatnonzero((words.data >= ord("0")) & (words.data <= ord("9")))
    word_of = np.searchsorted(words.offsets, places, "right") - 1
    firsts = np.flatnonzero((np.diff(places, prepend=-2) > 1) | (np.diff(word_of, prepend=-1) > 0))
    lengths = np.diff(firsts, append=len(places))
    firsts, lengths = firsts[lengths >= LEAST_DIGITS], lengths[lengths >= LEAST_DIGITS]
    return word_of[firsts], places[firsts], lengths


def _ones(offsets: ndarray, columns: ndarray) -> Csr:
    return Csr(offsets, columns.astype(np.int32), np.ones(len(columns), np.float32))


def _masked(data: ndarray, start: int, length: int, digits: int) -> str:
    return data[start : start + digits].tobytes().decode().ljust(length, "#")
