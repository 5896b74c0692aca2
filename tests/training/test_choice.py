from dataclasses import replace

import numpy as np
import pytest

from textlogit.data.split import TRAIN, VALIDATION
from textlogit.errors import InputError
from textlogit.settings.params import Finalize, Params
from textlogit.text.dataset import Dataset
from textlogit.training.choice import DEFAULT_FEATURES, DEFAULT_LOSS, DEFAULT_OPTIMIZER, DEFAULT_RATE, choose
from textlogit.training.descent import Run
from textlogit.training.sweep import Result

Y = np.arange(400, dtype=np.int32) % 2
DEFAULT = Run(DEFAULT_OPTIMIZER, DEFAULT_LOSS, 1, 1000, DEFAULT_RATE)
OTHER = replace(DEFAULT, optimizer="sgd")


def result(run, wrong, log_loss=0.5, **scores):
    """A run that gets the first `wrong` validation rows wrong."""
    predicted = np.where(np.arange(len(Y)) < wrong, 1 - Y, Y).astype(np.int16)
    scores |= {"validation_accuracy": 1 - wrong / len(Y), "validation_predictions": predicted}
    return Result(DEFAULT_FEATURES[0], 10, run, log_loss=log_loss, **scores)


def winner(*results, part=VALIDATION, groups=None, metric="accuracy"):
    dataset = Dataset(None, None, Y, np.arange(2), np.full(len(Y), part, np.int8), groups)
    return choose(results, dataset, Params(model=Finalize(metric)))


def test_the_best_validation_score_wins_whatever_the_test_score():
    assert winner(result(OTHER, 51, test_accuracy=1.0), result(OTHER, 50, test_accuracy=0.0)) == 1


def test_ties_go_to_the_lower_log_loss_and_then_to_the_first():
    assert winner(result(OTHER, 50, 0.5), result(OTHER, 50, 0.4), result(OTHER, 50, 0.4)) == 1


def test_macro_f1_can_choose():
    results = result(OTHER, 40, validation_macro_f1=0.5), result(OTHER, 50, validation_macro_f1=0.6)
    assert (winner(*results), winner(*results, metric="macro_f1")) == (0, 1)


def test_the_default_yields_only_to_a_clearly_better_run():
    # With k more rows right and none more wrong, z is about √k.
    assert winner(result(DEFAULT, 50), result(OTHER, 47)) == 0
    assert winner(result(DEFAULT, 50), result(OTHER, 44)) == 1


def test_the_best_of_many_runs_must_be_better_by_more():
    crowd = [result(OTHER, 60)] * 200
    assert winner(result(DEFAULT, 50), result(OTHER, 44), *crowd) == 0
    assert winner(result(DEFAULT, 50), result(OTHER, 25), *crowd) == 1


def test_a_gain_within_one_group_is_not_clear():
    assert winner(result(DEFAULT, 50), result(OTHER, 40), groups=np.arange(len(Y)) // 10) == 0


def test_log_loss_chooses_among_encoder_weights():
    assert winner(result(DEFAULT, 49, 0.5), result(replace(DEFAULT, encoder_weight=1), 50, 0.4)) == 1


def test_without_validation_rows_the_default_or_else_the_training_score_chooses():
    low, high = result(OTHER, 0, train_accuracy=0.8), result(OTHER, 99, train_accuracy=0.9)
    assert winner(low, high, part=TRAIN) == 1
    assert winner(low, high, result(DEFAULT, 0, train_accuracy=0.7), part=TRAIN) == 2


def test_a_diverged_run_cannot_win():
    diverged = Result(DEFAULT_FEATURES[0], 10, DEFAULT, diverged=True)
    assert winner(diverged, result(OTHER, 200)) == 1
    with pytest.raises(InputError, match=r"every run diverged.*train\.learning_rates"):
        winner(diverged)
