"""data/pipeline/runs/KIND.safetensors: the scores, curves and validation predictions of a feature kind's runs."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from textlogit.pipeline.array_files import Arrays, arrays_of_targets, load_arrays, save_arrays, targets_in
from textlogit.training.runs import Point, Result, Run, Scores

_PATH = "data/pipeline/runs/{}.safetensors"


def write_results(kind: str, results: Sequence[Result]) -> None:
    arrays: Arrays = {}
    for at, result in enumerate(results):
        if result.validation_predictions is not None:
            arrays |= arrays_of_targets(f"predictions.{at}", result.validation_predictions)
    save_arrays(_PATH.format(kind), [asdict(replace(r, validation_predictions=None)) for r in results], arrays)


def read_results(kinds: Sequence[str]) -> list[Result]:
    results = []
    for kind in kinds:
        plain, arrays = load_arrays(_PATH.format(kind), "predictions")
        for at, values in enumerate(plain):
            values |= {part: Scores(*values[part]) for part in ("train", "validation", "test") if values[part]}
            values["run"], values["curve"] = Run(**values["run"]), [Point(**point) for point in values["curve"]]
            values["validation_predictions"] = targets_in(arrays, f"predictions.{at}")
            results.append(Result(**values))
    return results
