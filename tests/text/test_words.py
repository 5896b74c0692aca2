from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import textlogit
from textlogit import TextClassifier
from textlogit.arrays.strings import Strings
from textlogit.settings.params import Preprocess
from textlogit.text import words as module
from textlogit.text.tokenizers import tokenize
from textlogit.text.words import common_words

PLANTED = {
    "Chinese": ["不错", "难吃", "肉夹馍", "差"],
    "Japanese": ["おいしい", "ラーメン", "最悪", "ちょっと"],
    "Thai": ["อร่อย", "แย่", "น้ำ", "เร็ว"],
}


def words_of(texts, tokenizer="unicode"):
    return common_words(tokenize(Strings.of(texts), Preprocess(tokenizer))).to_list()


def among_fillers(words):
    """Return a text for each word, with random characters around it and no spaces."""
    fillers = np.random.default_rng(0).integers(0x7000, 0x7030, (len(words), 2, 5))
    return [word.join("".join(map(chr, side)) for side in sides) for word, sides in zip(words, fillers, strict=True)]


def test_spaced_words_come_by_count_without_those_that_stand_once(make_texts):
    texts = [*make_texts()[0], "once"]
    assert words_of(texts) == [word for word, count in Counter(" ".join(texts).split()).most_common() if count > 1]


@pytest.mark.parametrize("planted", PLANTED.values(), ids=PLANTED)
def test_words_without_spaces_are_found_whole(planted):
    found = words_of(among_fillers(planted * 100))
    assert sorted(word for word in found if not 0x7000 <= ord(word[0]) < 0x7030) == sorted(planted)


def test_nothing_is_joined_across_rows_punctuation_or_a_writers_spaces():
    assert sorted(words_of(["好", "吃", "难,看"] * 20)) == sorted("好吃难,看")
    assert sorted(words_of(["很 好 不错 外卖"] * 20, "whitespace")) == sorted(["很", "好", "不错", "外卖"])


@pytest.mark.parametrize("texts", [[], [""], ["好"], ["好", ""]])
def test_tiny_tables_have_no_common_words(texts):
    assert words_of(texts) == []


def test_a_sample_of_a_large_table_keeps_the_order(monkeypatch):
    monkeypatch.setattr(module, "_MOST_TOKENS", 200)
    assert words_of(["不错 ok", "不错 ok", "不错 ok wifi"] * 300 + ["ok"] * 200) == ["ok", "不错", "wifi"]


def test_a_character_is_not_listed_for_the_word_that_holds_it():
    words, labels = ["不错", "不错", "不错", "送错", "难吃", "难吃"] * 100, [*"+++---"] * 100
    found = TextClassifier().fit(among_fillers(words), labels).strongest_words(10)
    assert found["+"][0][0] == "不错"
    assert {word for word, _ in found["-"][:2]} == {"难吃", "送错"}
    assert not {word for own in found.values() for word, _ in own} & set("不错难吃送")


def test_a_model_of_format_1_lists_the_words_that_it_kept():
    [path] = Path(__file__).parent.parent.glob("*/format1.safetensors")
    model = textlogit.load(path)
    found = model.strongest_words(3)
    assert all(len(own) == 3 and set(dict(own)) <= set(model.words.to_list()) for own in found.values())
