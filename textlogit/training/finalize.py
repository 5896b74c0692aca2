"""Turning the winning run into a model: train it again on all that it may see, and fit its head on validation."""

from collections import deque
from dataclasses import replace

import numpy as np
from numpy import ndarray

from textlogit.arithmetic import evenly_spaced
from textlogit.arrays.strings import Strings
from textlogit.data.examples import TRAIN, VALIDATION
from textlogit.errors import InputError
from textlogit.features.featurizer import Featurizer
from textlogit.features.splits import fit_rows
from textlogit.features.weightings import WEIGHTINGS
from textlogit.inference.model import Model
from textlogit.inference.scorer import Scorer
from textlogit.inference.weights import Weights
from textlogit.settings.params import Kind, Params
from textlogit.text.dataset import Dataset
from textlogit.text.words import common_words
from textlogit.training.descent import descend
from textlogit.training.grid import TableShape, for_rows
from textlogit.training.heads import fit_head, plain_head
from textlogit.training.runs import Result, Run

_ROWS_FOR_WORDS = 100_000


def finalize(dataset: Dataset, winner: Result, params: Params, scorer: Scorer | None = None) -> Model:
    """Return the winner's model. `scorer` is `train_scorer` on `final_rows`, if the caller already has it."""
    kind, rows = params.features.kinds[winner.features], final_rows(dataset, params)
    scorer = scorer or train_scorer(dataset, rows, kind, winner.run, params)
    taught = dataset.taught_targets(rows)
    if len(validation := dataset.rows(VALIDATION)):
        scores = winner.validation_outputs
        if scores is None:
            train = dataset.rows(TRAIN)
            unseen = train_scorer(dataset, train, kind, winner.run, params) if params.model.refit else scorer
            scores = score_rows(unseen, dataset, validation)
        # Weights on classes or rows bias the scores on purpose, and mixing would undo that.
        may_mix = params.model.mix_classes and not params.train.class_weight and dataset.examples.weights is None
        settings = replace(params.model, mix_classes=may_mix)
        head, mixing = fit_head(scores, dataset.taught_targets(validation), taught, settings)
        if mixing is not None:
            scorer = replace(scorer, weights=mixing.applied_to(scorer.weights))
    else:
        head = plain_head(taught)
    # Without a refit, the model stays exactly the run that the grid scored.
    if params.model.refit and WEIGHTINGS[kind.weighting].normalized:
        scorer.weights.round_to_bfloat16()
    return Model(scorer, head, _common_words(dataset, rows), dataset.examples.origin.label_separator)


def final_rows(dataset: Dataset, params: Params) -> ndarray:
    return dataset.rows(TRAIN, VALIDATION) if params.model.refit else dataset.rows(TRAIN)


def train_scorer(dataset: Dataset, rows: ndarray, kind: Kind, run: Run, params: Params) -> Scorer:
    """Fit the features and train one run of the grid on these rows."""
    if not run.encoder_weight:
        kind = replace(kind, encoder=None)
    unused = [role for role, weight in run.block_weights.items() if not weight]
    featurizer, part = fit_rows(dataset, kind, rows, params, without=unused)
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
    for block, span in zip(featurizer.blocks, featurizer.spans, strict=True):
        factors = np.float32(run.block_weights[span.role]) * (1 if block.emphasis is None else block.emphasis[:, None])
        weights.of_columns[span.start : span.stop] *= factors
    weights.of_columns[featurizer.spans[-1].stop :] *= featurizer.vector_length * run.encoder_weight
    return Featurizer(tuple(replace(block, emphasis=None) for block in featurizer.blocks))


def score_rows(scorer: Scorer, dataset: Dataset, rows: ndarray) -> ndarray:
    """Score some of a dataset's rows from the tokens and vectors that it already has."""
    return scorer.scores_of(dataset.tokenized.take(rows), dataset.vectors_of(rows) if scorer.encoder else None)


def _common_words(dataset: Dataset, rows: ndarray) -> Strings:
    """Return the commonest words of these rows. A word that stands only once, such as an address, is left out."""
    return common_words(dataset.tokens.take(evenly_spaced(rows, at_most=_ROWS_FOR_WORDS)))
