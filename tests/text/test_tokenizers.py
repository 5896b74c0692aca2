import re
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.tokenize import TweetTokenizer

from textlogit.arrays.strings import Strings
from textlogit.settings.params import Preprocess
from textlogit.text.tokenizers import _ATTACHED, _UNSPACED, tokenize
from textlogit.text.tokens import Tokens

# Random code points seldom meet, so the characters whose neighbours matter get half of the draws.
TRICKY = "aZ9_ .'\n\0éİßΣﬁ¨½\u0301\u200c\u200d\ufe0f\u00a0\u00ad好ｶﾞกิ👩🏽❤㈱ﷺ"
TEXTS = st.lists(st.text(st.sampled_from(TRICKY) | st.characters(codec="utf-8"), max_size=30), max_size=6)


def tokens_of(texts, **settings):
    return tokenize(Strings.of(texts), Preprocess(**settings)).to_lists()


def plain_role(character):
    """Letter, single, ASCII single, mark, joiner or space."""
    category = unicodedata.category(character)
    if character == "\u200d":
        return "J"
    if category.startswith("M") or _ATTACHED.match(character):
        return "M"
    if category.startswith("Z") or category in ("Cc", "Cf"):
        return " "
    if re.match(r"\w", character) and not _UNSPACED.match(character):
        return "L"
    return "A" if character.isascii() else "S"


def plain_cut(text):
    roles = "".join(map(plain_role, text))
    return [text[slice(*found.span())] for found in re.finditer("L[LMJ]*|[SA](?:JS|[MJ])*|[MJ]+", roles)]


def plain_tokens(text):
    # ASCII is lowered first. That shows only in a letter with a mark, whose capital alone has a composed form.
    text = re.sub("[A-Z]", lambda found: found[0].lower(), text)
    words = [re.sub("[‘’]", "'", re.sub("[“”]", '"', word)) for word in plain_cut(text)]
    words = [re.sub("[\u00ad\u2060]", "", word) for word in words]
    return [token for word in words for token in plain_cut(caseless(word))]


def caseless(word):
    lowered = unicodedata.normalize("NFKC", word).lower().upper().lower()
    return unicodedata.normalize("NFKC", lowered.replace("i\u0307", "i"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("NOT good, isn't it?!", "not good , isn ' t it ? !"),
        ("no\tnever\r\nnor", "no never nor"),
        ("snake_case 3rd $5", "snake_case 3rd $ 5"),
        ("Cafe\u0301 CAFÉ", "café café"),
        ("नमस्ते दुनिया", "नमस्ते दुनिया"),
        ("ΟΔΟΣ Москва", "οδος москва"),
        ("不好吃，iPhone很好", "不 好 吃 , iphone 很 好"),
        ("ＦＵＬＬ ﬁne ｶﾞ", "full fine ガ"),
        ("good😀😀bad", "good 😀 😀 bad"),
        ("👍🏽👍", "👍🏽 👍"),
        ("a👨\u200d👩\u200d👧b", "a 👨\u200d👩\u200d👧 b"),
        ("❤\ufe0f\u200d🔥❤\ufe0f", "❤\ufe0f\u200d🔥 ❤\ufe0f"),
        ("\ufeffa\u00a0b\u200bc\0d", "a b c d"),
        ("Won\u00adder\u00adful \u00ad", "wonderful"),
        ("“Isn’t”", '" isn \' t "'),
        ("half\ud83d pair", "half ? pair"),
        (" \n", ""),
    ],
)
def test_default_tokenizer(text, expected):
    assert tokens_of([text]) == [expected.split()]


@pytest.mark.parametrize("tokenizer", ["unicode", "whitespace"])
@pytest.mark.parametrize(("capitals", "small"), [("ÜRÜN İYİ", "ürün iyi"), ("SIKICI", "sıkıcı"), ("STRASSE", "straße")])
def test_capitals_give_the_same_tokens(tokenizer, capitals, small):
    assert tokens_of([capitals], tokenizer=tokenizer) == tokens_of([small], tokenizer=tokenizer)


@given(TEXTS)
def test_default_tokenizer_matches_plain_python(texts):
    assert tokens_of(texts) == [plain_tokens(text) for text in texts]


@given(TEXTS)
def test_whitespace_tokenizer_matches_split(texts):
    assert tokens_of(texts, tokenizer="whitespace") == [
        re.sub("i\u0307|ı", "i", text.casefold()).split() for text in texts
    ]


@given(TEXTS, st.sampled_from([Preprocess(), Preprocess("whitespace"), Preprocess(remove_tokens=("a",))]))
def test_words_are_distinct_and_numbered_by_first_use(texts, settings):
    tokens = tokenize(Strings.of(texts), settings)
    assert tokens.words.to_list() == list(dict.fromkeys(word for row in tokens.to_lists() for word in row))
    np.testing.assert_array_equal(tokens.keys, Tokens.of([tokens.words.to_list()]).keys)


@given(st.binary(max_size=40), st.integers(0, 40))
def test_broken_utf8_in_one_row_leaves_the_next_alone(data, cut):
    offsets = np.array([0, min(cut, len(data)), len(data), len(data) + 2])
    assert tokenize(Strings(np.frombuffer(data + b"ok", np.uint8), offsets), Preprocess()).to_lists()[2] == ["ok"]


@pytest.mark.parametrize("threads", ["1", "3"])
def test_a_table_that_is_cut_into_pieces_and_outgrows_the_word_table(monkeypatch, threads):
    monkeypatch.setenv("TEXTLOGIT_THREADS", threads)
    texts = [f"Word{row} É{row % 7} and{row % 1000} more" for row in range(70_000)]
    assert tokens_of(texts) == [text.lower().split() for text in texts]


def test_more_new_characters_than_one_look_can_list():
    text = "".join(map(chr, range(0x4E00, 0x9FFF)))
    assert tokens_of([text]) == [list(text)]


def test_tweets_are_cleaned_and_keep_their_emoticons():
    text = "RT @someone: Sooooo #happy about $GE :) https://example.com/a"
    assert tokens_of([text], tokenizer="tweet", clean_tweets=True) == [[":", "sooo", "happy", "about", ":)"]]


def test_stop_words_punctuation_and_stems():
    texts = ["The ponies were running, and runs!", "the"]
    assert tokens_of(texts, stop_words=True) == [["ponies", "running", ",", "runs", "!"], []]
    assert tokens_of(texts, stop_words=True, drop_punctuation=True, stem=True) == [["poni", "run", "run"], []]


def test_removed_phrases_go_whole_and_never_across_rows():
    texts = ["sad :( Very: sad", "ends with :", "( starts", ":(", ""]
    expected = [["sad", ":", "sad"], ["ends", "with", ":"], ["(", "starts"], [], []]
    assert tokens_of(texts, remove_tokens=(":(", "VERY", " ", "absent")) == expected


TWEET_PARTS = [*"  \n.aD8:;()-+@#&<>'é好😀", "555", "1234", "looool", "&amp;", "&#49;", "http://t.co/x", ".com", "@me"]


@given(st.lists(st.lists(st.sampled_from(TWEET_PARTS), max_size=25).map("".join), max_size=8))
def test_tweets_cut_into_pieces_give_nltks_tokens(texts):
    texts = [*texts, "call +1 (555) 123 4567 now . . . or :D"]
    peer = TweetTokenizer(preserve_case=False, strip_handles=True, reduce_len=True)
    assert tokens_of(texts, tokenizer="tweet") == [peer.tokenize(text) for text in texts]
