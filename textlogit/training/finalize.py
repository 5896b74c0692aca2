"""Turning the winning run into a model: calibrate it on validation, then train it again on all that it may see."""

from collections import deque
from dataclasses import replace

import numpy as np
from numpy import ndarray

from textlogit.arrays.strings import Strings
from textlogit.data.split import TRAIN, VALIDATION
from textlogit.errors import InputError
from textlogit.features.featurizer import Featurizer
from textlogit.features.splits import fit_rows
from textlogit.features.weightings import WEIGHTINGS
from textlogit.inference.model import Model
from textlogit.inference.weights import round_to_half
from textlogit.kernels.optimizers import OPTIMIZERS
from textlogit.settings.params import Kind, Params
from textlogit.text.dataset import Dataset
from textlogit.training.calibration import calibrate
from textlogit.training.descent import Run, descend, outputs_for
from textlogit.training.grid import rows_to_see
from textlogit.training.mixing import fit_mixing
from textlogit.training.sweep import Result

_KEPT_WORDS = 10_000


def finalize(dataset: Dataset, winner: Result, params: Params, trained: Model | None = None) -> Model:
    """Return the winner's model. `trained` is `train_model` on `final_rows`, if the caller already has it."""
    kind = params.features.kinds[winner.features]
    model = trained or train_model(dataset, final_rows(dataset, params), kind, winner.run, params)
    model = _calibrated(model, dataset, winner, params)
    # Without a refit, the model stays exactly the run that the grid scored.
    if params.model.refit and WEIGHTINGS[kind.weighting].normalized:
        round_to_half(model.weights)
    return model


def _calibrated(model: Model, dataset: Dataset, winner: Result, params: Params) -> Model:
    kind, validation = params.features.kinds[winner.features], dataset.rows(VALIDATION)
    if not len(validation) or not (params.model.calibrate or params.model.mix_classes):
        return model
    scores, y = winner.validation_scores, dataset.y[validation]
    if scores is None:
        unseen = train_model(dataset, dataset.rows(TRAIN), kind, winner.run, params) if params.model.refit else model
        scores = score_rows(unseen, dataset, validation)
    temperature = calibrate(scores, y)[0]
    # Class weights bias the scores on purpose, and mixing would undo that.
    wanted = params.model.mix_classes and not params.train.class_weight
    if wanted and (mixing := fit_mixing(scores, y, temperature, params.model.metric)) is not None:
        weights = model.weights @ mixing[:-1].astype(np.float32)
        weights[-Model.SPARE_ROWS - 1] += mixing[-1]
        model = replace(model, weights=weights)
    return replace(model, temperature=temperature) if params.model.calibrate else model


def final_rows(dataset: Dataset, params: Params) -> ndarray:
    return dataset.rows(TRAIN, VALIDATION) if params.model.refit else dataset.rows(TRAIN)


def train_model(dataset: Dataset, rows: ndarray, kind: Kind, run: Run, params: Params) -> Model:
    """Fit the features and train one run of the grid on these rows. The model is not calibrated."""
    if not run.encoder_weight:
        kind = replace(kind, encoder=None)
    featurizer, part = fit_rows(dataset, kind, rows)
    batch_size = OPTIMIZERS[run.optimizer].batch_sizes([run.batch_size], len(rows))[0]
    samples = run.samples if params.train.samples else rows_to_see(params.train, len(rows))
    run, classes = replace(run, batch_size=batch_size, samples=samples), len(dataset.classes)
    matrix = part.matrix.with_dense_times(run.encoder_weight)
    [(_, trained)] = deque(descend(matrix, part.y, classes, [run], params.train, params.seed), maxlen=1)
    weights = np.zeros((len(trained) + Model.SPARE_ROWS, outputs_for(classes)), np.float32)
    weights[: len(trained)] = trained[:, : weights.shape[1]]
    # What training multiplied the columns by, prediction finds in the weights.
    if featurizer.emphasis is not None:
        weights[: matrix.width] *= featurizer.emphasis[:, None]
    weights[matrix.width : matrix.columns] *= featurizer.vector_length * run.encoder_weight
    if not np.isfinite(weights).all():
        raise InputError(
            f"the run at rate {run.learning_rate:g} diverged when trained again; use smaller train.learning_rates"
        )
    plain = Featurizer(kind, featurizer.vocabulary, featurizer.arrays)
    encoder = dataset.encoded.encoder if dataset.encoded and kind.encoder else None
    words, hidden = _common_words(dataset, rows), params.preprocess.remove_tokens if encoder else ()
    return Model(dataset.classes, params.preprocess, plain, weights, 1.0, words, encoder, hidden, dataset.text_column)


def score_rows(model: Model, dataset: Dataset, rows: ndarray) -> ndarray:
    """Score some of a dataset's rows from the tokens and vectors that it already has."""
    return model.scores(dataset.tokens.take(rows), dataset.vectors_of(rows, model.featurizer.kind))


def _common_words(dataset: Dataset, rows: ndarray) -> Strings:
    """Return the commonest words of these rows. A word that stands only once, such as an address, is left out."""
    tokens = dataset.tokens.take(rows[:: -(-len(rows) // 100_000)])
    counts = np.bincount(tokens.ids)
    common = np.argsort(-counts, kind="stable")[:_KEPT_WORDS]
    return tokens.words.take(common[counts[common] > 1])
