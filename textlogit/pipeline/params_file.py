"""params.yaml as plain values: its defaults, reading it, and writing it with its comments."""

import io
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, CommentedMap, CommentedSeq, YAMLError

from textlogit.errors import InputError
from textlogit.settings.config import parse_params
from textlogit.settings.params import Params

Values = dict[str, Any]


def read_with_defaults(path: Path) -> Params:
    """Return the file's settings. A key, a section or a shipped kind's key that it lacks has its shipped value."""
    try:
        return parse_params(merged(default_values(), YAML(typ="safe").load(path)))
    except (OSError, YAMLError, InputError) as error:
        raise InputError(f"{path.name}: {' '.join(str(error).split())}") from error


def default_values() -> Values:
    return as_values(Params())


def as_values(params: Params) -> Values:
    """Return the settings in the shape of params.yaml."""
    values = json.loads(json.dumps(asdict(params)))  # With lists for tuples.
    values["features"] |= values["features"].pop("kinds")
    return values


def merged(values: Any, changes: Any) -> Any:
    if isinstance(values, dict) and changes is None:  # YAML reads a heading with no keys under it as null.
        return values
    if not (isinstance(values, dict) and isinstance(changes, dict)):
        return changes
    return values | {key: merged(values.get(key), change) for key, change in changes.items()}


def rewritten(params_file: bytes, values: Values) -> str:
    """Return the text of a params.yaml that holds exactly these values, with what comments the given one has."""
    yaml, text = YAML(), io.StringIO()
    yaml.width = 1000
    yaml.representer.add_representer(type(None), lambda to, _: to.represent_scalar("tag:yaml.org,2002:null", "null"))
    try:
        document = yaml.load(params_file)
    except YAMLError:
        document = None
    yaml.dump(_assign(document, values), text)
    return text.getvalue()


def _assign(old: Any, new: Any) -> Any:
    if isinstance(new, dict):
        section = old if isinstance(old, CommentedMap) and not old.anchor.value else {}  # Anchors are shared.
        for key in set(section) - set(new):
            del section[key]
        for key, value in new.items():
            section[key] = _assign(section.get(key), value)
            if isinstance(section, CommentedMap) and not isinstance(value, dict) and key in section.ca.items:
                # `dvc exp run -S` gives each item of a list a line. Left with the comments that may stand above those
                # lines, ruamel.yaml would join two later lines.
                section.ca.items[key][3] = None
        return section
    if isinstance(new, list):
        new = CommentedSeq(new)
        new.fa.set_flow_style()
    return new
