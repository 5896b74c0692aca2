"""The committed metrics hold only the digits that mean something."""

import sys

import pytest
from numpy._core._multiarray_umath import __cpu_dispatch__

from tests.pipeline.projects import ACTIVE
from textlogit.pipeline.scores import rounded


def test_scores_are_rounded_and_settings_are_not():
    settings = {"learning_rate": 1.23456789e-9, "l2": 0.000123456789, "loss": "squared_hinge", "samples": 1234567}
    scores = {"accuracy": 1989 / 2000, "calibration_error": 0.0312801545, "train_loss": 1.234567e-7, "log_loss": None}
    expected = {"accuracy": 0.9945, "calibration_error": 0.0313, "train_loss": 1.235e-7, "log_loss": None}
    assert rounded(settings | scores) == settings | expected


@pytest.mark.slow
def test_another_processor_shows_no_change(project):
    oldest = {"NUMBA_CPU_NAME": "generic", "NPY_DISABLE_CPU_FEATURES": " ".join(__cpu_dispatch__)}
    project.run(sys.executable, "-m", "dvc", "repro", "--force", "evaluate", env=ACTIVE | oldest)
    assert project.dvc("metrics", "diff", "--json").strip() == "{}"
