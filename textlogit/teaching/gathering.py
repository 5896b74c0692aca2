"""Choosing the rows of a dataset's pool. Their size is bounded, and with it the time that a teacher takes."""

from dataclasses import replace
from time import monotonic

import numpy as np
from numpy import ndarray

from textlogit import limits
from textlogit.arrays.ragged import lengths_of
from textlogit.data.examples import MANY_UNLABELLED, TEST, TRAIN, VALIDATION, Unlabelled
from textlogit.data.inputs import Inputs
from textlogit.messages import Tell, counted, ignore
from textlogit.settings.params import Params
from textlogit.teaching.knowledge import Teacher
from textlogit.teaching.made_up import made_up_rows
from textlogit.text.dataset import Dataset
from textlogit.text.pool import NO_ROW, Pool
from textlogit.text.tokenized import tokenize_inputs

_MADE_UP_PER_SOURCE = 10


def with_pool(dataset: Dataset, params: Params, tell: Tell = ignore) -> Dataset:
    """Return the dataset with all that its models may learn from besides the labelled rows, if there is anything."""
    if params.model.teacher:
        return replace(dataset, pool=_pool_with_teacher(dataset, params, params.model.teacher, tell))
    available = len(dataset.examples.unlabelled or ())
    # A model's own answers teach it little, so they gain only where the unlabelled rows are many beside the others.
    least = max(MANY_UNLABELLED, len(dataset.rows(TRAIN, VALIDATION)) / 2)
    if available < least:
        return replace(dataset, pool=None)
    pool = _unlabelled_pool(dataset, params)
    return replace(dataset, pool=pool if len(pool) >= least else None)


def _unlabelled_pool(dataset: Dataset, params: Params) -> Pool:
    nothing = np.empty(0, np.int64)
    rows = dataset.examples.unlabelled or Unlabelled(dataset.examples.inputs.take(nothing), nothing)
    order = np.random.default_rng([params.seed, 6]).permutation(len(rows))
    if (most := params.model.max_unlabelled) == "auto":
        most_bytes = limits.MAX_POOL_BYTES if params.model.teacher else limits.MAX_POOL_BYTES_WITHOUT_TEACHER
        most = _fitting(_sizes(rows.inputs, params)[order], limits.MAX_POOL_ROWS, most_bytes)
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
    rows = np.sort(rows[: _fitting(_sizes(labelled, params)[rows], most_rows, limits.MAX_TEACHER_BYTES)])
    tell(
        f"The teacher reads {counted(len(rows), 'labelled row')}, {real.unlabelled:,} of "
        f"{counted(len(dataset.examples.unlabelled or ()), 'unlabelled row')}, made-up rows and single words."
    )
    sources = Inputs.join([labelled.take(rows), real.inputs])
    words = teacher.words_for(sources)

    sizes, source_ties = _sizes(sources, params), np.concatenate([rows, real.ties[:, 0]])
    room = limits.MAX_POOL_ROWS - len(real), (limits.MAX_POOL_BYTES - sizes[len(rows) :].sum()) / sizes.mean()
    count = int(max(min(*room, _MADE_UP_PER_SOURCE * len(sources)), 0))
    made_up, origins = made_up_rows(sources, count, words, random)
    ties = np.vstack([real.ties, source_ties[origins]])
    pool = _pool_of(Inputs.join([real.inputs, made_up]), len(real), ties, dataset, params)

    if dataset.is_small:  # It may be cross-validated, and then its test rows teach the other folds.
        test = dataset.rows(TEST)
        rows = np.union1d(rows, test[: round(len(test) * len(rows) / len(dataset.rows(TRAIN, VALIDATION)))])
    knowledge = teacher.knowledge(dataset, rows, pool, words)
    tell(f"Encoded {len(rows) + len(pool):,} texts and {len(words.words):,} words in {monotonic() - start:.0f} s.")
    return replace(pool, knowledge=knowledge)


def _sizes(inputs: Inputs, params: Params) -> ndarray:
    """Return the bytes of each row that are read."""
    sizes = np.sum([lengths_of(column.offsets) for column in inputs.texts], axis=0)
    return np.minimum(sizes, limits.MAX_TEACHER_CHARACTERS) if params.model.teacher else sizes


def _fitting(sizes: ndarray, most_rows: int, most_bytes: int) -> int:
    """Return how many of the first rows keep to both bounds."""
    return int(np.searchsorted(np.cumsum(sizes[:most_rows]), most_bytes, "right"))
