import numpy as np
import pytest
from sklearn.metrics import precision_recall_curve, precision_score, recall_score

from tests.report.test_plots import assert_nothing_is_cut_off
from textlogit.data.targets import Targets
from textlogit.evaluation.evaluate import Evaluation
from textlogit.evaluation.tally import Tally
from textlogit.report import tradeoffs


def evaluation_of(labels, several, rows=400):
    """Rounded probabilities, so that many are tied, and labels that are drawn from them."""
    random, classes = np.random.default_rng(0), np.array([f"_{'W' * 50}{at}" for at in range(labels)])
    chances = random.dirichlet(np.full(labels, 0.4), rows)
    if several:
        truth, given = (Targets.from_indicator(classes, chances > t) for t in (random.random(chances.shape), 0.4))
    else:
        truth = Targets(classes, np.array([random.choice(labels, p=row) for row in chances]))
        given = Targets(classes, chances.argmax(axis=1))
    return Evaluation(np.arange(rows), truth, given, chances.round(2), {}, {}, {})


@pytest.mark.parametrize("several", [False, True])
def test_answering_fewer_rows_matches_plain_filtering(several):
    evaluation = evaluation_of(2, several)
    rows = [
        (max(own), has[own.argmax()])
        for own, has in zip(evaluation.probabilities, evaluation.truth.indicator(), strict=True)
    ]
    table = tradeoffs.coverage_table(evaluation)
    assert [share for share, _, _ in table] == pytest.approx([1, 0.75, 0.5, 0.25], abs=0.05)
    for share, precision, threshold in table:
        answers = [is_right for confidence, is_right in rows if confidence >= threshold]
        assert (share, precision) == pytest.approx((len(answers) / len(rows), np.mean(answers)))


@pytest.mark.parametrize("several", [False, True])
@pytest.mark.parametrize("labels", [3, 30])
def test_the_lines_and_dots_are_scikit_learns(labels, several):
    evaluation = evaluation_of(labels, several)
    truth, given, tally = evaluation.truth.indicator(), evaluation.predicted.indicator(), Tally.of(evaluation)
    figure = tradeoffs.recall_figure(evaluation, tally)
    first = truth.sum(axis=0).argmax() if labels == 3 else slice(None)  # The commonest label, or all together
    truth, given, chances = (own[:, first].ravel() for own in (truth, given, evaluation.probabilities))
    precision, recall, _ = precision_recall_curve(truth, chances)
    line, dot = figure.axes[0].lines[:2]
    assert set(map(tuple, line.get_xydata())) <= set(zip(recall, precision, strict=True))
    assert len(line.get_xdata()) > 20 and line.get_xdata()[0] == 1
    assert dot.get_xydata().tolist() == [[recall_score(truth, given), precision_score(truth, given)]]
    assert len(figure.legends[0].texts) == (3 if labels == 3 else 5)
    assert_nothing_is_cut_off(figure)
    assert_nothing_is_cut_off(tradeoffs.coverage_figure(evaluation, tally))
