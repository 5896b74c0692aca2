"""Turning the winning run into a model: train it again on all that it may see, and fit its head on held-out rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.arithmetic import evenly_spaced
from textlogit.arrays.strings import Strings
from textlogit.data.examples import TEST, TRAIN, VALIDATION
from textlogit.errors import DivergedError, InputError
from textlogit.features.statistics import Supervision
from textlogit.inference.head import Threshold
from textlogit.inference.model import Model
from textlogit.inference.scorer import Scorer
from textlogit.parallel.threads import thread_map, together
from textlogit.settings.params import Params
from textlogit.settings.promises import promises_of
from textlogit.text.dataset import Dataset
from textlogit.text.tokens import Tokens
from textlogit.text.words import common_words
from textlogit.training.defaults import MANY_ROWS, SLIGHT_VALIDATION
from textlogit.training.folds import Fold, fold_numbers, wants_folds
from textlogit.training.heads import FittedHead, HeldOut, fit_head
from textlogit.training.maker import ScorerMaker
from textlogit.training.profiling import answer_profile, profile_of
from textlogit.training.promising import thresholds_for
from textlogit.training.runs import Result
from textlogit.training.shrinking import words_within
from textlogit.training.student import Student
from textlogit.training.teaching import Teaching, compare

_ROWS_FOR_WORDS = 100_000


class Tested(NamedTuple):
    """Rows that give the test score, and a model that has not seen them."""

    rows: ndarray
    model: Model


class Final(NamedTuple):
    model: Model  # To save
    tested: list[Tested]  # The test rows or, with cross-validation, each fold
    teaching: Teaching | None = None  # Where a student was tried


class _Trial(NamedTuple):
    """One way to train, done on the final rows and on any folds."""

    maker: ScorerMaker
    scorer: Scorer
    folds: list[Fold]
    held_out: HeldOut | None
    student: Student  # That gave `scorer`


def finalize(
    dataset: Dataset, winner: Result, params: Params, ready: Scorer | None = None, cross_validate: bool = False
) -> Final:
    """`ready` is the winner trained on `final_rows`, if the caller already has it.

    With `cross_validate`, every row is a test row once, and the model learns from all.
    """
    rows = np.arange(len(dataset)) if cross_validate else final_rows(dataset, params)
    maker = ScorerMaker(dataset, winner, params)
    numbers = fold_numbers(dataset, rows, params.seed) if cross_validate or wants_folds(dataset, rows, params) else None
    trial, teaching = _try(maker, rows, numbers, None if maker.max_size else ready), None
    # Without a refit, the model stays the grid's run. With an encoder, it would need that one's vectors of the pool.
    if dataset.pool is not None and (params.model.teacher or (params.model.refit and not winner.run.encoder_weight)):
        try:
            taught = _try(replace(maker, teaches=True), rows, numbers)
        except DivergedError:  # The rate was chosen on the labelled rows alone, and the plain model is sound.
            teaching = Teaching(params.model.teacher, is_used=False, diverged=True)
        else:
            teaching = _judge(taught, trial)
            trial = taught if teaching.is_used else trial
    maker, scorer, folds, held_out, _ = trial
    training = Supervision(dataset.taught_targets(rows), dataset.weights_of(rows))
    fitted = fit_head(held_out, training, params)
    promised = _promised(fitted, held_out, params)
    answers = held_out and answer_profile(replace(fitted.head, promised=promised), fitted.mixed(held_out))

    def model_of(scorer: Scorer, fitted: FittedHead, rows: ndarray | None) -> Model:
        """Without `rows`, it is only for scoring, and keeps nothing of its training rows."""
        head, separator = replace(fitted.head, promised=promised), dataset.examples.origin.label_separator
        if rows is None:
            return Model(maker.finish(scorer, fitted.mixing), head, Strings.of([]), separator)

        def described() -> Model:
            profile = profile_of(dataset, rows, training.targets, answers, maker.max_size)
            return Model(scorer, head, _common_words(maker, rows), separator, profile)

        if maker.max_size:  # The rest of the file decides how much room the weights have.
            finished = maker.finish(scorer, fitted.mixing, model := described())
        else:
            finished, model = together(lambda: maker.finish(scorer, fitted.mixing), described)
        return replace(model, scorer=finished)

    model = model_of(scorer, fitted, rows)
    if cross_validate and held_out:
        # A fold's head is fitted on the other folds, so that no row's label has a part in its own answer.
        ends = np.cumsum([len(fold.rows) for fold in folds])
        rests = (
            np.delete(np.arange(ends[-1]), slice(end - len(f.rows), end)) for f, end in zip(folds, ends, strict=True)
        )
        heads = (fit_head(held_out.take(own), training, params) for own in rests)
        tested = [Tested(f.rows, model_of(f.scorer, h, None)) for f, h in zip(folds, heads, strict=True)]
        return Final(model, tested, teaching)
    tested = [Tested(test, model)] if len(test := dataset.rows(TEST)) and not cross_validate else []
    if params.model.all_rows and len(learnable := _learnable_rows(dataset)) > len(rows):
        model = model_of(maker.train(learnable), fitted, learnable)
    return Final(model, tested, teaching)


def _try(maker: ScorerMaker, rows: ndarray, numbers: ndarray | None, ready: Scorer | None = None) -> _Trial:
    """`numbers` are the rows' folds, if there are any."""

    def final() -> tuple[Student, Scorer]:
        return (student := maker.student(rows)), ready or maker.trained(student)

    if numbers is None:
        student, scorer = final()
        held_out = _of_validation(maker, scorer if len(rows) == len(maker.dataset.rows(TRAIN)) else None)
        return _Trial(maker, scorer, [], held_out, student)

    def fold(number: int) -> Fold:
        return Fold(rows[numbers == number], maker.train(rows[numbers != number]))

    jobs: list[Callable[[], Any]] = [*(partial(fold, number) for number in np.unique(numbers)), final]
    *folds, (student, scorer) = thread_map(lambda job: job(), jobs)
    return _Trial(maker, scorer, folds, _of_folds(maker, folds), student)


