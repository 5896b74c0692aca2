"""Weights in two bytes each: the upper half of a float32, known as bfloat16. It has the full range, and eight bits."""

import numpy as np
from numpy import ndarray


def round_to_half(weights: ndarray) -> None:
    """Round in place. Each weight moves by at most 0.4%, far less than another order of the rows would move it."""
    bits = weights.view(np.uint32)
    bits += 0x8000
    bits &= 0xFFFF0000


def packed(weights: ndarray) -> ndarray:
    """Return the upper halves if that loses nothing, and otherwise the weights as they are."""
    halves = weights.view("<u2")
    return weights if halves[:, ::2].any() else halves[:, 1::2].copy()


def unpacked(stored: ndarray) -> ndarray:
    return np.left_shift(stored, 16, dtype=np.uint32).view(np.float32) if stored.dtype == np.uint16 else stored
