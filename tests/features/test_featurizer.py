import pickle
from collections import Counter

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.feature_selection import chi2

from tests.build import one_label, with_rows
from tests.features.plain import assert_same_columns, dense, keys_in, table, whole
from textlogit import limits
from textlogit.data.examples import TRAIN
from textlogit.data.outputs import Outputs
from textlogit.export import classifier as plain
from textlogit.features.fitting import fit_features
from textlogit.features.splits import featurize
from textlogit.features.statistics import Supervision
from textlogit.features.weightings import WEIGHTINGS, Relevance, row_length
from textlogit.settings.params import KINDS, Kind, Params, Selection
from textlogit.text.tokenized import Tokenized
from textlogit.text.tokens import Tokens

KNOWN = 90  # The rows after these are held out.
WORDS = {"token_pattern": r"\S+"}
EVERY_KIND = [*KINDS.values(), *(Kind(name, (1, 2), 1, (2, 4), min_df=2, top_k=200) for name in WEIGHTINGS)]


@pytest.fixture(scope="module")
def texts(make_texts):
    return [*make_texts(120)[0], "", "never seen"]


@pytest.fixture(scope="module")
def y(make_texts):
    """Classes of unequal size, so that a wrong prior shows."""
    return np.unique(make_texts(120)[1], return_inverse=True)[1][:KNOWN].astype(np.int32) * (np.arange(KNOWN) > 25)


def fitted(kind, rows, y, vectors=None):
    selection, supervision = Selection(kind.min_df, kind.top_k), Supervision(one_label(y, 3))
    return fit_features(kind.ngrams, selection, Tokenized(Tokens.of(rows)), supervision, vectors)


def features(kind, texts, y):
    """Return the matrix of all texts, by what the first of them teach."""
    rows = [text.split() for text in texts]
    featurizer, trained = fitted(kind, rows[: len(y)], y)
    matrix = whole(featurizer.transform(Tokenized(Tokens.of(rows))))
    if kind.weighting != "class_shares":
        np.testing.assert_allclose(whole(trained), matrix[: len(y)], rtol=1e-6)
    return np.vstack([whole(trained), matrix[len(y) :]])


def peer(vectorizer, texts):
    return vectorizer.fit(texts[:KNOWN]).transform(texts).toarray()


@pytest.mark.parametrize("min_df", [1, 3])
@pytest.mark.parametrize("weighting", ["counts", "binary"])
@pytest.mark.parametrize("lengths", [(1, 1), (1, 3), (2, 2)])
def test_word_counts_match_scikit_learn(texts, y, weighting, lengths, min_df):
    expected = peer(CountVectorizer(ngram_range=lengths, min_df=min_df, binary=weighting == "binary", **WORDS), texts)
    assert_same_columns(features(Kind(weighting, lengths, min_df=min_df), texts, y), expected)


@pytest.mark.parametrize("weighting", ["counts", "binary"])
def test_character_counts_match_scikit_learn(texts, y, weighting):
    vectorizer = CountVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, binary=weighting == "binary")
    assert_same_columns(features(Kind(weighting, None, 0, (2, 5), min_df=2), texts, y), peer(vectorizer, texts))


@pytest.mark.parametrize("min_df", [1, 3])
def test_tfidf_matches_scikit_learn(texts, y, min_df):
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=min_df, **WORDS)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, min_df=min_df)
    expected = np.hstack([peer(words, texts), peer(characters, texts)])
    assert_same_columns(features(Kind("tfidf", (1, 2), 0, (2, 5), min_df), texts, y), expected)


@pytest.mark.parametrize(("min_df", "top_k"), [(1, 25), (4, 10), (4, 10_000)])
def test_top_k_keeps_the_highest_chi_squared(texts, y, min_df, top_k):
    counts = peer(CountVectorizer(ngram_range=(1, 2), min_df=min_df, **WORDS), texts)[:KNOWN]
    kept = features(Kind("counts", (1, 2), min_df=min_df, top_k=top_k), texts, y)[:KNOWN]
    np.testing.assert_allclose(np.sort(chi2(kept, y)[0]), np.sort(chi2(counts, y)[0])[-top_k:], atol=1e-9)


