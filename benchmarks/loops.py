"""The kernels' two hot loops beside those of `plain_loops.py`, on the same matrix and with the same results.

    python -m benchmarks.loops TABLE...

prints, as JSON, the times of the jobs that prefetch. `internals.py` runs that in copies of the package.
"""

import json
import sys
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from numpy import ndarray

from benchmarks import plain_loops
from benchmarks.measure import Table, read_table, timed
from textlogit import TextClassifier
from textlogit.arrays.csr import Csr
from textlogit.arrays.weight_tables import product
from textlogit.data.targets import Targets
from textlogit.features.matrix import Matrix
from textlogit.features.splits import fit_rows
from textlogit.features.statistics import Supervision
from textlogit.features.streamed import whole
from textlogit.inference.weights import Weights
from textlogit.kernels.optimizers import OPTIMIZERS
from textlogit.settings.params import KINDS, Params, Train
from textlogit.training import descent
from textlogit.training.runs import Run

EPOCHS = 3
_RATES = {"one rate": (1.0,), "three rates": (0.3, 1.0, 3.0)}  # A default fit, and a small grid
_REPEATS = 5


@dataclass(frozen=True)
class Problem:
    """A table's `relevance` matrix with every entry written out, and the bias as a column, so any loop can read it."""

    matrix: Matrix
    targets: Targets

    @staticmethod
    def of(table: Table) -> "Problem":
        part = fit_rows(table.dataset(Params()), KINDS["relevance"], table.rows[0], Params())[1]
        matrix, rows = whole(part.matrix), len(part.matrix)
        bias = Csr(np.arange(rows + 1), np.full(rows, matrix.width, np.int32), np.ones(rows, np.float32))
        entries = matrix.direct.beside(matrix.words.times(matrix.spellings, matrix.width)).beside(bias)
        return Problem(Matrix.plain(entries, matrix.width + 1), part.targets)

    @property
    def outputs(self) -> int:
        return self.targets.outputs.scores

    def descend(self, rates: tuple[float, ...]) -> ndarray:
        runs = [Run("adagrad", "squared_hinge", 1, EPOCHS * len(self.matrix), rate) for rate in rates]
        # The plain side has every weight, and does not take the mean of the snapshots, which is no part of the loop.
        lone, shared = (own._replace(averaged_share=0.0) for own in (descent.LONE_ADAGRAD, OPTIMIZERS["adagrad"]))
        with (
            patch.dict(OPTIMIZERS, adagrad=shared),
            patch.multiple(descent, LONE_ADAGRAD=lone, wants_sparse_weights=lambda *_: False),
        ):
            [(_, table)] = deque(
                descent.descend(self.matrix, Supervision(self.targets), runs, Train(bias=False), 0), maxlen=1
            )
        assert isinstance(table, ndarray)
        return table[:-1, : len(rates) * self.outputs]

    def descend_plainly(self, rates: tuple[float, ...], fixed: bool) -> ndarray:
        loop = plain_loops.descent(len(rates), self.outputs) if fixed else plain_loops.descent(0, 0)
        table = np.zeros((self.matrix.width, len(rates) * (self.outputs + 1)), np.float32)
        random = np.random.default_rng([0, 0])  # As in `descend`, so that the rows come in the same order.
        for _ in range(EPOCHS):
            order = random.permutation(len(self.matrix))
            loop(self.matrix.direct.arrays, self.targets.y, order, np.array(rates, np.float32), table)
        return table[:, : len(rates) * self.outputs]

    def multiply(self, weights: ndarray) -> ndarray:
        return product(self.matrix.direct, weights, self.outputs)[:, : self.outputs]

    def multiply_plainly(self, weights: ndarray, fixed: bool) -> ndarray:
        out = np.zeros((len(self.matrix), self.outputs), np.float32)
        plain_loops.product(self.outputs if fixed else 0)(self.matrix.direct.arrays, weights, out)
        return out


def against_plain(table: Table) -> dict[str, list[float]]:
    """Return for each job the times of the kernel, of the plain loop, and of that compiled for this table's sizes."""
    problem = Problem.of(table)
    weights = Weights.dense(problem.descend(_RATES["one rate"])).numbers  # With room behind it for whole vectors
    jobs = {
        f"descent, {name}": (partial(problem.descend, rates), partial(problem.descend_plainly, rates))
        for name, rates in _RATES.items()
    }
    jobs["product"] = partial(problem.multiply, weights), partial(problem.multiply_plainly, weights)
    times = {}
    for job, (ours, plain) in jobs.items():
        sides = [ours, partial(plain, fixed=False), partial(plain, fixed=True)]
        expected, *results = (side() for side in sides)  # This compiles them too.
        if not all(np.linalg.norm(result - expected) < 0.01 * np.linalg.norm(expected) for result in results):
            raise RuntimeError(f"{job} on {table.name}: the plain loop's result differs from the kernel's")
        times[job] = [timed(side, _REPEATS)[0] for side in sides]
    return times


def _prefetching_jobs(table: Table) -> dict[str, float]:
    model = TextClassifier()
    jobs: dict[str, Callable[[], object]] = {
        "descent, three rates": partial(Problem.of(table).descend, _RATES["three rates"]),
        "`fit`": partial(model.fit, table.texts[0], table.labels[0]),
        "`predict`": partial(model.predict, table.all_texts),
    }
    for job in jobs.values():  # Compile first.
        job()
    return {name: timed(job, _REPEATS)[0] for name, job in jobs.items()}


if __name__ == "__main__":
    print(json.dumps([_prefetching_jobs(read_table(Path(path))) for path in sys.argv[1:]]))
