"""Reading and checking settings. A mistake is refused before any work, with the valid choices."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from textlogit.errors import InputError
from textlogit.settings.params import Features, Kind, Params
from textlogit.settings.schema import convert


def read_params(path: str | Path = "params.yaml") -> Params:
    from ruamel.yaml import YAML, YAMLError  # As DVC does. PyYAML would read 1e-9 as text.

    try:
        return parse_params(YAML(typ="safe").load(Path(path)))
    except (OSError, YAMLError, InputError) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from error


def parse_params(values: Any) -> Params:
    """Check the keys, types and ranges of what `params.yaml` holds. A key that is left out has its default."""
    features = values.get("features") if isinstance(values, dict) else None
    if not isinstance(features, dict):
        return convert("", values, Params)
    for name, kind in features.items():
        if name != "use" and not isinstance(kind, dict):
            raise InputError(f"unknown parameter features.{name}; the valid keys there are use, and a section per kind")
    kinds = {str(name): convert(f"features.{name}", kind, Kind) for name, kind in features.items() if name != "use"}
    chosen = convert("features", {name: value for name, value in features.items() if name == "use"}, Features)
    others = convert("", {name: value for name, value in values.items() if name != "features"}, Params)
    return replace(others, features=replace(chosen, kinds=kinds or chosen.kinds))
