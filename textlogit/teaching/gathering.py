"""Choosing the rows of a dataset's pool. Their size is bounded, and with it the time that a teacher takes."""

from dataclasses import replace
from time import monotonic

import numpy as np
from numpy import ndarray

from textlogit import limits
from textlogit.arrays.ragged import lengths_of
from textlogit.arrays.strings import Strings
from textlogit.data.examples import MANY_UNLABELLED, TEST, TRAIN, VALIDATION, Unlabelled
from textlogit.data.inputs import Inputs
from textlogit.messages import Tell, counted, ignore
from textlogit.settings.params import Params, Preprocess
from textlogit.teaching.knowledge import Teacher
from textlogit.teaching.made_up import made_up_rows
from textlogit.text.dataset import Dataset
from textlogit.text.pool import NO_ROW, Pool
from textlogit.text.removal import without_tokens
from textlogit.text.tokenized import tokenize_inputs

_MADE_UP_PER_SOURCE = 10


def with_pool(dataset: Dataset, params: Params, tell: Tell = ignore) -> Dataset:
    """Return the dataset with all that its models may learn from besides the labelled rows, if there is anything."""
    if params.model.teacher:
        return replace(dataset, pool=_pool_with_teacher(dataset, params, params.model.teacher, tell))
    available = len(dataset.examples.unlabelled or ())
    # A model's own answers teach it little, so they gain only where the unlabelled rows are many beside the others.
    least = max(MANY_UNLABELLED, len(dataset.rows(TRAIN, VALIDATION)) / 2)
    if available < least or params.model.max_unlabelled == 0:
        return replace(dataset, pool=None)
    pool = _unlabelled_pool(dataset, params)
    return replace(dataset, pool=pool if len(pool) >= least else None)


def _unlabelled_pool(dataset: Dataset, params: Params) -> Pool:
    nothing = np.empty(0, np.int64)
    rows = dataset.examples.unlabelled or Unlabelled(dataset.examples.inputs.take(nothing), nothing)
    order = np.random.default_rng([params.seed, 6]).permutation(len(rows))
    if (most := params.model.max_unlabelled) == "auto":
        most = _fitting(_sizes(rows.inputs)[order], limits.MAX_POOL_ROWS, limits.MAX_POOL_BYTES_WITHOUT_TEACHER)
        if params.model.teacher:  # It reads only the start of a long text, but the student reads all.
            most = _fitting(_sizes_for_teacher(rows.inputs)[order], most, limits.MAX_POOL_BYTES)
    rows, ties = rows.take(np.sort(order[:most])), np.full((min(most, len(rows)), 2), NO_ROW)
    if rows.groups is not None and dataset.groups is not None and len(rows):
        row_of_group = np.full(max(rows.groups.max(), dataset.groups.max()) + 1, NO_ROW)
        row_of_group[dataset.groups] = np.arange(len(dataset))
        ties[:, 0] = row_of_group[rows.groups]
    return _pool_of(rows.inputs, len(rows), ties, dataset, params)


def _pool_of(inputs: Inputs, unlabelled: int, ties: ndarray, dataset: Dataset, params: Params) -> Pool:
    return Pool(inputs, tokenize_inputs(inputs, params.preprocess), unlabelled, ties).apart_from(dataset.tokens)


def _pool_with_teacher(dataset: Dataset, params: Params, name: str, tell: Tell) -> Pool:
    start, teacher, real = monotonic(), Teacher.named(name, params.preprocess), _unlabelled_pool(dataset, params)
    random, labelled = np.random.default_rng([params.seed, 7]), dataset.examples.inputs
    rows = random.permutation(dataset.rows(TRAIN, VALIDATION))
    most_rows = min(limits.MAX_TEACHER_ROWS, limits.MAX_TEACHER_SCORES // dataset.examples.taught_classes)
    rows = np.sort(rows[: _fitting(_sizes_for_teacher(labelled)[rows], most_rows, limits.MAX_TEACHER_BYTES)])
    read = rows
    if dataset.is_small:  # It may be cross-validated, and then its test rows teach the other folds.
        test = dataset.rows(TEST)
        read = np.union1d(rows, test[: round(len(test) * len(rows) / len(dataset.rows(TRAIN, VALIDATION)))])
    tell(_reading_line(dataset, len(read), real.unlabelled))
    sources = _without_removed(Inputs.join([labelled.take(rows), real.inputs]), params.preprocess)
    words = teacher.words_for(sources)

    sizes, source_ties = _sizes_for_teacher(sources), np.concatenate([rows, real.ties[:, 0]])
    room_by_bytes = (limits.MAX_POOL_BYTES - sizes[len(rows) :].sum()) / max(sizes.mean(), 1)
    count = int(max(min(limits.MAX_POOL_ROWS - len(real), room_by_bytes, _MADE_UP_PER_SOURCE * len(sources)), 0))
    made_up, origins = made_up_rows(sources, count, words, random)
    ties = np.vstack([real.ties, source_ties[origins]])
    pool = _pool_of(Inputs.join([real.inputs, made_up]), len(real), ties, dataset, params)

    knowledge = teacher.knowledge(dataset, read, pool, words)
    tell(f"Encoded {len(read) + len(pool):,} texts and {len(words.words):,} words in {monotonic() - start:.0f} s.")
    return replace(pool, knowledge=knowledge)


def _reading_line(dataset: Dataset, labelled: int, unlabelled: int) -> str:
    def some(count: int, total: int, noun: str) -> str:
        return counted(total, noun) if count == total else f"{count:,} of {counted(total, noun)}"

    if dataset.is_small or not len(dataset.rows(TEST)):
        parts = [some(labelled, len(dataset), "labelled row")]
    else:
        parts = [some(labelled, len(dataset.rows(TRAIN, VALIDATION)), "train and validation row")]
    if dataset.examples.unlabelled:
        parts.append(some(unlabelled, len(dataset.examples.unlabelled), "unlabelled row"))
    return f"The teacher reads {', '.join(parts)}, made-up rows and single words."


def _without_removed(inputs: Inputs, settings: Preprocess) -> Inputs:
    """Made-up rows would cut a removed phrase into pieces, which nothing removes."""
    if not settings.remove_tokens:
        return inputs
    columns = (without_tokens(own.to_list(), settings.remove_tokens, settings.tokenizer) for own in inputs.texts)
    return replace(inputs, texts=tuple(map(Strings.of, columns)))


def _sizes(inputs: Inputs) -> ndarray:
    """Return the bytes of each row's texts."""
    return np.sum([lengths_of(column.offsets) for column in inputs.texts], axis=0)


def _sizes_for_teacher(inputs: Inputs) -> ndarray:
    return np.minimum(_sizes(inputs), limits.MAX_TEACHER_CHARACTERS)


def _fitting(sizes: ndarray, most_rows: int, most_bytes: int) -> int:
    """Return how many of the first rows keep to both bounds."""
    return int(np.searchsorted(np.cumsum(sizes[:most_rows]), most_bytes, "right"))
