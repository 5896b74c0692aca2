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
        if result.validation_outputs is not None:
            arrays[f"outputs.{at}"] = result.validation_outputs
    plain = [asdict(replace(result, validation_predictions=None, validation_outputs=None)) for result in results]
    save_arrays(_PATH.format(kind), plain, arrays)


def read_results(kinds: Sequence[str]) -> list[Result]:
    results = []
    for kind in kinds:
        plain, arrays = load_arrays(_PATH.format(kind), "predictions", "outputs")
        for at, values in enumerate(plain):
            values |= {part: Scores(*values[part]) for part in ("train", "validation", "test") if values[part]}
            values["run"], values["curve"] = Run(**values["run"]), [Point(**point) for point in values["curve"]]
            values["validation_predictions"] = targets_in(arrays, f"predictions.{at}")
            values["validation_outputs"] = arrays.get(f"outputs.{at}")
            results.append(Result(**values))
    return results
