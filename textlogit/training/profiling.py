"""Making a model's profile of its training rows."""

import json

import numpy as np
from numpy import ndarray

from textlogit.arithmetic import evenly_spaced
from textlogit.data.targets import Targets
from textlogit.features.counter import word_counts
from textlogit.inference.head import Head, top_label
from textlogit.inference.profile import AnswerProfile, Mean, Profile, WordProfile, sampling_keys, word_use
from textlogit.text.dataset import Dataset, one_row_each
from textlogit.training.heads import HeldOut
from textlogit.training.shrinking import bytes_for_profile_words

_WORDS, _TEXT_KEYS = 500, 256
_MOST_ROWS, _MOST_TOKENS, _MOST_SCORES = 10_000, 2**18, 2**20


def profile_of(
    dataset: Dataset, rows: ndarray, training: Targets, answers: AnswerProfile | None, max_size: int | None
) -> Profile:
    keys = sampling_keys(dataset.tokens)[rows]
    lowest = np.unique(np.partition(keys, min(16 * _TEXT_KEYS, len(keys) - 1))[: 16 * _TEXT_KEYS + 1])
    has_all = len(keys) <= 16 * _TEXT_KEYS and len(lowest) <= _TEXT_KEYS
    labels = tuple(training.rows_per_class().tolist())
    words = _word_profile(dataset, rows, max_size)
    return Profile(words, answers, labels, tuple(lowest[:_TEXT_KEYS].tolist()), has_all)


def _word_profile(dataset: Dataset, rows: ndarray, max_size: int | None) -> WordProfile:
    tokens_per_row = max(len(dataset.tokens.ids) / len(dataset), 1)
    rows = evenly_spaced(rows, at_most=int(np.clip(_MOST_TOKENS / tokens_per_row, 100, _MOST_ROWS)))
    rows = rows[one_row_each(dataset.groups_of(rows))]
    is_listing = np.arange(len(rows)) % 3 == 0
    listing, counted = (dataset.tokens.take(rows[own]) for own in (is_listing, ~is_listing))
    rows_with = np.bincount(word_counts(listing).indices, minlength=len(listing.keys))
    common = np.argsort(-rows_with, kind="stable")[:_WORDS]
    words = tuple(listing.words.take(common[rows_with[common] > 1]).to_list())  # One row's word may be private.
    if max_size:
        ends = np.cumsum([len(json.dumps(word)) for word in words])
        words = words[: np.count_nonzero(ends <= bytes_for_profile_words(max_size))]
    use = word_use(counted, words)
    return WordProfile(words, tuple(use.rows_with.tolist()), int(use.others.max(initial=0)), Mean.of(use.other_words))


def answer_profile(head: Head, held_out: HeldOut) -> AnswerProfile:
    rows = evenly_spaced(one_row_each(held_out.units), at_most=max(_MOST_SCORES // len(head.classes), 1000))
    scores, truth = held_out.scores[rows], held_out.targets.take(rows)
    confidence, is_right = top_label(head.probabilities(scores), truth)
    answers, labels = (tuple(own.rows_per_class().tolist()) for own in (head.decide(scores), truth))
    return AnswerProfile(answers, labels, Mean.of(confidence), Mean.of(confidence - is_right))
