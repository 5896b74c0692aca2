"""A model whose word vectors are folded into its weights has the scores of the model that was trained."""

from dataclasses import replace

import numpy as np
import pytest

from tests.build import table_of
from textlogit import limits
from textlogit.arrays.csr import Csr
from textlogit.features.streamed import Streamed, whole
from textlogit.features.word_vectors import WordVectors
from textlogit.settings.params import KINDS
from textlogit.text.dataset import prepare
from textlogit.text.tokens import Tokens
from textlogit.training import scorers
from textlogit.training.defaults import small_grid
from textlogit.training.runs import Run

pytestmark = pytest.mark.slow
RUN = Run("adagrad", "squared_hinge", 1, 0, 0.3, cross_weight=0.3)


def dense(table, width):
    from scipy.sparse import csr_array

    return csr_array((table.data, table.indices, table.indptr), shape=(len(table), width)).toarray()


def trained(examples, kind):
    params = small_grid()
    dataset = prepare(examples, params)
    words = ["unseen", *dataset.tokens.words.to_list()[::2]]
    vectors = np.random.default_rng(0).normal(size=(len(words), 11)).astype(np.float32)
    given = WordVectors(Tokens.of([[word] for word in words]), vectors, 1, 1.0)
    return dataset, scorers.train_scorer(dataset, np.arange(len(dataset)), kind, RUN, params, words=given)


@pytest.mark.parametrize(
    ("form", "classes", "kind", "is_streamed"),
    [
        ("plain", 2, "relevance", False),
        ("plain", 3, "tfidf", False),
        ("weights", 3, "bag_of_words", False),
        ("columns", 3, "relevance", False),
        ("tags", 3, "relevance", False),
        ("plain", 40, "relevance", False),
        ("columns", 3, "relevance", True),
    ],
)
def test_folding_keeps_the_scores(form, classes, kind, is_streamed, make_texts, sparse_weights, monkeypatch, extra):
    if is_streamed:
        for name in ("MAX_TOKENS_COUNTED_AT_ONCE", "MAX_TOKENS_IN_MATRIX", "SHARD_TOKENS"):
            monkeypatch.setattr(limits, name, 500)
    descend, expected = scorers.descend, []

    def recording(matrix, supervision, *others):
        *_, last = descend(matrix, supervision, *others)
        assert isinstance(matrix, Streamed) == is_streamed and isinstance(last[1], Csr) == (classes == 40)
        own, lanes = whole(matrix), supervision.targets.outputs.scores
        weights = (dense(last[1], lanes + 8) if classes == 40 else last[1])[: own.columns + 1, :lanes]
        sparse = dense(own.direct, own.width) + dense(own.words, len(own.spellings)) @ dense(own.spellings, own.width)
        of_vectors = own.dense @ weights[own.width : -1]
        assert of_vectors.std() > 0.05
        expected.append(sparse @ weights[: own.width] + of_vectors + weights[-1])
        yield last

    monkeypatch.setattr(scorers, "descend", recording)
    dataset, scorer = trained(table_of(*make_texts(160, classes), form), KINDS[kind])
    np.testing.assert_allclose(scorer.scores(dataset.examples.inputs), expected[0][:160], rtol=1e-4, atol=1e-4)


def test_top_k_still_bounds_the_ngrams(make_texts, extra):
    scorer = trained(table_of(*make_texts(), "plain"), replace(KINDS["relevance"], top_k=30))[1]
    assert len(scorer.featurizer.blocks[0].vocabulary) == 30
