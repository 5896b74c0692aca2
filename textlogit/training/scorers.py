"""Training one run of the grid on any of a dataset's rows, and scoring others with it."""

from collections import deque
from dataclasses import replace

import numpy as np
from numpy import ndarray

from textlogit.errors import InputError
from textlogit.features.featurizer import Featurizer
from textlogit.features.splits import fit_rows
from textlogit.inference.scorer import Scorer
from textlogit.inference.weights import Weights
from textlogit.settings.params import Kind, Params
from textlogit.text.dataset import Dataset
from textlogit.training.descent import descend
from textlogit.training.grid import TableShape, for_rows
from textlogit.training.runs import Run


def train_scorer(dataset: Dataset, rows: ndarray, kind: Kind, run: Run, params: Params) -> Scorer:
    """Fit the features and train one run of the grid on these rows."""
    if not run.encoder_weight:
        kind = replace(kind, encoder=None)
    featurizer, part = fit_rows(dataset, kind, rows, params, with_crosses=run.cross_weight > 0)
    run = for_rows(run, params.train, TableShape(len(part.targets), part.targets.exclusive))
    checkpoints = descend(
        run.view_of(part.matrix, featurizer.spans), part.supervision, [run], params.train, params.seed
    )
    [(_, trained)] = deque(checkpoints, maxlen=1)
    weights = Weights(trained[:, : part.targets.outputs.scores])
    featurizer = _fold_factors(featurizer, run, weights)
    if not np.isfinite(weights.values).all():
        raise InputError(
            f"the run at rate {run.learning_rate:g} diverged when trained again; use smaller train.learning_rates"
        )
    encoder = dataset.encoded.encoder if dataset.encoded and kind.encoder else None
    hidden = params.preprocess.remove_tokens if encoder else ()
    return Scorer(dataset.examples.origin.columns, params.preprocess, featurizer, weights, encoder, hidden)


def _fold_factors(featurizer: Featurizer, run: Run, weights: Weights) -> Featurizer:
    """Multiply the weights by what training multiplied the columns by, and return the featurizer without those."""
    spans = featurizer.spans
    for block, span, factor in zip(featurizer.blocks, spans, run.block_factors(spans), strict=True):
        emphasis = 1 if block.emphasis is None else block.emphasis[:, None]
        weights.of_columns[span.start : span.stop] *= np.float32(factor) * emphasis
    weights.of_columns[spans[-1].stop :] *= featurizer.vector_length * run.encoder_weight
    return Featurizer(tuple(replace(block, emphasis=None) for block in featurizer.blocks))


def score_rows(scorer: Scorer, dataset: Dataset, rows: ndarray) -> ndarray:
    """Score some of a dataset's rows from the tokens and vectors that it already has."""
    return scorer.scores_of(dataset.tokenized.take(rows), dataset.vectors_of(rows) if scorer.encoder else None)
