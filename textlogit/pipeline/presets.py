"""A preset is a file in presets/ that holds the part of params.yaml in which it departs from the defaults."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from textlogit.errors import InputError
from textlogit.pipeline.params_file import Values, default_values, merged
from textlogit.settings.config import parse_params


def read_preset(project: Path, name: str) -> Values:
    paths = {path.stem: path for path in sorted(project.glob("presets/*.yaml"))}
    if name not in paths:
        raise InputError(f"there is no preset {name!r} in presets/; choose from {', '.join(paths)}")
    try:
        preset = YAML(typ="safe").load(paths[name]) or {}
        parse_params(merged(default_values(), preset))
    except (YAMLError, InputError) as error:
        raise InputError(f"presets/{name}.yaml: {' '.join(str(error).split())}") from error
    return preset


def overrides(preset: Values, further: list[str]) -> list[str]:
    """Return the values for `dvc exp run -S`: the preset's, and then the user's own KEY=VALUE."""
    defaults, wanted = dict(leaves(default_values())), dict(leaves(preset))
    for override in further:
        key, is_pair, _ = override.partition("=")
        if not is_pair:
            raise InputError(f"-S {override}: write it as KEY=VALUE, such as train.learning_rates=[0.1]")
        if not key.startswith("+"):  # As in DVC, + adds a key.
            _check_key(key, merged(default_values(), preset))
        wanted.pop(key, None)
    return [f"{'' if key in defaults else '+'}{key}={_spelt(value)}" for key, value in wanted.items()] + further


def _check_key(key: str, section: Any) -> None:
    for name in key.split("."):
        if not isinstance(section, dict) or name not in section:
            valid = f"; the valid keys there are {', '.join(section)}" if isinstance(section, dict) else ""
            raise InputError(f"unknown parameter {key}{valid}")
        section = section[name]


def leaves(section: Values, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in section.items():
        yield from leaves(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def _spelt(value: Any) -> str:
    """Write a value in Hydra's grammar, which DVC reads."""
    if isinstance(value, list):
        return f"[{','.join(map(_spelt, value))}]"
    if not isinstance(value, str):
        return json.dumps(value)
    if re.fullmatch(r"(?!(true|false|null|inf|nan)$)[a-z][\w./-]*", value, re.ASCII | re.IGNORECASE):
        return value
    from hydra.core.override_parser.types import Quote, QuotedString

    return QuotedString(value, Quote.single).with_quotes()
