from dataclasses import replace

import numpy as np
import pytest

from tests.build import examples_of, one_label
from textlogit.data.examples import TRAIN, VALIDATION
from textlogit.errors import InputError
from textlogit.settings.params import KINDS, Params
from textlogit.text.dataset import prepare
from textlogit.training.choice import choose
from textlogit.training.defaults import LOSS, OPTIMIZER, RATE, has_default_settings
from textlogit.training.runs import Result, Run, Scores

Y = np.arange(400, dtype=np.int32) % 2
DEFAULT = Run(OPTIMIZER, LOSS, 1, 1000, RATE)
OTHER = replace(DEFAULT, optimizer="sgd")


def result(run, wrong, log_loss=0.5, macro_f1=0.5, test=None):
    """A run that gets the first `wrong` validation rows wrong."""
    predicted = one_label(np.where(np.arange(len(Y)) < wrong, 1 - Y, Y))
    scores = Scores(1 - wrong / len(Y), macro_f1)
    return result_with(run, validation=scores, validation_predictions=predicted, test=test, log_loss=log_loss)


def result_with(run, **fields):
    return Result("relevance", 10, run, has_default_settings(KINDS["relevance"], run), **fields)


def winner(*results, part=VALIDATION, groups=None, metric="accuracy"):
    dataset = prepare(examples_of(map(str, range(len(Y))), one_label(Y), groups=groups), Params())
    dataset = replace(dataset, split=np.full(len(Y), part, np.int8))
    return choose(results, dataset, metric)


def test_the_best_validation_score_wins_whatever_the_test_score():
    assert winner(result(OTHER, 51, test=Scores(1, 1)), result(OTHER, 50, test=Scores(0, 0))) == 1


def test_ties_go_to_the_lower_log_loss_and_then_to_the_first():
    assert winner(result(OTHER, 50, 0.5), result(OTHER, 50, 0.4), result(OTHER, 50, 0.4)) == 1


def test_macro_f1_can_choose():
    results = result(OTHER, 40, macro_f1=0.5), result(OTHER, 50, macro_f1=0.6)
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
    runs = (OTHER, 0.8), (OTHER, 0.9), (DEFAULT, 0.7)
    low, high, default = (result_with(run, train=Scores(score, 0.5), log_loss=0.5) for run, score in runs)
    assert winner(low, high, part=TRAIN) == 1
    assert winner(low, high, default, part=TRAIN) == 2


def test_a_diverged_run_cannot_win():
    diverged = result_with(DEFAULT, diverged=True)
    assert winner(diverged, result(OTHER, 200)) == 1
    with pytest.raises(InputError, match=r"every run diverged.*train\.learning_rates"):
        winner(diverged)


@pytest.mark.parametrize(("log_loss", "expected"), [(0.49, 1), (0.48, 0)])
def test_leaving_the_usual_encoder_weight_needs_five_units_of_log_likelihood(log_loss, expected):
    assert winner(result(DEFAULT, 50, log_loss), result(replace(DEFAULT, encoder_weight=1), 50, 0.5)) == expected


def test_with_no_validation_rows_an_encoder_gets_the_usual_weight():
    runs = [replace(DEFAULT, encoder_weight=weight) for weight in (0, 0.5, 1, 2)]
    assert winner(*(result_with(run, train=Scores(1, 1), log_loss=0.1) for run in runs), part=TRAIN) == 2
