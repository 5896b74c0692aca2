import numpy as np
import pytest

from tests.features.plain import dense, sparse_of
from textlogit.arrays import summing
from textlogit.arrays.summing import sum_of


@pytest.mark.parametrize("presence", [False, True])
def test_sparse_product_matches_numpy(presence):
    random = np.random.default_rng(0)
    left, right = random.poisson(0.4, (7, 11)), random.poisson(0.4, (11, 13))
    expected = left @ (right > 0 if presence else right)
    np.testing.assert_array_equal(dense(sparse_of(left).times(sparse_of(right), 13, presence), 13), expected)


def test_stored_zeros_give_each_column_of_a_product_once():
    left = sparse_of(np.ones((2, 50)))
    left.data[:] = 0
    assert left.times(sparse_of(np.ones((50, 3))), 3).indices.tolist() == [0, 1, 2] * 2


@pytest.mark.parametrize("most_dense", [0, 1000], ids=["merged", "dense"])
@pytest.mark.parametrize("count", [1, 2, 30])
def test_the_sum_of_tables_matches_numpy(monkeypatch, most_dense, count):
    monkeypatch.setattr(summing, "_MOST_DENSE", most_dense)
    tables = np.random.default_rng(0).poisson(0.1, (count, 7, 40))
    tables[:, 3] = tables[2::5] = 0
    total = sum_of(map(sparse_of, tables), 40)
    np.testing.assert_array_equal(dense(total, 40), tables.sum(axis=0))
    assert len(total.data) == np.count_nonzero(tables.sum(axis=0))
