import numpy as np
import pytest

from tests.features.plain import dense
from textlogit.arrays.csr import Csr


@pytest.mark.parametrize("presence", [False, True])
def test_sparse_product_matches_numpy(presence):
    random, pair = np.random.default_rng(0), []
    for shape in (7, 11), (11, 13):
        array = random.poisson(0.4, shape).astype(np.float32)
        offsets = np.concatenate([[0], np.count_nonzero(array, axis=1).cumsum()])
        pair.append(Csr(offsets, array.nonzero()[1].astype(np.int32), array[array > 0]))
    left, right = dense(pair[0], 11), dense(pair[1], 13)
    expected = left @ (right > 0 if presence else right)
    np.testing.assert_array_equal(dense(pair[0].times(pair[1], 13, presence), 13), expected)
