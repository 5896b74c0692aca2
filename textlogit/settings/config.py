"""Checking settings. A mistake is refused before any work, with the valid choices."""

from dataclasses import replace
from typing import Any

from textlogit.errors import InputError
from textlogit.settings.params import Features, Kind, Params
from textlogit.settings.schema import convert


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
