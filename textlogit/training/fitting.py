"""From a dataset to a model in memory: a small grid, by the functions that the pipeline's stages call."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from textlogit.data.split import TRAIN
from textlogit.features.embedding import with_vectors
from textlogit.features.splits import featurize
from textlogit.inference.model import Model
from textlogit.parallel.threads import together
from textlogit.settings.config import parse_params
from textlogit.settings.params import KINDS, Params
from textlogit.text.dataset import Dataset
from textlogit.training.choice import DEFAULT_LOSS, DEFAULT_OPTIMIZER, DEFAULT_RATE, choose, default_run
from textlogit.training.finalize import final_rows, finalize, train_model
from textlogit.training.grid import grid_of, train_grid
from textlogit.training.sweep import Result, Study

_RATES = (0.3, DEFAULT_RATE, 3.0)
_MOST_TOKENS_TWICE = 2**24  # Up to this size, two sets of matrices fit in memory together.


@dataclass(frozen=True)
class Fit:
    dataset: Dataset
    params: Params
    results: list[Result]
    winner: int  # Index into `results`
    model: Model


def small_grid(
    *,
    encoder: str | Path | None = None,
    class_weight: str | None = None,
    metric: str = "accuracy",
    learning_rates: Sequence[float] | None = None,
    epochs: int | str = "auto",
    remove_tokens: Sequence[str] = (),
    seed: int = 0,
) -> Params:
    """Return the settings of `textlogit train` and `TextClassifier`."""
    name = "relevance" if encoder is None else "embedding"
    if learning_rates is None:
        learning_rates = _RATES if encoder is None else [DEFAULT_RATE]
    train = {"optimizers": [DEFAULT_OPTIMIZER], "losses": [DEFAULT_LOSS], "learning_rates": learning_rates}
    return parse_params(
        {
            "seed": seed,
            "preprocess": {"remove_tokens": remove_tokens},
            "features": {"use": [name], name: asdict(KINDS[name]) | {"encoder": encoder and str(encoder)}},
            "train": {**train, "epochs": epochs, "class_weight": class_weight},
            "model": {"metric": metric},
        }
    )


def fit(dataset: Dataset, params: Params, detailed: bool = False) -> Fit:
    """Train the grid on one feature kind, choose and finalize. `detailed` adds curves, training and test scores."""
    [name] = params.features.use
    kind = params.features.kinds[name]
    dataset = with_vectors(dataset, kind.encoder, params.preprocess)

    def search() -> list[Result]:
        splits = featurize(dataset, kind, with_test=detailed)[1]
        return train_grid(splits, kind, Study(name, params.train, params.seed, detailed))

    # The default settings nearly always win, so their refit need not wait for the search.
    runs = [run for group in grid_of(kind, params.train, len(dataset.rows(TRAIN))) for run in group]
    likely = [run for run in runs if default_run(name, run)]
    if len(likely) == 1 and len(dataset.tokens.ids) <= _MOST_TOKENS_TWICE:
        results, early = together(
            search, lambda: train_model(dataset, final_rows(dataset, params), kind, likely[0], params)
        )
    else:
        results, early = search(), None
    winner = choose(results, dataset, params)
    model = finalize(dataset, results[winner], params, early if [results[winner].run] == likely else None)
    return Fit(dataset, params, results, winner, model)
