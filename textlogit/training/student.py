"""A student: an ordinary model that learns from the labelled rows and from a lesson on the pool."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit import limits
from textlogit.data.examples import TRAIN, Examples
from textlogit.data.inputs import Inputs
from textlogit.data.targets import Targets
from textlogit.features.weightings import WEIGHTINGS
from textlogit.features.word_vectors import WordVectors
from textlogit.inference.scorer import Scorer
from textlogit.settings.params import Kind, Params
from textlogit.text.dataset import Dataset
from textlogit.text.pool import Knowledge, Pool
from textlogit.text.tokens import Tokens
from textlogit.training.grid import TableShape, for_rows
from textlogit.training.lessons import lesson_for
from textlogit.training.runs import Run
from textlogit.training.scorers import SecondRun, train_scorer
from textlogit.training.shrinking import Vocabularies

_OWN_ANSWER_WEIGHT, _MADE_UP_WEIGHT = 0.4, 0.33  # Beside 1 for a labelled row, or a teacher's answer on a real one
_WORD_WEIGHT = 0.45
_FULL_SHARE = 0.35  # A teacher with less of a say knows this table badly, so its words and made-up rows count for less.
_EPOCHS = 4
_LABELLED_SHARE = 0.45  # Of a run on the labelled rows alone, in the weights


class Student(NamedTuple):
    train: Callable[[Vocabularies | None], Scorer]
    unlabelled: int = 0  # Rows that it learns from
    made_up: int = 0
    teacher_share: float = 0.0


def student_of(dataset: Dataset, rows: ndarray, kind: Kind, run: Run, params: Params) -> Student:
    """Prepare training on these labelled rows. No other labelled row, nor a row that is tied to one, has any part."""
    pool = dataset.pool
    assert pool

    def plain(own: ndarray, vocabularies: Vocabularies | None = None) -> Scorer:
        return train_scorer(dataset, own, kind, run, params, vocabularies)

    places = _untied_places(dataset, pool, rows)
    if (lesson := lesson_for(dataset, rows, places, plain, params.seed)) is None:
        return Student(lambda vocabularies: plain(rows, vocabularies))
    trust, is_real = min(lesson.teacher_share / _FULL_SHARE, 1), places < pool.unlabelled
    of_real = _OWN_ANSWER_WEIGHT + trust * (1 - _OWN_ANSWER_WEIGHT)
    weights = lesson.sureness * np.where(is_real, of_real, trust * _MADE_UP_WEIGHT)
    used = np.flatnonzero(weights > 0)
    taught = _joined(dataset, rows, pool, places[used], lesson.targets.take(used), weights[used])
    words = _word_vectors(pool.knowledge, kind, dataset, trust * _WORD_WEIGHT) if pool.knowledge and trust else None
    own_kind, own_params = kind, params
    if len(used) > len(rows):
        # That keeps the model about as small and fast as a plain one. Made-up rows repeat their sources' n-grams.
        own_kind = replace(kind, min_df=max(kind.min_df, 3 if trust else 2))
        if params.train.epochs == "auto" or run.optimizer == "adagrad":
            own_params = replace(params, train=replace(params.train, epochs=_EPOCHS, samples=None))
    own_run = replace(run, epochs=0) if own_params is not params else run
    # A class with one row would lose its only words to the raised `min_df`.
    second, keeps_words = None, kind.min_df == 1 < own_kind.min_df and _has_word_columns(kind)
    if trust and len(rows) > is_real.sum() and dataset.targets.exclusive:  # Most of what is taught is made up.
        second = SecondRun(len(rows), for_rows(run, params.train, TableShape(len(rows))), _LABELLED_SHARE)

    def train(vocabularies: Vocabularies | None) -> Scorer:
        every = np.arange(len(taught))
        return train_scorer(taught, every, own_kind, own_run, own_params, vocabularies, words, second, keeps_words)

    return Student(train, int(is_real.sum()), len(used) - int(is_real.sum()), lesson.teacher_share)


def _untied_places(dataset: Dataset, pool: Pool, rows: ndarray) -> ndarray:
    """Return the pool's rows that have no tie to a labelled row besides `rows`, or to one of its text or group."""
    units, is_other = dataset.groups_of(np.arange(len(dataset))), np.ones(len(dataset), bool)
    is_other[rows] = False
    is_barred = np.append(np.isin(units, units[is_other]), False)  # The last stands for NO_ROW.
    return np.flatnonzero(~is_barred[pool.ties].any(axis=1))


def _joined(
    dataset: Dataset, rows: ndarray, pool: Pool, places: ndarray, answers: Targets, weights: ndarray
) -> Dataset:
    given = dataset.weights_of(rows)
    examples = Examples(
        inputs=Inputs.join([dataset.examples.inputs.take(rows), pool.inputs.take(places)]),
        targets=Targets.join([dataset.taught_targets(rows), answers]),
        weights=np.concatenate([np.ones(len(rows)) if given is None else given, weights]),
        origin=replace(dataset.examples.origin, test_only_classes=0),
    )
    tokenized = dataset.tokenized.take(rows).followed_by(pool.tokenized.take(places))
    return Dataset(examples, tokenized, np.full(len(examples), TRAIN, np.int8))


def _has_word_columns(kind: Kind) -> bool:
    return bool(kind.ngram_range and kind.ngram_range[0] == 1 and WEIGHTINGS[kind.weighting].has_ngram_columns)


def _word_vectors(knowledge: Knowledge, kind: Kind, dataset: Dataset, weight: float) -> WordVectors | None:
    """Return None for a kind that has no column for a word. With many classes, fewer words bring all their weights."""
    if not _has_word_columns(kind):
        return None
    most = limits.MAX_TEACHER_WORD_WEIGHTS // dataset.examples.taught_classes
    words = knowledge.words.span(0, min(most, len(knowledge.words)))
    return WordVectors(Tokens.scan(words), knowledge.of_words[:most], min(knowledge.listed_words, most), weight)
