"""Reading what `precision` and `recall` ask of a model."""

from dataclasses import dataclass
from typing import Literal

from textlogit.errors import InputError
from textlogit.settings.params import Finalize, Promises


@dataclass(frozen=True)
class Promise:
    kind: Literal["precision", "recall"]
    label: str | None  # None for all answers together
    level: float

    def __str__(self) -> str:
        return f"a {self.kind} of {100 * self.level:g}%" + ("" if self.label is None else f" for {self.label!r}")


def promises_of(settings: Finalize) -> list[Promise]:
    """Return those for single labels first, in their order, and then any for all answers."""
    promises = [*_parsed("recall", settings.recall), *_parsed("precision", settings.precision)]
    labels = [promise.label for promise in promises]
    if len(set(labels)) < len(labels):
        raise InputError("one threshold cannot keep two promises; give each label one precision or one recall")
    return sorted(promises, key=lambda promise: promise.label is None)


def _parsed(kind: Literal["precision", "recall"], given: Promises | None) -> list[Promise]:
    if isinstance(given, dict):
        given = tuple(f"{label}={level}" for label, level in given.items())
    promises = []
    for item in () if given is None else given if isinstance(given, tuple) else (given,):
        label, has_label, number = str(item).rpartition("=")
        try:
            level = float(number)
        except ValueError:
            level = 0.0
        if not 0 < level < 1 or (kind == "recall" and not has_label):
            forms = "as LABEL=0.8" if kind == "recall" else "as 0.95 or LABEL=0.95"
            raise InputError(
                f"the {kind} is {item!r}; give --{kind} or model.{kind} a share above 0 and below 1, {forms}"
            )
        promises.append(Promise(kind, label if has_label else None, level))
    return promises
