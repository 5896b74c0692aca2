import pytest

from textlogit.arrays.strings import Strings
from textlogit.report.shading import located, shortened
from textlogit.settings.params import Preprocess
from textlogit.text.tokenizers import tokenize


@pytest.mark.parametrize(
    ("settings", "text", "expected"),
    [
        (Preprocess(), " Not  ＧＯＯＤ,Straße ﬁne。好吃", ["Not", "ＧＯＯＤ", ",", "Straße", "ﬁne", "。", "好", "吃"]),
        (Preprocess("whitespace"), "Straße, OK?", ["Straße,", "OK?"]),
        (Preprocess(remove_tokens=("so bad", ":(")), "so bad :( good", ["good"]),
        (
            Preprocess("tweet", clean_tweets=True, stop_words=True, drop_punctuation=True, stem=True),
            "@ann I am #Happy, Running! :) https://example.com",
            ["Happy", "Running", ":)"],
        ),
    ],
)
def test_shading_finds_the_words_as_they_were_written(settings, text, expected):
    words = [(word, at + 1.0) for at, word in enumerate(tokenize(Strings.of([text]), settings).to_lists()[0])]
    pieces = list(located(text, words, settings))
    assert "".join(piece for piece, _ in pieces) == text
    assert [piece for piece in pieces if piece[1]] == [(word, at + 1.0) for at, word in enumerate(expected)]


def test_a_long_text_keeps_its_decisive_passage():
    pieces = [("filler ", 0.01)] * 500 + [("dreadful", 2.0)] + [(" filler", 0.01)] * 500
    text = "".join(piece for piece, _ in shortened(pieces))
    assert "dreadful" in text and "[…]" in text
    assert len(text) < 600
