"""From a dataset to a model in memory, by the functions that the pipeline's stages call."""

from dataclasses import dataclass

import numpy as np

from textlogit.data.examples import TRAIN, VALIDATION
from textlogit.features.embedding import with_vectors
from textlogit.features.splits import featurize
from textlogit.inference.model import Model
from textlogit.parallel.threads import together
from textlogit.settings.params import Params
from textlogit.text.dataset import Dataset
from textlogit.training.checks import check_against_labels
from textlogit.training.choice import choose
from textlogit.training.defaults import has_default_settings
from textlogit.training.finalize import Tested, final_rows, finalize
from textlogit.training.grid import TableShape, grid_of, train_grid
from textlogit.training.runs import Result
from textlogit.training.scorers import score_rows, train_scorer
from textlogit.training.sparsity import allows_sparse_weights
from textlogit.training.sweep import Scored, SweepSettings, ranked_class, record_scores
from textlogit.training.teaching import Teaching

_MOST_TOKENS_TWICE = 2**21  # Up to this size, two sets of matrices fit in memory together.


@dataclass(frozen=True)
class Fit:
    dataset: Dataset
    params: Params
    results: list[Result]
    winner: int  # Index into `results`
    model: Model  # The one to save. With `all_rows` or cross-validation, it has seen the test rows too.
    tested: list[Tested]
    teaching: Teaching | None = None

    @property
    def is_taught(self) -> bool:
        return self.teaching is not None and self.teaching.is_used

    @property
    def is_cross_validated(self) -> bool:
        return len(self.tested) > 1


def fit(dataset: Dataset, params: Params, for_report: bool = False, cross_validate: bool = False) -> Fit:
    """Train the grid on one feature kind, choose and finalize. `for_report` adds curves, training and test scores."""
    check_against_labels(params, dataset.taught_targets(dataset.rows(TRAIN)))
    [name] = params.features.use
    kind = params.features.kinds[name]
    dataset = with_vectors(dataset, kind.encoder, params.preprocess)

    def search() -> list[Result]:
        # As in `train_scorer`, so that a model without a refit has the n-grams of the grid's run.
        may_be_sparse = params.model.refit and allows_sparse_weights(
            params.train.optimizers, params.train.l2, params.train
        )
        splits = featurize(dataset, kind, params, with_test=for_report, for_sparse_weights=may_be_sparse)[1]
        settings = SweepSettings(name, params.train, params.seed, with_curves=for_report, keep_outputs=True)
        return train_grid(splits, kind, settings)

    # The default settings nearly always win, so where they are one run, its refit need not wait for the search.
    table = TableShape(len(dataset.rows(TRAIN)), dataset.targets.exclusive)
    runs = [run for group in grid_of(kind, params.train, table) for run in group]
    likely = [run for run in runs if has_default_settings(kind, run) and dataset.examples.origin.columns.is_one_text]
    rows, early = np.arange(len(dataset)) if cross_validate else final_rows(dataset, params), None
    if len(likely) != 1 or params.model.max_size:
        results = search()
    elif runs == likely and len(rows) == table.rows and len(validation := dataset.rows(VALIDATION)) and not for_report:
        early = train_scorer(dataset, rows, kind, likely[0], params)  # The grid's only run is the final one.
        scored = Scored(score_rows(early, dataset, validation), dataset.taught_targets(validation))
        results = [Result(name, len(early.weights) - 1, likely[0], is_default=True)]
        record_scores(results[0], None, scored, None, ranked_class(dataset.taught_targets(rows)), keep_outputs=True)
    elif len(dataset.tokens.ids) <= _MOST_TOKENS_TWICE:
        results, early = together(search, lambda: train_scorer(dataset, rows, kind, likely[0], params))
    else:
        results = search()
    winner = choose(results, dataset, params.model.metric)
    is_likely = results[winner].is_default and [results[winner].run.epochs] == [run.epochs for run in likely]
    final = finalize(dataset, results[winner], params, early if is_likely else None, cross_validate)
    return Fit(dataset, params, results, winner, *final)


def fit_and_test(dataset: Dataset, params: Params, for_report: bool = False) -> Fit:
    """Fit as the commands do: a small table's test is by cross-validation."""
    return fit(dataset, params, for_report, cross_validate=dataset.is_small)
