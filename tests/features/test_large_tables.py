"""A table that is counted by shards, or streamed, against the same table in memory."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from tests.build import one_label, params_of, table_of
from tests.features.plain import whole
from textlogit import limits
from textlogit.arrays import summing
from textlogit.data.examples import TEST
from textlogit.export import classifier as plain
from textlogit.features import learning, streamed
from textlogit.features.fitting import fit_features
from textlogit.features.learning import KEY_BITS
from textlogit.features.splits import featurize
from textlogit.features.statistics import Supervision
from textlogit.features.weightings import WEIGHTINGS
from textlogit.inference.storage import encoded
from textlogit.settings.params import KINDS, Kind, Ngrams, Selection
from textlogit.text.dataset import prepare
from textlogit.text.tokenized import Tokenized
from textlogit.text.tokens import Tokens
from textlogit.training.fitting import fit
from textlogit.training.scorers import score_rows

FORMS = ["plain", "weights", "columns", "tags"]


def lower_limits(monkeypatch, streaming):
    monkeypatch.setattr(limits, "SHARD_TOKENS", 400)
    monkeypatch.setattr(limits, "MAX_TOKENS_COUNTED_AT_ONCE", 400)
    if streaming:
        monkeypatch.setattr(limits, "MAX_TOKENS_IN_MATRIX", 100)


def by_key(featurizer, matrix):
    """Shards meet the n-grams in another order, so return each block's keys, and its columns in their order."""
    array = whole(streamed.whole(matrix))
    for block, span in zip(featurizer.blocks, featurizer.spans, strict=True):
        order = np.argsort(block.vocabulary.keys)
        own = array[:, span.start : span.stop]
        yield block.vocabulary.keys[order], own[:, order] if block.weighting.has_ngram_columns else own


@pytest.mark.parametrize("selection", [{}, {"min_df": 3}], ids=str)
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_counting_by_shards_gives_the_same_matrix(monkeypatch, make_texts, weighting, form, selection):
    params = params_of(kind := Kind(weighting, (1, 2), 1, (3, 3), **selection))
    dataset = prepare(table_of(*make_texts(240), form), params)
    featurizer, splits = featurize(dataset, kind, params)
    lower_limits(monkeypatch, streaming=True)
    monkeypatch.setattr(learning, "evenly_spaced", lambda rows, at_most: rows)  # The next test is about this sample.
    large_featurizer, large = featurize(dataset, kind, params)
    assert isinstance(large.test.matrix, streamed.Streamed)
    for ours, theirs in (large.train, splits.train), (large.test, splits.test):
        blocks = zip(by_key(large_featurizer, ours.matrix), by_key(featurizer, theirs.matrix), strict=True)
        for (keys, actual), (expected_keys, expected) in blocks:
            np.testing.assert_array_equal(keys, expected_keys)
            np.testing.assert_allclose(actual, expected, rtol=2e-3, atol=1e-4)


def test_a_sample_of_the_rows_sets_only_one_common_factor_of_relevance(monkeypatch, make_texts):
    params = params_of(kind := KINDS["relevance"])
    dataset = prepare(table_of(*make_texts(240), "plain"), params)
    featurizer, splits = featurize(dataset, kind, params)
    [(_, expected)] = by_key(featurizer, splits.train.matrix)
    lower_limits(monkeypatch, streaming=False)
    featurizer, splits = featurize(dataset, kind, params)
    [(_, actual)] = by_key(featurizer, splits.train.matrix)
    factor = actual.sum() / expected.sum()
    assert factor == pytest.approx(1, abs=0.15)
    np.testing.assert_allclose(actual, factor * expected, rtol=2e-3, atol=1e-4)


@pytest.mark.parametrize("form", FORMS)
def test_top_k_keeps_the_same_ngrams(monkeypatch, make_texts, form):
    params = params_of(kind := Kind("counts", (1, 2), top_k=20))
    dataset = prepare(table_of(*make_texts(240), form), params)
    expected = featurize(dataset, kind, params)[0].blocks[0].vocabulary.keys
    lower_limits(monkeypatch, streaming=True)
    assert sorted(featurize(dataset, kind, params)[0].blocks[0].vocabulary.keys) == sorted(expected)
    assert len(expected) == 20


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "form", "classes"),
    [
        *((Kind(name, (1, 2), 1, (3, 3)), "plain", 3) for name in WEIGHTINGS),
        *((KINDS["relevance"], form, 2) for form in FORMS),
        *((KINDS["relevance"], form, 40) for form in ("weights", "tags")),
        (replace(KINDS["relevance"], top_k=300), "plain", 3),
    ],
    ids=lambda value: getattr(value, "weighting", value),
)
def test_streaming_gives_the_same_report_and_model(monkeypatch, sparse_weights, make_texts, kind, form, classes):
    params = params_of(kind, epochs=2, learning_rates=[1e-4 if kind.weighting == "class_counts" else 0.3])
    params = replace(params, model=replace(params.model, refit=False, calibrate=False))
    dataset = prepare(table_of(*make_texts(300, classes, signal=0.5), form), params)
    monkeypatch.setattr(summing, "_MOST_DENSE", 20_000)  # Many classes are past it.
    fits = []
    for streaming in False, True:
        lower_limits(monkeypatch, streaming)
        fits.append(fit(dataset, params, for_report=True))
    for expected, actual in zip(*(own.results for own in fits), strict=True):
        assert (actual.run, actual.feature_count) == (expected.run, expected.feature_count)
        assert [actual.train.main, actual.test.main] == pytest.approx([expected.train.main, expected.test.main])
        np.testing.assert_allclose(
            *([point.train_loss for point in own.curve] for own in (actual, expected)), rtol=1e-4
        )
    np.testing.assert_allclose(*(score_rows(own.model.scorer, dataset, dataset.rows(TEST)) for own in fits), atol=1e-4)


def test_a_streamed_model_has_the_same_bytes_on_any_number_of_threads(monkeypatch, make_texts):
    lower_limits(monkeypatch, streaming=True)
    params, files = params_of(KINDS["relevance"], epochs=2), set()
    for threads in "1", "2", "5":
        monkeypatch.setenv("TEXTLOGIT_THREADS", threads)
        files.add(encoded(fit(prepare(table_of(*make_texts(), "weights"), params), params).model))
    assert len(files) == 1


def test_lossy_counting_keeps_the_common_ngrams_and_then_counts_them_exactly(monkeypatch):
    lower_limits(monkeypatch, streaming=False)
    monkeypatch.setattr(limits, "MAX_FEATURES", 500)
    random = np.random.default_rng(0)
    rows = [[f"w{word}" for word in random.zipf(1.3, 8)] for _ in range(2000)]
    rows[-200:] = [[*row, "late"] for row in rows[-200:]]
    supervision = Supervision(one_label(np.arange(2000) % 2))
    [block] = fit_features(Ngrams("tfidf", (1, 2)), Selection(), Tokenized(Tokens.of(rows)), supervision)[0].blocks
    keys = ({key % 2**KEY_BITS for key in plain.ngram_keys(list(map(plain.token_key, row)), 1, 2)} for row in rows)
    rows_with, kept = Counter(key for own in keys for key in own), block.vocabulary.keys.tolist()
    common = {key for key, count in rows_with.items() if count >= 20}
    assert len(rows_with) > 10 * 500 >= 10 * len(kept) and len(common) > 50
    assert common <= set(kept)
    np.testing.assert_allclose(
        block.arrays["idf"], [1 + np.log(2001 / (1 + rows_with[key])) for key in kept], rtol=1e-6
    )
