import pickle
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score

from tests.features.plain import whole
from tests.training import plain
from textlogit import limits
from textlogit.errors import InputError
from textlogit.features.splits import featurize
from textlogit.settings.params import KINDS, Params, Train
from textlogit.training import grid
from textlogit.training.descent import descend
from textlogit.training.grid import TableShape, epochs_to_try, grid_of, train_grid
from textlogit.training.sweep import SweepSettings, sweep

KIND = KINDS["bag_of_words"]
SETTINGS = Train(learning_rates=(0.01, 0.1, 100.0), losses=("cross_entropy", "squared_error"), l2=(0.0, 0.01), epochs=2)


@pytest.fixture(scope="module")
def splits(make_dataset):
    return featurize(make_dataset(), KIND, Params())[1]


def run_grid(splits, settings=SETTINGS, seed=0, detailed=True):
    return train_grid(splits, KIND, SweepSettings("bag_of_words", settings, seed, detailed, keep_outputs=not detailed))


def exactly(results):
    return [(repr(replace(r, validation_predictions=None)), pickle.dumps(r.validation_predictions)) for r in results]


def test_the_grid_holds_each_combination_once():
    settings = replace(SETTINGS, batch_sizes=(10, 500, 900), samples=(50, 1000))
    runs = [run for group in grid_of(KIND, settings, TableShape(200)) for run in group]
    methods = [("sgd", 1), ("minibatch", 10), ("minibatch", 200), ("batch", 200), ("adagrad", 1)]
    found = [((run.optimizer, run.batch_size), run.loss, run.samples, run.learning_rate, run.l2) for run in runs]
    expected = product(methods, settings.losses, settings.samples, settings.learning_rates, settings.l2)
    assert sorted(found) == sorted(expected)


def test_automatic_epochs_fall_as_tables_grow():
    epochs = [epochs_to_try(Train(), rows, exclusive=True)[0] for rows in 10 ** np.arange(1, 9)]
    assert epochs == sorted(epochs, reverse=True) and epochs[0] > epochs[-1] >= 1
    assert {run.samples for group in grid_of(KIND, Train(epochs=3), TableShape(70)) for run in group} == {210}


@pytest.mark.parametrize(("threads", "lanes"), [(1, 64), (2, 8), (5, 16), (64, 64)])
def test_results_do_not_depend_on_how_the_work_is_divided(monkeypatch, splits, threads, lanes):
    runs = [run for group in grid_of(KIND, SETTINGS, TableShape(len(splits.train.targets))) for run in group]
    settings = SweepSettings("bag_of_words", SETTINGS, 0, with_curves=True, keep_outputs=False)
    alone = [sweep(splits, settings, [run])[0] for run in runs]
    monkeypatch.setenv("TEXTLOGIT_THREADS", str(threads))
    monkeypatch.setattr(grid, "_MOST_LANES", lanes)
    assert exactly(run_grid(splits)) == exactly(alone)


def test_the_seed_matters_and_detail_does_not(splits):
    detailed, brief, other = run_grid(splits), run_grid(splits, detailed=False), run_grid(splits, seed=1)
    assert [r.log_loss for r in detailed] == [r.log_loss for r in brief] != [r.log_loss for r in other]


def test_a_diverged_run_is_marked_and_has_no_scores(splits):
    results = run_grid(splits)
    diverged = [result for result in results if result.diverged]
    assert {result.run.learning_rate for result in diverged} >= {100.0}
    assert all(r.validation is r.test is r.log_loss is r.train_loss is None for r in diverged)
    assert all(np.isfinite(point.train_loss) for result in results for point in result.curve)
    assert not any(result.diverged for result in results if result.run.learning_rate == 0.01)


def test_a_results_scores_are_those_of_its_weights(splits):
    [result] = run_grid(splits, Train(("minibatch",), (0.5,), ("cross_entropy",)))
    *_, (updates, weights) = descend(splits.train.matrix, splits.train.supervision, [result.run], Train(), 0)
    parts = splits.train, splits.validation, splits.test
    scores = [whole(part.matrix) @ weights[:-1, :3] + weights[-1, :3] for part in parts]
    accuracies = [accuracy_score(part.targets.y, z.argmax(axis=1)) for part, z in zip(parts, scores, strict=True)]
    assert [result.train.main, result.validation.main, result.test.main] == pytest.approx(accuracies)
    assert result.validation.macro_f1 == pytest.approx(
        f1_score(parts[1].targets.y, scores[1].argmax(axis=1), average="macro")
    )
    losses = plain.cross_entropy(scores[0], plain.targets_of(parts[0].targets.y, 3), exclusive=True)[0]
    assert result.train_loss == pytest.approx(losses.mean(), rel=1e-5)
    last = result.curve[-1]
    assert (last.updates, last.train_loss, last.validation_score) == (updates, result.train_loss, accuracies[1])


def test_a_grid_too_large_to_keep_is_refused(monkeypatch, splits):
    monkeypatch.setattr(limits, "MAX_GRID_BYTES", 100)
    with pytest.raises(InputError, match="48 runs are too many"):
        run_grid(splits)
