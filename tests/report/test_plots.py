import itertools
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from textlogit.evaluation.tally import Tally
from textlogit.report import plots, style

# A glyph that would be drawn as an empty box is a warning.
pytestmark = pytest.mark.filterwarnings("error")

RATES = [0.0001, 0.001, 0.01, 0.1, 1, 10, 100]
SCORES = ["train_loss", "train_accuracy", "validation_accuracy", "test_accuracy"]
KINDS = ["frequency", "set_of_words", "bag_of_words", "bigrams", "tfidf", "relevance"]
DEFAULT = {
    "features": KINDS,
    "optimizer": ["sgd", "minibatch", "batch", "adagrad"],
    "learning_rate": RATES,
    "loss": ["cross_entropy", "squared_hinge", "squared_error"],
}


def make_grid(**axes):
    """Return a run with random scores for each combination of the axes."""
    one_run = {"features": ["tfidf"], "optimizer": ["minibatch"], "learning_rate": [0.1], "loss": ["cross_entropy"]}
    axes = one_run | {"batch_size": [10], "samples": [1000], "l2": [0.0]} | axes
    grid = pd.DataFrame(itertools.product(*axes.values()), columns=list(axes))
    grid[SCORES] = np.random.default_rng(0).uniform(0.5, 0.9, (len(grid), len(SCORES)))
    feature_count = 10 ** (1 + pd.factorize(grid.features)[0])
    return grid.assign(run=grid.index + 100, updates=100, feature_count=feature_count, diverged=False)


def inputs(grid):
    curves = pd.concat(grid[["run", *SCORES[:3]]].assign(updates=updates) for updates in [0, 50, 100])
    winner = grid.run[grid.validation_accuracy.fillna(grid.train_accuracy).idxmax()]
    return grid, curves, winner


def tally_of(classes, counts):
    right, wrong = np.diag(counts), counts - np.diag(np.diag(counts))
    swaps = np.column_stack([*wrong.nonzero(), wrong[wrong.nonzero()]])
    return Tally(classes, True, right, wrong.sum(axis=1), wrong.sum(axis=0), swaps)


def line(axes, label):
    (found,) = [line for line in axes.lines if line.get_label() == label]
    return found


def confusion_figure(classes, counts=None, **options):
    counts = np.eye(len(classes), dtype=int) + 1 if counts is None else counts
    return plots.error_figure(tally_of(classes, counts), **options)


def row_labels(axes):
    return [label.get_text() for label in axes.get_yticklabels()]


def assert_nothing_is_cut_off(figure):
    with style.house_style():
        drawn = figure.get_tightbbox(FigureCanvasAgg(figure).get_renderer())
    assert (drawn.min >= 0).all() and (drawn.max <= figure.get_size_inches()).all(), figure.get_label()


@pytest.mark.parametrize(
    ("axes", "further"),
    [
        ({}, []),
        ({"samples": [np.nan], "learning_rate": [0.1, 0.2, 3]}, ["learning_rates"]),
        ({"batch_size": [1, 8, 5000]}, ["batch_size"]),
        ({"features": ["bigrams", "bigrams_top1000" * 9]}, ["feature_count"]),
        (DEFAULT, ["learning_rates", "loss", "feature_count"]),
    ],
)
def test_a_figure_is_drawn_only_for_what_the_grid_varies(axes, further):
    figures = plots.grid_figures(*inputs(make_grid(**axes)), baseline=0.5)
    assert set(figures) == {"overview", "curves", *further}
    for figure in figures.values():
        assert_nothing_is_cut_off(figure)


