import re
import unicodedata
from collections import Counter

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from nltk.tokenize import TweetTokenizer

from textlogit.arrays.strings import Strings
from textlogit.export import classifier as plain
from textlogit.normalizing import normalized
from textlogit.parallel.threads import thread_map
from textlogit.settings.params import Preprocess
from textlogit.text.tokenizers import _normal_form, _Scanner, _unicode_role, tokenize
from textlogit.text.tokens import Tokens

# Random code points seldom meet, so the characters whose neighbours matter get half of the draws.
TRICKY = "aZ9_ .'\n\0éİßΣﬁ¨½\u0301\u200c\u200d\ufe0f\u00a0\u00ad好ｶﾞกิ👩🏽❤㈱ﷺ"
TEXTS = st.lists(st.text(st.sampled_from(TRICKY) | st.characters(codec="utf-8"), max_size=30), max_size=6)


def tokens_of(texts, **settings):
    return tokenize(Strings.of(texts), Preprocess(**settings)).to_lists()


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
    assert tokens_of([text]) == [expected.split()] == [plain.Tokenizer()(text)]


@pytest.mark.parametrize("tokenizer", ["unicode", "whitespace"])
@pytest.mark.parametrize(("capitals", "small"), [("ÜRÜN İYİ", "ürün iyi"), ("SIKICI", "sıkıcı"), ("STRASSE", "straße")])
def test_capitals_give_the_same_tokens(tokenizer, capitals, small):
    assert tokens_of([capitals], tokenizer=tokenizer) == tokens_of([small], tokenizer=tokenizer)


@pytest.mark.parametrize("tokenizer", plain.TOKENIZERS)
@given(TEXTS)
def test_tokens_and_their_keys_match_plain_python(tokenizer, texts):
    tokens = tokenize(Strings.of(texts), Preprocess(tokenizer))
    assert tokens.to_lists() == list(map(plain.Tokenizer(tokenizer), texts))
    assert tokens.keys.tolist() == list(map(plain.token_key, tokens.words.to_list()))


PARTS = [*"  \n:()a#$İ好\ud83d", "RT ", "the", "Don't", "http://t.co/x", "ß", "SS"]
PHRASES = st.lists(st.sampled_from(PARTS), max_size=3).map("".join)


@given(
    st.lists(st.lists(PHRASES, max_size=12).map("".join), max_size=6),
    st.sampled_from(list(plain.TOKENIZERS)),
    st.lists(PHRASES, max_size=3).map(tuple),
    st.fixed_dictionaries(dict.fromkeys(["clean_tweets", "stop_words", "drop_punctuation"], st.booleans())),
)
def test_cleaning_and_removing_match_plain_python(texts, tokenizer, removed, switches):
    settings = {"tokenizer": tokenizer, "remove_tokens": removed, **switches}
    assert tokens_of(texts, **settings) == list(map(plain.Tokenizer(**settings), texts))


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
@example(b"\x80", 0)  # Cut off, its bits are those of a control character.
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


def test_threads_that_meet_new_characters_at_once(monkeypatch):
    monkeypatch.setenv("TEXTLOGIT_THREADS", "5")
    scanner = _Scanner(_unicode_role, _normal_form)  # One that has met no character yet
    texts = ["".join(f"a{chr(point)}" for point in range(start, start + 150)) for start in range(0x80, 0x3100, 50)]
    found = thread_map(lambda text: scanner(Strings.of([text])).to_lists()[0], texts)
    assert list(found) == list(map(plain.Tokenizer(), texts))


def test_a_new_character_that_turns_out_to_be_a_space():
    assert _Scanner(_unicode_role, _normal_form)(Strings.of(["\u00a0", ""])).to_lists() == [[], []]


def test_a_word_of_a_million_combining_marks():
    """They are out of order, so normalizing them in one piece would take a quarter of an hour."""
    [[word, after]] = tokens_of(["X" + "\u0301\u0323" * 500_000 + " after"])
    assert (Counter(word), after) == ({"x": 1, "\u0301": 500_000, "\u0323": 500_000}, "after")


@pytest.mark.parametrize("form", ["NFKC", "NFKD"])
@given(st.text(st.sampled_from(TRICKY + "\u0323\u0f73") | st.characters(), max_size=127))
def test_shorter_runs_of_marks_are_normalized_as_unicode_says(form, text):
    assert normalized(text, form) == unicodedata.normalize(form, text)


def test_tweets_are_cleaned_and_keep_their_emoticons():
    text = "RT @someone: Sooooo #happy about $GE :) https://example.com/a"
    assert tokens_of([text], tokenizer="tweet", clean_tweets=True) == [[":", "sooo", "happy", "about", ":)"]]


def test_stop_words_punctuation_and_stems():
    texts = ["The ponies were running, and runs!", "the"]
    assert tokens_of(texts, stop_words=True) == [["ponies", "running", ",", "runs", "!"], []]
    assert tokens_of(texts, stop_words=True, drop_punctuation=True, stem=True) == [["poni", "run", "run"], []]


def test_punctuation_is_any_run_of_the_ascii_symbols_in_their_order():
    settings, text = {"tokenizer": "whitespace", "drop_punctuation": True}, "a , () :) b"
    assert tokens_of([text], **settings) == [["a", ":)", "b"]] == [plain.Tokenizer(**settings)(text)]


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
