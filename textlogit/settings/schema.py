"""Checking plain values, as YAML and JSON give them, against the annotations of dataclasses and TypedDicts."""

from collections.abc import Callable, Collection
from dataclasses import MISSING, dataclass, fields, is_dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, is_typeddict

from textlogit.errors import InputError

_NAMES = {str: "text", int: "a whole number", float: "a number", bool: "true or false", NoneType: "null"}


@dataclass(frozen=True)
class Rule:
    """A condition on a value, written as `Annotated[type, Rule(...)]`."""

    description: str  # Completes "it must be ...".
    holds: Callable[[Any], object]


class _Mismatch(InputError):
    """The value is not of the type, so a union may try its next option. A mistake inside a section is final."""


def check_choice(key: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"{key} has the unknown value {value!r}; choose from {', '.join(choices)}")


def convert(key: str, value: Any, kind: Any) -> Any:
    """Return the value as that type, or raise an error that names its key and what would be valid."""
    origin, arguments = get_origin(kind), get_args(kind)
    value = value.tolist() if hasattr(value, "tolist") else value  # NumPy's numbers and arrays
    if _is_section(kind):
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
            if get_origin(arguments[0]) is tuple:  # The list's own error names the item at fault.
                raise
    elif origin is tuple:
        if isinstance(value, list | tuple):
            return tuple(convert(f"{key}[{at}]", item, arguments[0]) for at, item in enumerate(value))
    elif origin is dict:
        if isinstance(value, dict):
            names, items = arguments
            return {convert(key, name, names): convert(f"{key}.{name}", item, items) for name, item in value.items()}
    elif origin is Literal:
        if value in arguments:
            return value
    elif type(value) is kind or (type(value) is int and kind in (float, str) and abs(value) < 1e300):
        return kind(value)  # A whole number is also a float, unless too large for one, and text: a column named 2024.
    raise _Mismatch(f"{key} is {'null' if value is None else repr(value)}; it must be {_describe(kind)}")


def _is_section(kind: Any) -> bool:
    return isinstance(kind, type) and (is_dataclass(kind) or is_typeddict(kind))


def _convert_section(key: str, value: Any, kind: Any) -> Any:
    if is_typeddict(kind):
        known, required = kind.__annotations__, kind.__required_keys__
    else:
        known = {item.name: item.type for item in fields(kind)}
        required = {item.name for item in fields(kind) if item.default is MISSING and item.default_factory is MISSING}
    if not isinstance(value, dict):
        raise InputError(f"{key or 'the file'} must be a section with the keys {', '.join(known)}")
    prefix = f"{key}." if key else ""
    for name in value:
        if name not in known:
            raise InputError(f"unknown parameter {prefix}{name}; the valid keys there are {', '.join(known)}")
    for name in known:
        if name in required and name not in value:
            raise InputError(f"{prefix}{name} is missing; set it to {_describe(known[name])}")
    return kind(**{name: convert(prefix + name, item, known[name]) for name, item in value.items()})


def _describe(kind: Any) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return ", or ".join(map(_describe, arguments))
    if origin is Annotated:
        base, rule = arguments
        # Items are described only if they have a rule or choices of their own.
        if get_origin(base) is tuple and get_origin(item := get_args(base)[0]):
            return f"{rule.description}, each {_describe(item)}"
        return rule.description
    if origin is tuple:
        return f"a list in square brackets, each item {_describe(arguments[0])}"
    if origin is dict or _is_section(kind):
        return "a section of keys and values"
    return " or ".join(arguments) if origin is Literal else _NAMES[kind]
