"""Checking plain values, as YAML and JSON give them, against the annotations of dataclasses."""

from collections.abc import Callable, Collection
from dataclasses import MISSING, dataclass, fields, is_dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from textlogit.common.errors import InputError

_NAMES = {str: "text", int: "a whole number", float: "a number", bool: "true or false", NoneType: "null"}


@dataclass(frozen=True)
class Rule:
    description: str
    holds: Callable[[Any], bool]


class _Mismatch(InputError):
    pass


def check_choice(key: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"{key} has the unknown value {value!r}; choose from {', '.join(choices)}")


def convert(key: str, value: Any, kind: Any) -> Any:
    """Return the value as that type, or raise an error that names its key and what would be valid."""
    origin, arguments = get_origin(kind), get_args(kind)
    value = value.tolist() if hasattr(value, "tolist") else value  # NumPy's numbers and arrays
    if isinstance(kind, type) and is_dataclass(kind):
        return _convert_section(key, value, kind)
    if value is None and NoneType in arguments:
        return None
    if origin in (Union, UnionType):
        for option in arguments:
            try:
                return convert(key, value, option)
            except _Mismatch:
                continue
    elif origin is Annotated:
        try:
            if arguments[1].holds(converted := convert(key, value, arguments[0])):
                return converted
        except _Mismatch:
            if get_origin(arguments[0]) is tuple:
                raise
    elif origin is tuple:
        if isinstance(value, list | tuple):
            return tuple(convert(f"{key}[{at}]", item, arguments[0]) for at, item in enumerate(value))
    elif origin is Literal:
        if value in arguments:
            return value
    elif type(value) is kind or (type(value) is int and kind in (float, str) and abs(value) < 1e300):
        return kind(value)  # A column may be named 2024.
    raise _Mismatch(f"{key} is {'null' if value is None else repr(value)}; it must be {_describe(kind)}")


def _convert_section(key: str, value: Any, kind: Any) -> Any:
    known = {item.name: item for item in fields(kind)}
    if not isinstance(value, dict):
        raise InputError(f"{key or 'the file'} must be a section with the keys {', '.join(known)}")
    prefix = f"{key}." if key else ""
    for name in value:
        if name not in known:
            raise InputError(f"unknown parameter {prefix}{name}; the valid keys there are {', '.join(known)}")
    for name, item in known.items():
        if name not in value and item.default is MISSING and item.default_factory is MISSING:
            raise InputError(f"{prefix}{name} is missing; add it")
    return kind(**{name: convert(prefix + name, item, known[name].type) for name, item in value.items()})


def _describe(kind: Any) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return ", or ".join(map(_describe, arguments))
    if origin is Annotated and not (get_origin(arguments[0]) is tuple and get_origin(get_args(arguments[0])[0])):
        return arguments[1].description
    if origin is Annotated:
        return f"{arguments[1].description}, each {_describe(get_args(arguments[0])[0])}"
    if origin is tuple:
        return f"a list in square brackets, each item {_describe(arguments[0])}"
    return " or ".join(arguments) if origin is Literal else _NAMES[kind]
