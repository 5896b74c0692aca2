"""Choosing the rows to label next: a sample of distinct texts, its most doubtful rows, and a varied batch of those."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit import limits
from textlogit.arithmetic import evenly_spaced
from textlogit.arrays.ragged import lengths_of, spans
from textlogit.data.examples import TEST, Examples
from textlogit.data.inputs import Inputs
from textlogit.inference.model import Model
from textlogit.parallel.threads import thread_map
from textlogit.settings.params import Params
from textlogit.suggest.batch import after_labelling, pick_batch
from textlogit.suggest.likeness import likeness
from textlogit.text.dataset import prepare
from textlogit.text.tokenized import tokenize_inputs
from textlogit.text.tokens import Tokens
from textlogit.training.fitting import fit

_MOST_SCORED_ROWS, _MOST_SCORED_BYTES = 100_000, 2**25
_CANDIDATES, _MOST_KNOWN = 2_000, 2_000  # The rows that are compared with each other
_BATCH, _MOST_VARIED = 500, 5_000  # Each batch has its own candidates. Still later rows go by their doubt alone.
_PIECE_BYTES, _PIECE_SCORES = 4 * limits.SHARD_TOKENS, 2**22


@dataclass(frozen=True)
class Guide:
    """A model, and what it learnt from."""

    model: Model
    class_rows: ndarray


class _Opinion(NamedTuple):
    """What a model makes of some rows."""

    margins: ndarray  # How near each is to another decision
    classes: ndarray  # The likeliest


def train_guide(examples: Examples, params: Params) -> Guide:
    """Train on all labelled rows but the user's own test rows, which must not choose what is learnt next."""
    params = replace(params, split=replace(params.split, test=0.0))
    dataset = prepare(replace(examples, unlabelled=None), params)
    taught = dataset.taught_targets(np.flatnonzero(dataset.split != TEST))
    return Guide(fit(dataset, params).model, taught.rows_per_class())


def choose_rows(
    pool: Inputs, known: Inputs, guide: Guide | None, count: int, params: Params, barred: Inputs | None = None
) -> ndarray:
    """Return up to `count` places in `pool`, the best first. Without a guide, they are a varied start.

    `known` are the rows whose labels are learnt from, or soon will be. No chosen text equals one of those, one of
    `barred`, or another chosen one.
    """
    taken = np.concatenate([_text_keys(own, params) for own in (known, barred) if own is not None])
    places = _sample(pool, _text_keys(pool, params), taken, count, params.seed)
    if not len(places):
        return places
    if guide is None:
        doubts, classes, class_rows = np.ones(len(places)), np.zeros(len(places), np.int64), np.zeros(1)
    else:
        margins, classes = _opinion(guide.model, pool.take(places))
        order = np.argsort(margins, kind="stable")
        # Ranks, since a margin's unit changes with the classes and the number of labels.
        doubts = 1 - np.arange(len(order)) / len(order)
        places, classes, class_rows = places[order], classes[order], guide.class_rows

    compared = _tokens(known, evenly_spaced(np.arange(len(known)), at_most=_MOST_KNOWN), params)
    picks, left, count = np.empty(0, np.int64), np.arange(len(places)), min(count, len(places))
    while len(picks) < min(count, _MOST_VARIED):
        candidates, recent = left[:_CANDIDATES], picks[-_MOST_KNOWN:]
        tokens = Tokens.join([compared, _tokens(pool, places[np.concatenate([recent, candidates])], params)])
        covariance = after_labelling(likeness(tokens), len(compared) + len(recent))
        rows = class_rows + np.bincount(classes[picks], minlength=len(class_rows))
        batch = pick_batch(covariance, doubts[candidates], classes[candidates], rows, min(count - len(picks), _BATCH))
        picks, left = np.concatenate([picks, candidates[batch]]), np.delete(left, batch)
    return places[np.concatenate([picks, left])[:count]]


def _tokens(inputs: Inputs, rows: ndarray, params: Params) -> Tokens:
    return tokenize_inputs(inputs.take(rows), params.preprocess).joined


def _byte_offsets(inputs: Inputs) -> ndarray:
    return np.sum([column.offsets for column in inputs.texts], axis=0)


def _text_keys(inputs: Inputs, params: Params) -> ndarray:
    """Texts are equal if their tokens are, as in the split. Only a piece's tokens are in memory at a time."""

    def keys(span: tuple[int, int]) -> ndarray:
        return tokenize_inputs(inputs.span(*span), params.preprocess).joined.text_keys()

    return np.concatenate(list(thread_map(keys, spans(_byte_offsets(inputs), _PIECE_BYTES))))


def _sample(pool: Inputs, keys: ndarray, taken: ndarray, count: int, seed: int) -> ndarray:
    """Return the first row of each text that is not taken, in a random order, and no more than are quick to score."""
    distinct, firsts = np.unique(keys, return_index=True)
    places = np.random.default_rng([seed, len(taken)]).permutation(firsts[~np.isin(distinct, taken)])
    fitting = int(np.searchsorted(np.cumsum(lengths_of(_byte_offsets(pool))[places]), _MOST_SCORED_BYTES))
    return places[: max(min(fitting, _MOST_SCORED_ROWS), 2 * count)]


def _opinion(model: Model, inputs: Inputs) -> _Opinion:
    def of_piece(start: int) -> _Opinion:
        scores = model.scorer.scores(inputs.span(start, min(start + rows, len(inputs))))
        return _Opinion(_margins(model, scores), model.head.outputs.likeliest(scores))

    by_text = _PIECE_BYTES * len(inputs) // int(_byte_offsets(inputs)[-1])
    rows = max(min(by_text, _PIECE_SCORES // len(model.classes_)), 1)
    return _Opinion(*map(np.concatenate, zip(*thread_map(of_piece, range(0, len(inputs), rows)), strict=True)))


def _margins(model: Model, scores: ndarray) -> ndarray:
    """Return the best class's lead over the second or, with several labels a row, how far the nearest is from even."""
    outputs = model.head.outputs
    if not outputs.exclusive:
        return np.abs(model.head.probabilities(scores) - 0.5).min(axis=1)
    second, best = np.partition(outputs.per_class(scores), -2, axis=1)[:, -2:].T
    return best - second