def test_class_counts_sum_each_words_count_in_each_class(texts, y):
    counts = peer(CountVectorizer(**WORDS), texts)
    np.testing.assert_array_equal(features(Kind("class_counts"), texts, y), counts @ counts[:KNOWN].T @ np.eye(3)[y])


@pytest.mark.parametrize("characters", [False, True])
def test_class_shares_describe_each_row_by_the_other_training_rows(texts, y, characters):
    counts, members = peer(CountVectorizer(**WORDS), texts), np.eye(3)[y]
    if characters:
        counts = np.hstack([counts, peer(CountVectorizer(analyzer="char_wb", ngram_range=(2, 3)), texts)])
    expected = []
    for row, own in enumerate(counts):
        others = np.flatnonzero(np.arange(KNOWN) != row)
        uses = counts[others].sum(axis=0)[:, None]
        expected.append(own @ ((counts[others].T @ members[others] - uses * members.mean(axis=0)) / (uses + 2)))
    kind = Kind("class_shares", char_range=(2, 3) if characters else None)
    np.testing.assert_allclose(features(kind, texts, y), expected, atol=1e-4)


def test_relevance_matches_its_formula(texts, y):
    kind, rows = Kind("relevance", (1, 2), 2, (3, 5)), [text.split() for text in texts]
    words, units = keys_in(rows), [list(map(plain.token_key, row)) for row in rows]
    found = (
        [plain.ngram_keys(row, 1, 2, plain.TEXT_EDGE) for row in units],
        [plain.skipping_pair_keys(row, 2, plain.TEXT_EDGE) for row in units],
        [plain.character_keys(word, 3, 5) for word in words],
    )
    columns = [
        keys_in(own[:known]) for own, known in zip(found, [KNOWN, KNOWN, len(keys_in(rows[:KNOWN]))], strict=True)
    ]
    uses, (adjacent, skipping, spelling) = table(rows, words), map(table, found, columns)
    has = [(adjacent > 0)[:KNOWN], (skipping > 0)[:KNOWN], (uses > 0)[:KNOWN].astype(float) @ (spelling > 0)]
    by_class = [np.eye(3)[y].T @ block for block in has]
    prior = np.hstack(by_class).sum(axis=1, keepdims=True) / np.hstack(by_class).sum()

    def weighted(rows, columns, idf):
        """Return the rows at length 1, and the lengths that they had."""
        idf = dict(zip(columns, idf, strict=True))
        values, lengths = zip(
            *(plain.tfidf(Counter(filter(idf.__contains__, row)), idf.get) for row in rows), strict=True
        )
        return table(values, columns), lengths

    idf, emphasis = [], []
    for counts, weight in zip(by_class, [1, 0.65, 0.8], strict=True):
        df = counts.sum(axis=0)
        idf.append((1 + np.log((1 + KNOWN) / (1 + np.minimum(df, KNOWN)))) ** Relevance.IDF_POWER)
        labels = (counts + Relevance.SMOOTHING * prior) / (df + Relevance.SMOOTHING)
        divergence = (labels * np.log(labels / prior)).sum(axis=0)
        emphasis.append(weight * (divergence + Relevance.DIVERGENCE_FLOOR) ** Relevance.DIVERGENCE_POWER)
    (first, _), (second, _), (by_word, lengths) = map(weighted, found, columns, idf)
    first, second, by_word = first * emphasis[0], second * emphasis[1], by_word * emphasis[2]
    shares = weighted(rows, words, lengths)[0]
    # The words of a row count as if they shared no character n-gram.
    squares = (first**2).sum(axis=1) + (second**2).sum(axis=1) + shares**2 @ (by_word**2).sum(axis=1)
    expected = (
        np.hstack([first, second, shares @ by_word])
        * row_length(Outputs(3, exclusive=True))
        / np.sqrt(squares[:KNOWN].mean())
    )
    assert_same_columns(features(kind, texts, y), expected)


