"""From a dataset to a model in memory, by the functions that the pipeline's stages call."""

from dataclasses import dataclass

from textlogit.data.examples import TRAIN
from textlogit.features.embedding import with_vectors
from textlogit.features.splits import featurize
from textlogit.inference.model import Model
from textlogit.parallel.threads import together
from textlogit.settings.params import Params
from textlogit.text.dataset import Dataset
from textlogit.training.choice import choose
from textlogit.training.defaults import has_default_settings
from textlogit.training.finalize import final_rows, finalize, train_scorer
from textlogit.training.grid import TableShape, grid_of, train_grid
from textlogit.training.runs import Result
from textlogit.training.sweep import SweepSettings

_MOST_TOKENS_TWICE = 2**24  # Up to this size, two sets of matrices fit in memory together.


@dataclass(frozen=True)
class Fit:
    dataset: Dataset
    params: Params
    results: list[Result]
    winner: int  # Index into `results`
    model: Model


def fit(dataset: Dataset, params: Params, for_report: bool = False) -> Fit:
    """Train the grid on one feature kind, choose and finalize. `for_report` adds curves, training and test scores."""
    [name] = params.features.use
    kind = params.features.kinds[name]
    dataset = with_vectors(dataset, kind.encoder, params.preprocess)

    def search() -> list[Result]:
        splits = featurize(dataset, kind, params, with_test=for_report)[1]
        settings = SweepSettings(name, params.train, params.seed, with_curves=for_report, keep_outputs=True)
        return train_grid(splits, kind, settings)

    # The default settings nearly always win, so where they are one run, its refit need not wait for the search.
    table = TableShape(len(dataset.rows(TRAIN)), dataset.targets.exclusive)
    runs = (run for group in grid_of(kind, params.train, table) for run in group)
    likely = [run for run in runs if has_default_settings(kind, run) and dataset.examples.origin.columns.is_one_text]
    if len(likely) == 1 and len(dataset.tokens.ids) <= _MOST_TOKENS_TWICE:
        rows = final_rows(dataset, params)
        results, early = together(search, lambda: train_scorer(dataset, rows, kind, likely[0], params))
    else:
        results, early = search(), None
    winner = choose(results, dataset, params.model.metric)
    is_likely = results[winner].is_default and [results[winner].run.epochs] == [run.epochs for run in likely]
    model = finalize(dataset, results[winner], params, early if is_likely else None)
    return Fit(dataset, params, results, winner, model)
