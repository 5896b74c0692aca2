import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.features.plain import dense, keys_in, table
from textlogit.arrays.strings import Strings
from textlogit.arrays.vocabulary import Vocabulary
from textlogit.export import classifier as plain
from textlogit.features.counter import Patterns, characters_of, count, word_counts, words_of
from textlogit.limits import MAX_SPELLED_CHARACTERS
from textlogit.parallel import shards
from textlogit.text.tokens import Tokens

WORD = st.text(st.sampled_from("ab好😀") | st.characters(codec="utf-8"), min_size=1, max_size=7)
ROWS = st.lists(st.lists(st.sampled_from("abc") | WORD, max_size=12), min_size=1, max_size=8)
RANGES = st.lists(st.integers(1, 8), min_size=2, max_size=2).map(sorted)


def assert_counted(counts, vocabulary, rows, known=None):
    """`rows` list their n-grams' keys. The vocabulary has those of the first `known` rows."""
    assert sorted(vocabulary.keys.tolist()) == sorted(keys_in(rows[:known]))
    np.testing.assert_array_equal(counts, table(rows, vocabulary.keys.tolist()))


def units_of(rows):
    return [list(map(plain.token_key, row)) for row in rows]


@given(ROWS, RANGES, st.integers(0, 8), st.booleans(), st.integers(1, 8))
def test_word_ngrams_match_plain_python(rows, lengths, skip, edges, known):
    patterns, vocabulary = Patterns.words(*lengths, skip, edges), Vocabulary()
    learnt = count(words_of(Tokens.of(rows[:known])), patterns, vocabulary, grow=True)
    counts = count(words_of(Tokens.of(rows)), patterns, vocabulary)
    learnt, counts = (dense(sparse.join_every(len(patterns)), len(vocabulary)) for sparse in (learnt, counts))
    edge = plain.TEXT_EDGE if edges else 0
    keys = [plain.ngram_keys(row, *lengths, edge) + plain.skipping_pair_keys(row, skip, edge) for row in units_of(rows)]
    assert_counted(counts, vocabulary, keys, known)
    np.testing.assert_array_equal(learnt, counts[:known])


@given(st.lists(WORD, max_size=10), RANGES)
def test_character_ngrams_match_plain_python(words, lengths):
    vocabulary = Vocabulary()
    counts = count(characters_of(Strings.of(words)), Patterns.characters(*lengths), vocabulary, grow=True)
    assert_counted(dense(counts, len(vocabulary)), vocabulary, [plain.character_keys(word, *lengths) for word in words])


@given(ROWS)
def test_word_counts_have_the_columns_of_the_words(rows):
    tokens = Tokens.of(rows)
    expected = [[row.count(word) for word in tokens.words.to_list()] for row in rows]
    assert dense(word_counts(tokens), len(tokens.words)).tolist() == expected


@pytest.mark.parametrize("threads", ["1", "2", "5"])
def test_shards_number_ngrams_as_one_thread_does(monkeypatch, make_texts, threads):
    rows, patterns = [text.split() for text in [*make_texts(200)[0], "", ""]], Patterns.words(1, 2)
    alone, sharded = Vocabulary(), Vocabulary()
    count(words_of(Tokens.of(rows)), patterns, alone, grow=True)
    monkeypatch.setenv("TEXTLOGIT_THREADS", threads)
    monkeypatch.setattr(shards, "SMALLEST_SHARD", 16)
    for grow in True, False:
        counts = dense(count(words_of(Tokens.of(rows)), patterns, sharded, grow), len(alone))
        assert_counted(counts, sharded, [plain.ngram_keys(row, 1, 2) for row in units_of(rows)])
    assert sharded.keys.tolist() == alone.keys.tolist()


def test_only_the_start_of_a_long_word_is_spelled():
    counts = count(characters_of(Strings.of(["é" * 5000, "é"])), Patterns.characters(1, 1), Vocabulary(), grow=True)
    assert counts.data.tolist() == [MAX_SPELLED_CHARACTERS, 1]


def test_a_long_row_among_short_ones():
    rows = [["a"], [f"w{at % 20_000}" for at in range(60_000)], [], ["w1", "w2"]]
    vocabulary = Vocabulary()
    counts = count(words_of(Tokens.of(rows)), Patterns.words(1, 2), vocabulary, grow=True)
    assert_counted(dense(counts, len(vocabulary)), vocabulary, [plain.ngram_keys(row, 1, 2) for row in units_of(rows)])
