import pytest

from tests.report.tables import examples_of, fitted, table, tagged
from textlogit.evaluation.learning_curve import learning_curve


@pytest.mark.parametrize(("words", "outlook"), [(1, "flat"), (1000, "rising")])
def test_more_labels_help_only_while_words_are_unseen(words, outlook):
    curve = learning_curve(fitted(examples_of(*table(["a", "b"], 3000, wrong=0, words=words))))
    assert curve.outlook == outlook
    assert curve.sizes == pytest.approx([2100 / 2**halvings for halvings in (4, 3, 2, 1, 0)], rel=0.02)


def test_tags_are_judged_by_micro_f1():
    curve = learning_curve(fitted(examples_of(*tagged(20, 1000))))
    assert curve.metric == "micro_f1"
    assert curve.scores[-1] == pytest.approx(0.9, abs=0.05)  # A tenth of the tags are not named.
    assert curve.scores[0] < curve.scores[-1]
