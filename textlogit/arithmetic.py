"""Small pieces of whole-number arithmetic, under names that say what they do."""

from numpy import ndarray


def ceil_div(dividend: int, divisor: int) -> int:
    """Divide and round up, exactly: going through a float would be wrong for large numbers."""
    return -(-dividend // divisor)


def evenly_spaced(rows: ndarray, at_most: int) -> ndarray:
    """Return every n-th row, from the first, for the smallest n that leaves no more than `at_most`."""
    return rows[:: max(ceil_div(len(rows), at_most), 1)]