def test_the_phrase_tutorial_gets_its_four_figures():
    grid = make_grid(features=KINDS[1:4], optimizer=["sgd", "batch"], learning_rate=RATES, samples=[10_000, 100_000])
    figures = plots.grid_figures(*inputs(grid.assign(validation_accuracy=np.nan)))
    assert sum(name.startswith("learning_rates") for name in figures) == 4
    for words, samples in itertools.product(["set_of_words", "bag_of_words"], [10_000, 100_000]):
        panels = figures[f"learning_rates_{words}_{samples}"].axes
        for axes, (kind, split) in zip(panels, itertools.product([words, "bigrams"], ["train", "test"]), strict=True):
            runs = grid[(grid.features == kind) & (grid.samples == samples) & (grid.optimizer == "sgd")]
            assert (axes.get_title(), axes.get_xscale()) == (f"{kind}: {split}", "log")
            np.testing.assert_array_equal(line(axes, "sgd").get_xydata(), runs[["learning_rate", f"{split}_accuracy"]])


@pytest.mark.parametrize(("validation", "expected"), [([0.6, 0.8, 0.7], 0.52), (np.nan, 0.51)])
def test_the_test_score_never_picks_a_run(validation, expected):
    grid = make_grid(features=["winner", "other"], l2=[0, 1, 2])
    scores = {"train_accuracy": [0.9, 0.8, 0.7], "validation_accuracy": validation, "test_accuracy": [0.51, 0.52, 0.99]}
    grid = pd.concat([grid[:3].assign(**scores).assign(train_accuracy=1.0), grid[3:].assign(**scores)])
    (axes,) = plots.grid_figures(*inputs(grid))["overview"].axes
    assert line(axes, "test").get_xdata()[1] == expected


def test_the_winner_stands_for_the_runs_that_tie_with_it():
    grid, curves, *_ = inputs(make_grid(learning_rate=[0.1, 1, 10]).assign(validation_accuracy=0.8))
    figures = plots.grid_figures(grid, curves, 101)
    assert "rate 1," in row_labels(figures["overview"].axes[0])[0]
    assert list(line(figures["curves"].axes[0], "minibatch, rate 1").get_ydata()) == [grid.train_loss[1]] * 3


def test_diverged_runs_are_marked():
    grid = make_grid(features=["tfidf", "frequency"], optimizer=["sgd", "batch"], learning_rate=RATES)
    grid["diverged"] = (grid.learning_rate > 1) | (grid.features == "frequency") | (grid.optimizer == "batch")
    grid.loc[grid.diverged, SCORES] = np.nan
    figures = plots.grid_figures(*inputs(grid))
    axes = figures["learning_rates"].axes[0]
    colour = line(axes, "sgd").get_color()
    crosses = [list(mark.get_xdata()) for mark in axes.lines if (mark.get_marker(), mark.get_color()) == ("x", colour)]
    assert crosses == [[10, 100]]
    assert row_labels(figures["overview"].axes[0])[1] == "frequency\ndiverged"
    for figure in figures.values():
        assert_nothing_is_cut_off(figure)


def test_the_baseline_is_optional_and_in_view():
    data = inputs(make_grid(learning_rate=RATES).assign(test_accuracy=np.nan))
    assert [line.get_label() for line in plots.grid_figures(*data)["learning_rates"].axes[0].lines] == ["minibatch"]
    axes = plots.grid_figures(*data, baseline=0.1)["learning_rates"].axes[0]
    assert axes.get_ylim()[0] < line(axes, "commonest label").get_ydata()[0] == 0.1


def test_with_several_labels_every_figure_says_micro_f1():
    grid, curves, winner = inputs(make_grid(learning_rate=[0.1, 1], loss=DEFAULT["loss"]))
    grid, curves = (own.rename(columns=lambda name: name.replace("accuracy", "micro_f1")) for own in (grid, curves))
    figures = plots.grid_figures(grid, curves, winner)
    assert set(figures) == {"overview", "learning_rates", "curves", "loss"}
    for figure in figures.values():
        assert "micro F1" in (svg := plots.to_svg(figure)) and "ccuracy" not in svg
        assert_nothing_is_cut_off(figure)


