"""`textlogit explain`: each word's share of one decision or, with no text, each class's strongest words."""

from argparse import Namespace
from dataclasses import asdict

from textlogit.cli.printing import print_json
from textlogit.errors import InputError
from textlogit.inference.model import Model, load
from textlogit.messages import listed, printable


def run(arguments: Namespace) -> None:
    model = load(arguments.model)
    value: object
    if not arguments.text:
        strongest = model.strongest_words(arguments.top).items()
        value = [{"label": label, "words": _records(words, "strength")} for label, words in strongest]
        lines = "\n".join(printable(f"{label}: {'  '.join(dict(words)) or '(none)'}") for label, words in strongest)
    else:
        explanation = model.explain(_row(model, arguments.text), _label(model, arguments.label))
        shares = {name: _records(getattr(explanation, name), "share") for name in ("words", "categories")}
        for word, column in zip(shares["words"], explanation.word_columns, strict=False):
            word["column"] = column
        fields = {name: field for name, field in asdict(explanation).items() if name != "word_columns"}
        value, lines = fields | shares, str(explanation)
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


def _records(words: list[tuple[str, float]], name: str) -> list[dict[str, object]]:
    return [{"word": word, name: number} for word, number in words]
