import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import binom, norm
from sklearn.metrics import average_precision_score

from textlogit import InputError, TextClassifier, load
from textlogit.training.bounds import RISK, Candidates, for_wider_scores, precision_threshold, recall_threshold
from textlogit.training.metrics import average_precision, standard_error


def test_a_precision_needs_as_many_right_answers_as_the_binomial_says():
    enough = next(rows for rows in range(1, 200) if binom.sf(rows - 1, rows, 0.95) <= RISK / 2)

    def threshold(rows, copies=1):
        units = np.repeat(np.arange(rows), copies)
        return precision_threshold(Candidates(1 - units / 1e4, np.ones(len(units), bool), units), 0.95)

    assert enough == 72  # As docs/decisions.md says
    assert threshold(enough) == 1 - (enough - 1) / 1e4
    assert threshold(enough - 1) is None
    assert threshold(enough - 1, copies=10) is None


def test_a_precision_holds_for_calibrated_answers_and_wastes_few():
    """With confidences spread evenly from 0.5 to 1, those from t are right in (1 + t) / 2."""
    random, thresholds = np.random.default_rng(0), []
    for _ in range(200):
        confidence = random.uniform(0.5, 1, 2000)
        candidates = Candidates(confidence, random.random(2000) < confidence, np.arange(2000))
        thresholds.append(precision_threshold(candidates, 0.9))
    assert np.mean(np.array(thresholds) >= 0.8) >= 1 - RISK
    assert np.median(thresholds) < 0.86


def test_a_recall_takes_the_order_statistic_that_the_binomial_says():
    needed = next(rows for rows in range(101) if binom.sf(rows - 1, 100, 0.8) <= RISK)
    confidence = np.arange(100, 0, -1) / 100
    assert recall_threshold(confidence, np.arange(100), 0.8) == confidence[needed - 1]
    assert recall_threshold(confidence[:5], np.arange(5), 0.8) is None


@pytest.mark.parametrize("level", [0.5, 0.8, 0.95, 0.99])
def test_a_recall_holds_where_the_saved_model_spreads_its_scores_wider(level):
    """The label's rows have normal log-odds: with a deviation of 2 when held out, and of 2.15 in the saved model."""
    random, recalls = np.random.default_rng(0), []
    for _ in range(200):
        confidence = expit(random.normal(1, 2, 3000))
        threshold = for_wider_scores(recall_threshold(confidence, np.arange(3000), level), confidence)
        recalls.append(norm.sf(logit(threshold), 1, 2.15))
    assert np.mean(np.array(recalls) >= level) >= 0.9
    assert np.mean(recalls) < level + 0.025


def test_average_precision_and_its_error_match_scikit_learn_and_a_bootstrap():
    random = np.random.default_rng(0)
    has_label = random.random(1500) < 0.2
    leads = (has_label + random.normal(size=1500)).round(1)  # With ties
    measure = average_precision(has_label, leads)
    resampled = [average_precision_score(has_label[r], leads[r]) for r in random.integers(1500, size=(300, 1500))]
    assert measure.value == pytest.approx(average_precision_score(has_label, leads))
    assert standard_error(measure.influence) == pytest.approx(np.std(resampled), rel=0.15)


def test_a_model_abstains_below_its_threshold_also_from_its_file(make_texts, tmp_path):
    TextClassifier(precision=0.95).fit(*make_texts(1500, signal=0.2)).save(tmp_path / "model")
    model, (texts, labels) = load(tmp_path / "model"), make_texts(3000, signal=0.2, seed=1)
    answers, confidence = model.predict(texts), model.predict_proba(texts).max(axis=1)
    is_given = np.array([answer is not None for answer in answers])
    assert 0.3 < is_given.mean() < 0.95
    assert confidence[is_given].min() > confidence[~is_given].max()
    assert np.mean(answers[is_given] == np.array(labels)[is_given]) >= 0.95
    assert model.predict_labels(texts) == [[] if answer is None else [answer] for answer in answers]


def test_two_labels_keep_their_promises_together(make_texts):
    model = TextClassifier(recall={"class 00": 0.95}, precision={"class 01": 0.97}).fit(*make_texts(2400, signal=0.2))
    texts, labels = make_texts(6000, signal=0.2, seed=1)
    answers, labels = model.predict(texts), np.array(labels)
    assert np.mean(answers[labels == "class 00"] == "class 00") >= 0.95
    assert np.mean(labels[answers == "class 01"] == "class 01") >= 0.97


@pytest.mark.parametrize(
    "settings", [{"precision": 0.95}, {"precision": {"class 00": 0.97}}, {"recall": {"class 00": 0.9}}]
)
def test_promises_hold_with_several_labels_a_row(make_texts, settings):
    def table(rows, seed):
        first, second = make_texts(rows, 4, seed=seed), make_texts(rows, 4, seed=seed + 10)
        return [f"{a} {b}" for a, b in zip(first[0], second[0], strict=True)], list(
            map(set, zip(first[1], second[1], strict=True))
        )

    texts, truth = table(4000, 1)
    given = list(map(set, TextClassifier(**settings).fit(*table(1800, 0)).predict_labels(texts)))
    [(kind, level)] = settings.items()
    judged, level = ({"class 00"}, level["class 00"]) if isinstance(level, dict) else (set().union(*truth), level)
    right = sum(len(own & true & judged) for own, true in zip(given, truth, strict=True))
    share = right / sum(len(own & judged) for own in (truth if kind == "recall" else given))
    assert level - 0.01 <= share < 0.999  # The new rows are a sample too.


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"precision": 0.999}, r"cannot support a precision of 99.9%. The most that they support is --precision 0\.9"),
        ({"precision": 95}, "a share above 0 and below 1"),
        ({"recall": 0.8}, "as LABEL=0.8"),
        ({"recall": {"other": 0.8}}, "names the label 'other'; choose from 'class 00'"),
        ({"recall": {"class 00": 0.8}, "precision": {"class 00": 0.8}}, "cannot keep two promises"),
        ({"recall": {"class 00": 0.8}, "precision": {"CLASS 00": 0.8}}, "cannot keep two promises"),
        ({"metric": "average_precision"}, "two classes"),
    ],
)
def test_what_cannot_be_promised_is_refused(make_texts, settings, message):
    with pytest.raises(InputError, match=message):
        TextClassifier(**settings).fit(*make_texts())


def test_the_precision_that_a_refusal_offers_can_be_had(make_texts):
    with pytest.raises(InputError) as refusal:
        TextClassifier(precision=0.999).fit(*make_texts())
    offered = float(str(refusal.value).split("--precision ")[1].split(";")[0])
    assert TextClassifier(precision=offered).fit(*make_texts()).model_.head.promised[0].level == offered


@pytest.mark.parametrize("labels", [(False, True), (0.0, 1.0), (3, 7)])
def test_a_promise_names_a_label_in_its_own_type(make_texts, labels):
    texts, names = make_texts(classes=2)
    model = TextClassifier(recall={labels[1]: 0.8}).fit(texts, [labels[name == "class 01"] for name in names])
    assert model.model_.head.promised[0].label == 1


def test_a_precision_that_all_answers_reach_needs_no_abstaining(make_texts):
    assert None not in TextClassifier(precision=0.4).fit(*make_texts()).predict(["", *make_texts(seed=1)[0]])


def test_an_explanation_says_that_the_model_abstains(make_texts):
    explanation = TextClassifier(precision=0.95).fit(*make_texts(1500, signal=0.2)).explain("")
    assert explanation.predicted is None and "(the model abstains)" in str(explanation)
