from dataclasses import replace

import numpy as np
import pytest

from tests.features.plain import dense, whole
from textlogit.features.splits import featurize
from textlogit.settings.params import KINDS, Params, Train
from textlogit.training.descent import descend
from textlogit.training.runs import Run


def last_weights(part, runs):
    *_, (_, weights) = descend(part.matrix, part.supervision, runs, Train(), 0)
    return np.split(weights[:, : len(runs) * part.targets.outputs.scores], len(runs), axis=1)


@pytest.mark.parametrize("classes", [2, 3, 11])
def test_the_blend_matches_numpy_alone_and_in_company(make_dataset, classes):
    part = featurize(make_dataset(rows=101, classes=classes), KINDS["relevance"], Params())[1].train
    matrix, X, members = part.matrix, whole(part.matrix), np.eye(classes)[part.targets.y]
    direct, spellings = (dense(block, matrix.width) > 0 for block in (matrix.direct, matrix.spellings))
    rows_with = (direct + 1.0 * (dense(matrix.words, len(spellings)) > 0) @ spellings).T @ members
    sizes = rows_with.sum(axis=0) + 1
    ratios = np.log(1 + rows_with / (2 * sizes / sizes.sum()))
    if classes == 2:
        ratios, members = ratios[:, 1:] - ratios[:, :1], members[:, 1:]

    def margin(weights):
        return ((X @ weights - (X @ weights).mean(axis=0)) * members).sum()

    runs = [Run("adagrad", "squared_hinge", 1, 300, rate) for rate in (0.01, 1)]
    blending = [replace(run, naive_bayes=0.3) for run in runs]
    blends = last_weights(part, blending)
    for trained, blended in zip(last_weights(part, runs), blends, strict=True):
        added = 0.3 * margin(trained[:-1]) / margin(ratios) * ratios
        np.testing.assert_allclose(blended, trained + np.vstack([added, -(X @ added).mean(axis=0)]), atol=1e-5)
    np.testing.assert_array_equal(last_weights(part, blending[1:])[0], blends[1])


@pytest.mark.parametrize("classes", [2, 3, 11])
def test_an_encoders_weights_lean_towards_the_class_means(make_dataset, classes):
    part = featurize(make_dataset(rows=101, classes=classes), KINDS["relevance"], Params())[1].train
    random, members = np.random.default_rng(0), np.eye(classes)[part.targets.y]
    vectors = (members @ random.normal(size=(classes, 5)) + random.normal(size=(len(members), 5))).astype(np.float32)
    part = replace(part, matrix=replace(part.matrix, dense=vectors))
    means = vectors.T @ members / members.sum(axis=0)
    directions = means / np.linalg.norm(means, axis=0)
    if classes == 2:
        directions, members = directions[:, 1:] - directions[:, :1], members[:, 1:]

    def margin(weights):
        return ((vectors @ weights - (vectors @ weights).mean(axis=0)) * members).sum()

    runs = [Run("adagrad", "squared_hinge", 1, 300, rate, encoder_weight=1) for rate in (0.01, 1)]
    blends = last_weights(part, [replace(run, naive_bayes=0.3) for run in runs])
    for trained, blended in zip(last_weights(part, runs), blends, strict=True):
        added = 0.3 * 90 / (len(members) / classes) * margin(trained[-6:-1]) / margin(directions) * directions
        np.testing.assert_allclose(blended[-6:-1], trained[-6:-1] + added, rtol=1e-4, atol=1e-5)
