"""Tables with next to nothing to learn from."""

import numpy as np
import pytest

from textlogit import InputError, TextClassifier, load

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("max_size", [None, "50kB"])
@pytest.mark.parametrize("tags", [False, True])
@pytest.mark.parametrize("classes", [2, 40])
def test_texts_without_ngrams_give_one_answer_to_everything(sparse_weights, tmp_path, classes, tags, max_size):
    y = [*range(classes), *[1] * 50]
    texts = [" " * (row % 3) for row in range(len(y))]
    TextClassifier(max_size=max_size).fit(texts, [[label] for label in y] if tags else y).save(tmp_path / "model")
    model = load(tmp_path / "model")
    of_empty, of_word = model.predict_proba(["", "word"])
    np.testing.assert_array_equal(of_empty, of_word)
    assert of_empty.argmax() == 1
    assert model.explain("word").words == [("word", 0)]
    assert not any(model.strongest_words().values())


@pytest.mark.parametrize("max_size", [None, "50kB"])
@pytest.mark.parametrize("classes", [2, 3, 40])
def test_one_row_for_each_class_is_learnt(sparse_weights, classes, max_size):
    texts = [chr(0x4E00 + label) for label in range(classes)]
    assert TextClassifier(max_size=max_size).fit(texts, texts).predict(texts).tolist() == texts


@pytest.mark.parametrize("y", [["a", "b"], [["a"], ["b"]]])
def test_weights_that_are_all_zero_are_refused(y):
    with pytest.raises(InputError, match="not all may be zero"):
        TextClassifier().fit(["one", "two"], y, sample_weight=[0, 0])
