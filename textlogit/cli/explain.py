"""`textlogit explain`: each word's share of one decision or, with no text, each class's strongest words."""

from argparse import Namespace
from dataclasses import asdict

from textlogit.cli.printing import print_json
from textlogit.inference.explain import printable
from textlogit.inference.storage import load


def run(arguments: Namespace) -> None:
    model = load(arguments.model)
    value: object
    if arguments.text is None:
        strongest = model.strongest_words(arguments.top).items()
        value = [{"label": label, "words": _records(words, "strength")} for label, words in strongest]
        lines = "\n".join(printable(f"{label}: {'  '.join(dict(words)) or '(none)'}") for label, words in strongest)
    else:
        explanation = model.explain(arguments.text)
        value, lines = asdict(explanation) | {"words": _records(explanation.words, "share")}, str(explanation)
    if arguments.json:
        print_json(value)
    else:
        print(lines)


def _records(words: list[tuple[str, float]], name: str) -> list[dict[str, object]]:
    return [{"word": word, name: number} for word, number in words]
