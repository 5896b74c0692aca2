"""The default descent and the prediction product in plain Numba, as fast as they can be made without `simd.py`.

Indices are unsigned, which spares Numba's test for negative ones. A size that a loop is built with is a constant that
LLVM can unroll by, at the price of compiling again for each size. A size of 0 is read at run time, as the kernels do.
"""

from functools import cache

import numba
import numpy as np
from numpy import ndarray

from textlogit.kernels.compiler import Kernel
from textlogit.kernels.sparse import Rows

_compiled = numba.njit(fastmath=True, error_model="numpy")
_ZERO, _ONE, _TWO = np.float32(0), np.float32(1), np.float32(2)


@cache
def product(fixed_outputs: int) -> Kernel:
    @_compiled
    def multiply(matrix: Rows, weights: ndarray, out: ndarray) -> None:
        indptr, indices, data = matrix
        outputs = fixed_outputs or weights.shape[1]
        for row in range(len(out)):
            start, stop = np.uint64(indptr[row]), np.uint64(indptr[row + 1])
            if outputs < 8:  # So few scores are faster one by one, each summed in a register.
                for k in range(outputs):
                    total = _ZERO
                    for at in range(start, stop):
                        total += data[at] * weights[np.uint32(indices[at]), k]
                    out[row, k] = total
            else:
                for at in range(start, stop):
                    column, x = np.uint32(indices[at]), data[at]
                    for k in range(outputs):
                        out[row, k] += x * weights[column, k]

    return multiply


@cache
def descent(fixed_runs: int, fixed_outputs: int) -> Kernel:
    @_compiled
    def descend(matrix: Rows, y: ndarray, order: ndarray, rates: ndarray, table: ndarray) -> None:
        """AdaGrad on the squared hinge. A row of `table` has a feature's weights, run by run, and then its sums."""
        indptr, indices, data = matrix
        runs = fixed_runs or len(rates)
        outputs = fixed_outputs or table.shape[1] // runs - 1
        lanes = runs * outputs
        scores, moves = np.empty(lanes, np.float32), np.empty(outputs, np.float32)
        moving = np.empty(outputs, np.uint64)
        for row in order:
            start, stop = np.uint64(indptr[row]), np.uint64(indptr[row + 1])
            if lanes < 8:
                for lane in range(lanes):
                    total = _ZERO
                    for at in range(start, stop):
                        total += data[at] * table[np.uint32(indices[at]), lane]
                    scores[lane] = total
            else:
                scores[:] = 0
                for at in range(start, stop):
                    column, x = np.uint32(indices[at]), data[at]
                    for lane in range(lanes):
                        scores[lane] += x * table[column, lane]
            own = y[row] - (outputs == 1)  # The one score of two classes is the second class's.
            for run in range(runs):
                first, sums, square, count = np.uint64(run * outputs), np.uint64(lanes + run), _ZERO, 0
                for k in range(outputs):
                    sign = _ONE if k == own else -_ONE
                    slope = -_TWO * sign * min(max(_ONE - sign * scores[run * outputs + k], _ZERO), _ONE)
                    square += slope * slope
                    moves[k], moving[count] = rates[run] * slope, k
                    count += slope != 0
                for at in range(start, stop if count else start):
                    column, x = np.uint32(indices[at]), data[at]
                    table[column, sums] += x * x * square
                    damped = x / np.sqrt(_ONE + table[column, sums])
                    if 8 * count < outputs:  # Like the kernel, skip the scores that are already right.
                        for place in range(count):
                            table[column, first + moving[place]] -= damped * moves[moving[place]]
                    else:
                        for k in range(outputs):
                            table[column, first + np.uint64(k)] -= damped * moves[k]

    return descend
