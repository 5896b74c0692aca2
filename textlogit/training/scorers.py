"""Training one run of the grid on any of a dataset's rows, and scoring others with it."""

from collections import deque
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.arithmetic import evenly_spaced
from textlogit.arrays.csr import Csr
from textlogit.errors import DivergedError
from textlogit.features.featurizer import Featurizer
from textlogit.features.matrix import Matrix
from textlogit.features.splits import fit_rows
from textlogit.features.statistics import Supervision
from textlogit.features.streamed import AnyMatrix, changed
from textlogit.features.word_vectors import Projection, WordVectors
from textlogit.inference.scorer import Scorer
from textlogit.inference.weights import Weights
from textlogit.parallel.blas import one_blas_thread
from textlogit.parallel.threads import thread_map
from textlogit.settings.params import Kind, Params
from textlogit.text.dataset import Dataset
from textlogit.text.tokens import Tokens
from textlogit.training.descent import descend
from textlogit.training.grid import TableShape, for_rows
from textlogit.training.runs import Run
from textlogit.training.shrinking import Vocabularies
from textlogit.training.sparsity import allows_sparse_weights

_ROWS_FOR_LENGTHS = 2_000


class SecondRun(NamedTuple):
    """A run on the same columns, but only on the first rows. It errs elsewhere, so the blend errs less."""

    rows: int
    run: Run
    share: float


def train_scorer(
    dataset: Dataset,
    rows: ndarray,
    kind: Kind,
    run: Run,
    params: Params,
    vocabularies: Vocabularies | None = None,
    words: WordVectors | None = None,
    second: SecondRun | None = None,
    keeps_words: bool = False,
) -> Scorer:
    """Fit the features and train one run of the grid on these rows. Given `vocabularies` are taken as they are.

    With `words` or `keeps_words`, `min_df` spares single words.
    """
    if not run.encoder_weight:
        kind = replace(kind, encoder=None)
    # Without a refit, the model must be the grid's run, whose n-grams had to suit every optimizer.
    may_be_sparse = params.model.refit and allows_sparse_weights((run.optimizer,), (run.l2,), params.train)
    listed = None
    if (words or keeps_words) and kind.top_k is None:  # That is a bound on the n-grams, words included.
        listed = words.words.take(np.arange(words.listed)) if words else Tokens.of([])
    featurizer, part = fit_rows(dataset, kind, rows, params, run.cross_weight > 0, may_be_sparse, vocabularies, listed)
    run = for_rows(run, params.train, TableShape(len(part.targets), part.targets.exclusive))
    matrix, projection = run.view_of(part.matrix, featurizer.spans), None
    if words:
        sample = matrix.take(evenly_spaced(np.arange(len(matrix)), at_most=_ROWS_FOR_LENGTHS))
        matrix = changed(matrix, projection := Projection.fit(words, featurizer.blocks[0], sample))
    weights = _trained(matrix, part.supervision, run, params)
    if second and isinstance(matrix, Matrix) and not weights.is_sparse:  # Sparse weights of other rows lie elsewhere.
        first = np.arange(second.rows)
        others = _trained(matrix.take(first), part.supervision.take(first), second.run, params)
        weights = Weights.dense((1 - second.share) * weights.numbers + second.share * others.numbers)
    weights = _fold_vectors(weights, projection) if projection else weights
    featurizer = _fold_factors(featurizer, run, weights)
    if not np.isfinite(weights.numbers).all():
        raise DivergedError(
            f"the run at rate {run.learning_rate:g} diverged when trained again; use smaller train.learning_rates"
        )
    encoder = dataset.encoded.encoder if dataset.encoded and kind.encoder else None
    hidden = params.preprocess.remove_tokens if encoder else ()
    return Scorer(dataset.examples.origin.columns, params.preprocess, featurizer, weights, encoder, hidden)


def _trained(matrix: AnyMatrix, supervision: Supervision, run: Run, params: Params) -> Weights:
    [(_, trained)] = deque(descend(matrix, supervision, [run], params.train, params.seed), maxlen=1)
    lanes = supervision.targets.outputs.scores
    return Weights(trained, lanes) if isinstance(trained, Csr) else Weights.dense(trained[:, :lanes])


def _fold_vectors(weights: Weights, projection: Projection) -> Weights:
    """Return the weights without those of the projection's columns, but with the same scores."""
    vectors, dimensions = projection.table[: len(projection.columns)], projection.table.shape[1]
    with one_blas_thread():
        of_words = vectors @ weights.of_vectors(dimensions)
    others = np.append(np.arange(len(weights) - 1 - dimensions), len(weights) - 1)
    return weights.take(others).plus(projection.columns, of_words)


def _fold_factors(featurizer: Featurizer, run: Run, weights: Weights) -> Featurizer:
    """Multiply the weights by what training multiplied the columns by, and return the featurizer without those."""
    spans, factors = featurizer.spans, np.ones(len(weights), np.float32)
    for block, span, factor in zip(featurizer.blocks, spans, run.block_factors(spans), strict=True):
        factors[span.start : span.stop] = np.float32(factor) * (1 if block.emphasis is None else block.emphasis)
    factors[spans[-1].stop : -1] = featurizer.vector_length * run.encoder_weight
    weights.numbers[:] *= weights.spread(factors)
    return Featurizer(tuple(replace(block, emphasis=None) for block in featurizer.blocks))


def score_rows(scorer: Scorer, dataset: Dataset, rows: ndarray) -> ndarray:
    """Score some of a dataset's rows from the tokens and vectors that it already has."""

    def score(own: ndarray) -> ndarray:
        return scorer.scores_of(dataset.tokenized.take(own), dataset.vectors_of(own) if scorer.encoder else None)

    shards = list(thread_map(score, dataset.tokens.shards(rows)))
    return shards[0] if len(shards) == 1 else np.vstack(shards)