@pytest.mark.parametrize("kind", EVERY_KIND, ids=lambda kind: kind.weighting)
def test_nothing_is_learnt_from_held_out_rows(make_dataset, kind):
    dataset = make_dataset()
    rows = zip(dataset.tokens.to_lists(), dataset.split, strict=True)
    tokens = [row if part == TRAIN else ["leak", *row[::-1]] for row, part in rows]
    altered = with_rows(dataset, tokens, np.where(dataset.split == TRAIN, dataset.targets.y, 0))
    (first, first_splits), (second, second_splits) = (featurize(one, kind, Params()) for one in (dataset, altered))
    assert pickle.dumps(first) == pickle.dumps(second)
    np.testing.assert_array_equal(whole(first_splits.train.matrix), whole(second_splits.train.matrix))


@pytest.mark.parametrize("kind", EVERY_KIND, ids=lambda kind: kind.weighting)
def test_rows_without_tokens_are_zero(kind):
    matrix = features(kind, ["", "", "", "word"], np.arange(3, dtype=np.int32))
    assert len(matrix) == 4 and not matrix.any()


@pytest.mark.parametrize("lanes", [1, 3, 8, 19])
def test_scores_are_the_product_with_the_whole_matrix(texts, y, lanes):
    random, rows = np.random.default_rng(0), [text.split() for text in texts[:KNOWN]]
    matrix = fitted(KINDS["relevance"], rows, y, random.standard_normal((KNOWN, 5), np.float32))[1]
    weights = random.standard_normal((matrix.columns + 9, lanes), np.float32)
    expected = whole(matrix) @ weights[: matrix.columns] + weights[matrix.columns]
    np.testing.assert_allclose(matrix.scores(weights, lanes), expected, atol=1e-5)


def test_a_full_vocabulary_keeps_the_commonest_ngrams(monkeypatch, texts, y):
    monkeypatch.setattr(limits, "MAX_FEATURES", 40)
    rows_with = peer(CountVectorizer(ngram_range=(1, 2), binary=True, **WORDS), texts)[:KNOWN].sum(axis=0)
    kept = features(Kind("binary", (1, 2)), texts, y)[:KNOWN].sum(axis=0)
    assert 20 < len(kept) <= 40  # N-grams that are equally rare go together.
    assert np.sort(kept).tolist() == np.sort(rows_with)[-len(kept) :].tolist()


def test_only_dense_weights_limit_the_vocabulary_by_the_classes(monkeypatch, make_dataset):
    dataset, kind = make_dataset(classes=3), Kind("binary", (1, 2))
    everything = featurize(dataset, kind, Params())[1].train.matrix.width
    monkeypatch.setattr(limits, "MAX_WEIGHTS", 3 * 40)
    assert 20 < featurize(dataset, kind, Params())[1].train.matrix.width <= 40
    assert featurize(dataset, kind, Params(), for_sparse_weights=True)[1].train.matrix.width == everything


def test_a_large_vocabulary_drops_the_pairs_of_one_row_but_no_word(monkeypatch, texts, y):
    monkeypatch.setattr(limits, "MAX_FEATURES_WITH_LONE_NGRAMS", 100)
    words, pairs = CountVectorizer(**WORDS), CountVectorizer(ngram_range=(2, 2), min_df=2, **WORDS)
    assert_same_columns(features(Kind("counts", (1, 2)), texts, y), np.hstack([peer(words, texts), peer(pairs, texts)]))


@pytest.mark.parametrize("kind", [Kind("relevance", (1, 1), 0, (4, 5)), Kind("relevance", (1, 1), 0, (3, 5), min_df=2)])
def test_a_word_with_no_known_character_ngram_adds_nothing_to_the_class_sums(kind):
    """Its share of the row is 0, and a sum of 0 is how the sparse product knows a column that it has not yet met."""
    rows, y = [["a", "long", chr(0x4E00 + row), "b"] for row in range(300)], np.arange(300, dtype=np.int32) % 3
    matrix = fitted(kind, rows, y)[1]
    assert (matrix.words.data == 0).any()
    sums = Supervision(one_label(y)).class_table(matrix, presence=False)
    np.testing.assert_allclose(dense(sums, matrix.width), np.eye(3)[y].T @ whole(matrix), rtol=1e-5, atol=1e-20)
