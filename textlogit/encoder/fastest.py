"""Choosing between an encoder's own float32 and 8-bit integers, which do not suit every model."""

from dataclasses import replace
from functools import cache

import numpy as np

from textlogit.encoder.encode import encode
from textlogit.encoder.source import EncoderId
from textlogit.errors import InputError

# The squared error, as a share of how much the vectors of different texts differ. At this size no accuracy is lost.
_MOST_ERROR = 0.025
_PROBES = (
    "The parcel came two days late, and the box was open.",
    "how do i change the PIN of my card?",
    "A warm, funny film that never outstays its welcome.",
    "Shares fell 4% after the bank cut its forecast for 2019.",
    "so tired of this rain!!! #mondays",
    "Which river flows through Vienna?",
    "refund",
    "Error 502 when the client uploads a file of over 10 MB",
    "Die Suppe war kalt, aber der Kellner sehr freundlich.",
    "送餐很快，味道也不错",
)


@cache
def fastest(encoder: EncoderId) -> EncoderId:
    """Return the encoder in int8 if that changes the vectors of a few texts only slightly, and else as it is."""
    in_int8, exact = replace(encoder, int8=True), encode(encoder, _PROBES)
    try:
        rounded = encode(in_int8, _PROBES)
    except InputError:  # The rewriting does not follow every graph, such as one whose branches use its weights too.
        return encoder
    error, spread = np.square(rounded - exact).sum(), np.square(exact - exact.mean(axis=0)).sum()
    return in_int8 if 0 < error <= _MOST_ERROR * spread else encoder
