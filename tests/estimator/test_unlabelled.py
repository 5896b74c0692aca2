import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.metrics import accuracy_score
from sklearn.model_selection import KFold, cross_val_score

from tests.teaching.topics import LABELS, partly_labelled
from textlogit import InputError, TextClassifier

TEXTS, GAPPY = partly_labelled(30, 60)
NUMBERS = [label and LABELS.index(label) + 1 for label in GAPPY]
FORMS = {
    "iterator": lambda: iter(GAPPY),
    "objects": lambda: np.array(GAPPY, object),
    "strings": lambda: pd.Series(GAPPY, dtype="string"),
    "categories": lambda: pd.Series(GAPPY, dtype="category"),
    "one column": lambda: pd.DataFrame({"label": GAPPY}),
    "arrow": lambda: pa.array(GAPPY),
    "floats": lambda: np.array(NUMBERS, float),
    "nullable integers": lambda: pd.Series(NUMBERS, dtype="Int64"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_gap_in_any_container_is_an_unlabelled_row(form):
    model = TextClassifier().fit(TEXTS, FORMS[form]())
    assert model.teaching_.unlabelled == 60
    assert model.classes_.tolist() == ([1, 2, 3] if form in ("floats", "nullable integers") else sorted(LABELS))
    assert model.score(TEXTS, FORMS[form]()) > 0.9


def test_a_few_gaps_are_slips_unless_there_is_a_teacher(teacher):
    with pytest.raises(InputError, match=r"labels\[30\] is missing"):
        TextClassifier().fit(TEXTS[:40], GAPPY[:40])
    assert clone(TextClassifier(teacher=teacher)).fit(TEXTS[:40], GAPPY[:40]).teaching_.unlabelled == 10
    with pytest.raises(InputError, match="is missing"):
        TextClassifier(teacher=teacher).fit(TEXTS, [None] * 90)


def test_the_score_passes_over_unlabelled_rows():
    model, weights = TextClassifier().fit(TEXTS[:6], GAPPY[:6]), np.arange(90)[::-1]
    expected = accuracy_score(GAPPY[:30], model.predict(TEXTS[:30]), sample_weight=weights[:30])
    assert model.score(TEXTS[::-1], GAPPY[::-1], weights[::-1]) == pytest.approx(expected) != 1


def test_scikit_learn_cross_validates_a_table_with_unlabelled_rows():
    texts, labels = partly_labelled(120, 150)
    folds = KFold(2, shuffle=True, random_state=0)
    assert cross_val_score(TextClassifier(), texts, labels, cv=folds, error_score="raise").min() > 0.6


def test_a_mistake_in_the_settings_is_refused_before_the_teacher_is_sought():
    with pytest.raises(InputError, match="pink"):
        TextClassifier(teacher="./gone", recall={"pink": 0.9}).fit(TEXTS, GAPPY)
