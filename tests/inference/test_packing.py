import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from textlogit.inference.packing import pack, unpack


def round_trip(array):
    [entry], planes = pack({"own": array})
    unpacked = unpack(entry, planes)
    assert (unpacked.dtype, unpacked.shape, unpacked.tobytes()) == (array.dtype, array.shape, array.tobytes())
    assert not planes


@given(
    arrays(np.float32, array_shapes(max_dims=2, min_side=0))
    | arrays(np.uint8, array_shapes(max_dims=1, min_side=0))
    | arrays(np.uint64, array_shapes(max_dims=1, min_side=0))
)
def test_an_array_comes_back_bit_for_bit(array):
    round_trip(array)


@pytest.mark.parametrize("array", [np.zeros(10**6, np.float32), np.arange(12, dtype=np.float32).reshape(3, 4).T])
def test_so_do_many_zeros_and_an_array_in_another_order(array):
    round_trip(array)


def test_planes_hold_the_bytes_of_the_differences_and_those_of_zeros_are_left_out():
    planes = pack({"keys": np.uint64([5, 7, 0x030008])})[1]
    assert {name: list(zlib.decompress(plane)) for name, plane in planes.items()} == {
        "keys/0": [5, 2, 1],
        "keys/2": [0, 0, 3],
    }