def _judge(taught: _Trial, plain: _Trial) -> Teaching:
    student, settings = taught.student, taught.maker.params.model
    has_teacher = student.teacher_share > 0  # With no share, the student has only its own answers.
    record = Teaching(settings.teacher, has_teacher, student.unlabelled, student.made_up, student.teacher_share)
    if not (student.unlabelled or has_teacher) or taught.held_out is None or plain.held_out is None:
        return record
    judges = np.arange(len(taught.held_out.targets))
    if taught.folds:  # The test rows have no say.
        judges = judges[taught.maker.dataset.split[np.concatenate([fold.rows for fold in taught.folds])] != TEST]
    is_used, *scores = compare(taught.held_out.take(judges), plain.held_out.take(judges), settings.metric, has_teacher)
    return replace(record, is_used=is_used, score_with=scores[0], score_without=scores[1], scored_rows=len(judges))


def _of_folds(maker: ScorerMaker, folds: list[Fold]) -> HeldOut:
    rows = np.concatenate([fold.rows for fold in folds])
    scores = np.vstack(list(thread_map(lambda fold: maker.held_out_scores(fold.scorer, fold.rows), folds)))
    return HeldOut(scores, maker.dataset.taught_targets(rows), maker.dataset.groups_of(rows))


def _of_validation(maker: ScorerMaker, unrefitted: Scorer | None) -> HeldOut | None:
    """`unrefitted` is the final scorer if it has seen only the train rows. Then its own scores fit the head."""
    dataset = maker.dataset
    if not len(rows := dataset.rows(VALIDATION)):
        return None
    if (scores := maker.winner.validation_outputs) is None or unrefitted or maker.max_size or maker.teaches:
        scores = maker.held_out_scores(unrefitted or maker.train(dataset.rows(TRAIN)), rows)
    return HeldOut(scores, dataset.taught_targets(rows), dataset.groups_of(rows))


def _promised(fitted: FittedHead, held_out: HeldOut | None, params: Params) -> tuple[Threshold, ...]:
    if not (promises := promises_of(params.model)):
        return ()
    if held_out is None:
        raise InputError(f"no rows can be held out to support {promises[0]}; add rows, or use smaller groups")
    return thresholds_for(promises, fitted.head, fitted.mixed(held_out))


def _learnable_rows(dataset: Dataset) -> ndarray:
    """Return all rows but those whose only label stands in test rows alone, for which the head has no place."""
    targets = dataset.targets
    return np.flatnonzero(targets.y < dataset.examples.taught_classes) if targets.exclusive else np.arange(len(dataset))


def final_rows(dataset: Dataset, params: Params) -> ndarray:
    """Return the rows that the final model learns from. A slight share of a large table is not worth a second fit."""
    given = dataset.examples.given_split
    is_drawn = given is None or not (given == VALIDATION).any()
    is_slight = is_drawn and len(dataset) >= MANY_ROWS and params.split.validation <= SLIGHT_VALIDATION
    return dataset.rows(TRAIN, VALIDATION) if params.model.refit and not is_slight else dataset.rows(TRAIN)


def _common_words(maker: ScorerMaker, rows: ndarray) -> Strings:
    """Return the commonest words of these rows. A word that stands only once, such as an address, is left out."""
    tokens = maker.dataset.tokens.take(evenly_spaced(rows, at_most=_ROWS_FOR_WORDS))
    if maker.teaches and (pool := maker.dataset.pool):
        tokens = Tokens.join([tokens, pool.tokenized.joined.take(np.arange(pool.unlabelled))])
    words = common_words(tokens)
    return words_within(maker.max_size, words) if maker.max_size else words
