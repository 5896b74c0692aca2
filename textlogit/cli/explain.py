"""`textlogit explain`: each word's share of one decision or, with no text, each class's strongest words."""

from argparse import Namespace

from textlogit.cli.printing import print_json
from textlogit.errors import InputError
from textlogit.inference.explanation_json import as_json
from textlogit.inference.model import Model, load
from textlogit.messages import listed, printable


def run(arguments: Namespace) -> None:
    model = load(arguments.model)
    value: object
    if not arguments.text:
        strongest = model.strongest_words(arguments.top).items()
        value = [{"label": label, "words": _records(words)} for label, words in strongest]
        lines = "\n".join(printable(f"{label}: {'  '.join(dict(words)) or '(none)'}") for label, words in strongest)
    else:
        explanation = model.explain(_row(model, arguments.text), _label(model, arguments.label))
        value, lines = as_json(explanation), str(explanation)
    if arguments.json:
        print_json(value)
    else:
        print(lines)


def _row(model: Model, cells: list[str]) -> dict[str, str]:
    names = model.scorer.columns.names or ("text",)
    if len(cells) != len(names):
        raise InputError(f"the model reads {listed(names)}; give one argument for each, in that order, in quotes")
    return dict(zip(names, cells, strict=True))


def _label(model: Model, given: str | None) -> object:
    """Return the class that is written so, which may be a number."""
    return next((label for label in model.classes_.tolist() if str(label) == given), given)


def _records(words: list[tuple[str, float]]) -> list[dict[str, object]]:
    return [{"word": word, "strength": strength} for word, strength in words]