@pytest.mark.parametrize("errors", [0, 9])
def test_the_tags_with_most_errors_are_drawn(errors):
    right, missing, extra = np.zeros((3, 700), int)
    right[5], missing[[5, 600]], extra[600] = 40, errors, 3 * errors
    figure = plots.error_figure(
        Tally([f"tag {at}" for at in range(700)], False, right, missing, extra, np.empty((0, 3)))
    )
    assert_nothing_is_cut_off(figure)
    bars = {own.get_label(): list(own.datavalues[:2]) for own in figure.axes[0].containers}
    assert row_labels(figure.axes[0])[:2] == (["tag 600", "tag 5"] if errors else ["tag 0", "tag 1"])
    assert bars == {"missing": [errors, errors], "extra": [3 * errors, 0], "right": [0, 40 if errors else 0]}


def test_true_classes_are_rows_and_an_absent_class_is_blank():
    axes = confusion_figure(["a", "b", "c"], np.array([[1500, 500, 0], [0, 7, 0], [0, 0, 0]])).axes[0]
    assert {text.get_position(): text.get_text() for text in axes.texts} == {
        (0, 0): "1,500",
        (1, 0): "500",
        (1, 1): "7",
    }
    np.testing.assert_allclose(axes.images[0].get_array(), [[0.75, 0.25, 0], [0, 1, 0], [0, 0, 0]])


def test_many_classes_list_their_commonest_errors():
    classes, counts = [f"topic {number}" for number in range(150)], 50 * np.eye(150, dtype=int)
    assert_nothing_is_cut_off(confusion_figure(classes, counts))
    counts[3, 140], counts[99, 0] = 4, 9
    assert row_labels(confusion_figure(classes, counts).axes[-1]) == ["topic 99 → topic 0", "topic 3 → topic 140"]


@pytest.mark.parametrize("count", [2, 20, 150])
@pytest.mark.slow
def test_long_labels_fit_and_stay_distinct(count):
    figure = confusion_figure([f"{'W' * 60}\n{number}\t{'W' * 60}" for number in range(count)])
    assert_nothing_is_cut_off(figure)
    labels = row_labels(figure.axes[0 if count <= 20 else -1])
    assert len(set(labels)) == min(count, 20)


def test_chinese_is_drawn_with_an_installed_font():
    if style.missing_glyphs(["好差评"]):
        pytest.skip("no Chinese font is installed")
    figure = confusion_figure(["好评", "差评"])
    assert_nothing_is_cut_off(figure)
    assert row_labels(figure.axes[0]) == ["好评", "差评"]


def test_without_a_chinese_font_labels_are_numbered(monkeypatch):
    monkeypatch.setattr(style, "CJK_FONTS", [])
    figure = confusion_figure(["好评", "so-so", "差评 bad"])
    assert_nothing_is_cut_off(figure)
    assert row_labels(figure.axes[0]) == ["#1", "so-so", "#3 bad"]


def test_svg_keeps_labels_as_text_whatever_fonts_are_installed(monkeypatch):
    monkeypatch.setattr(style, "CJK_FONTS", [])
    classes = ["好评", r"$5 or \bad{ $6", "<script>&", "हिन्दी"]
    svg = plots.to_svg(confusion_figure(classes, for_browser=True))
    assert svg.startswith("<svg")
    assert set(classes) <= {element.text for element in ElementTree.fromstring(svg).findall(".//{*}text")}
    assert svg == plots.to_svg(confusion_figure(classes, for_browser=True))


def test_files_have_the_same_bytes_whatever_the_users_settings(tmp_path):
    data = *inputs(make_grid()), tally_of(["$", r"$\bad{$"], np.array([[3, 1], [0, 4]]))
    first = plots.draw_all(*data, tmp_path / "first")
    with matplotlib.rc_context({"font.size": 30, "savefig.bbox": "tight", "text.usetex": True}):
        second = plots.draw_all(*data, tmp_path / "第二")
    assert {path.name for path in (tmp_path / "first").iterdir()} == {"overview.png", "curves.png", "confusion.png"}
    assert first[0].read_bytes().startswith(b"\x89PNG")
    assert [path.read_bytes() for path in first] == [path.read_bytes() for path in second]
