"""data/pipeline/runs/KIND.safetensors: the scores, curves and validation predictions of a feature kind's runs."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from textlogit.pipeline.features_file import load_arrays, save_arrays
from textlogit.training.descent import Run
from textlogit.training.sweep import Point, Result

_PATH = "data/pipeline/runs/{}.safetensors"


def write_results(kind: str, results: Sequence[Result]) -> None:
    predictions = {f"predictions.{at}": result.validation_predictions for at, result in enumerate(results)}
    plain = [asdict(replace(result, validation_predictions=None)) for result in results]
    save_arrays(_PATH.format(kind), plain, {name: array for name, array in predictions.items() if array is not None})


def read_results(kinds: Sequence[str]) -> list[Result]:
    """Return the runs of these kinds, in that order."""
    results = []
    for kind in kinds:
        plain, arrays = load_arrays(_PATH.format(kind), "predictions")
        for at, values in enumerate(plain):
            values["run"], values["curve"] = Run(**values["run"]), [Point(**point) for point in values["curve"]]
            values["validation_predictions"] = arrays.get(f"predictions.{at}")
            results.append(Result(**values))
    return results
