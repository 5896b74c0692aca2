"""From the cells of a label column to classes: which cells list several labels, and which spellings are one label."""

import ast
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal

from textlogit.errors import InputError
from textlogit.messages import Tell, listed, shown
from textlogit.normalizing import normalized
from textlogit.tables.cells import NUMBER, Literal, as_text

KEEP_WHOLE = ("none", "")  # As the label separator, these say that a cell is one label whatever it holds.
YES = ("1", "true", "yes", "y", "t", "x", "✓", "✔", "是")
NO = ("0", "false", "no", "n", "f", "否")
_LIST_SEPARATORS = (*"|;,，；、\n", "><")
_SPELT_SEPARATORS = {r"\n": "\n", r"\t": "\t", "tab": "\t"}
# By separator, what may enclose items that have no quotes: Spark's [a, b], PostgreSQL's {a,b}, Stack Exchange's <a><b>.
_BRACKETS = {",": ("[]", "{}", "()"), "><": ("<>",)}
# These also stand inside one label's name, so it takes more to believe that they list.
_WORD_SEPARATORS = tuple(" /+&")
_WHOLE_FLOAT = re.compile(r"[+-]?(?:0|[1-9][0-9]{0,17})\.[0-9]+(?:e[+-]?[0-9]{1,2})?")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_NUMPY_STRING = re.compile(r"np\.str_\(\)")  # What is left of np.str_('a') without its string


def label_separator(given: str | None) -> str | None:
    """Return the separator that a setting names. A line break or a tab is hard to type, and may be spelt out."""
    return None if given is None else _SPELT_SEPARATORS.get(given, given)


def labels_in(cell: str, separator: str | None) -> list[str]:
    """Return the labels that a cell holds: none if it is blank, and several if it is a list or has the separator."""
    labels = [cell]
    if separator not in KEEP_WHOLE:
        if (items := list_items(cell)) is not None:
            labels = items
        elif separator:
            labels = _pieces(cell, separator)
    return [label for label in labels if label.strip()]


def _pieces(cell: str, separator: str) -> list[str]:
    ends = cell.strip()[:1] + cell.strip()[-1:]
    if ends in _BRACKETS.get(separator, ()):
        return [piece.strip(ends + ' "') for piece in cell.split(separator)]
    return [piece.strip() for piece in cell.split(separator)]  # The space in "a, b" is no other spelling of b.


def list_items(cell: str) -> list[str] | None:
    """Return the items of a list as JSON, Python or NumPy write it, or None if the cell is not one.

    A set or a tuple of strings is a list too, and so is an object such as {"a": true, "b": false}.
    """
    cell = cell.strip()
    if cell[:1] + cell[-1:] not in ("[]", "{}", "()"):
        return [] if cell == "set()" else None
    try:
        items = json.loads(cell, parse_float=Literal)
    except (ValueError, RecursionError):
        return _python_items(cell)
    return _keys_with_yes(items) if isinstance(items, dict) else [as_text(item) or "" for item in items]


def _python_items(cell: str) -> list[str] | None:
    # NumPy puts no commas between numbers, and writes 1.0 as "1.".
    if re.fullmatch(r"\[\s*\d+\.?(?:\s+\d+\.?)*\s*\]", cell):
        return [number.removesuffix(".") for number in cell[1:-1].split()]
    if _NUMPY_STRING.sub("", _QUOTED.sub("", cell[1:-1])).strip(", \r\n"):
        return None
    try:
        return [ast.literal_eval(string) for string in _QUOTED.findall(cell)]
    except (ValueError, SyntaxError):
        return None


def _keys_with_yes(record: dict[str, object]) -> list[str] | None:
    answers = {name: label_key(as_text(value) or "") for name, value in record.items()}
    if not set(answers.values()) <= {"", *YES, *NO}:
        return None
    return [name for name, answer in answers.items() if answer in YES]


def check_unjoined(cells: Sequence[str], where: str) -> None:
    """Refuse distinct cells that look like several labels each, rather than make a class of each combination."""
    plain = [cell for cell in cells if list_items(cell) is None]
    for separator in _LIST_SEPARATORS + _WORD_SEPARATORS:
        if (example := _joined_example(plain, separator)) is not None:
            raise InputError(
                f"{where} seems to list several labels in a cell, such as {shown(example)}. If so, give "
                f"--label-separator {separator!r}; if each cell is one label, give --label-separator none "
                "(in params.yaml, data.label_separator)"
            )


def _joined_example(cells: Sequence[str], separator: str) -> str | None:
    """Return a cell of several pieces, if pieces recur in other cells as the labels of a list do."""
    if not any(separator in cell for cell in cells):
        return None
    distinct = {label_key(cell): cell for cell in cells}.values()
    pieces = {cell: {label_key(piece) for piece in _pieces(cell, separator) if piece.strip()} for cell in distinct}
    joined = {cell: own for cell, own in pieces.items() if len(own) > 1}
    if separator in _LIST_SEPARATORS:
        uses = Counter(piece for own in pieces.values() for piece in own)
        return next((cell for cell, own in joined.items() if any(uses[piece] > 1 for piece in own)), None)
    alone = {piece for own in pieces.values() if len(own) == 1 for piece in own}
    combinations = [cell for cell, own in joined.items() if own <= alone]
    return combinations[0] if len(combinations) > 1 and 4 * len(combinations) > len(joined) else None


def label_key(label: str) -> str:
    """Return what all spellings of one label have in common."""
    key = normalized(label).strip().lower()
    # A column with a gap turns 1 into 1.0 in many programs. But 1.10 may be a version, and 007 a code.
    if _WHOLE_FLOAT.fullmatch(key) and (number := Decimal(key)) == int(number):
        return str(int(number))
    return key


def merge_spellings(uses: Iterable[tuple[str, int]], tell: Tell) -> dict[str, str]:
    """Return each label's name by its key, in the order of the classes. `uses` gives spellings with their votes."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for label, rows in uses:
        spellings[label_key(label)][label] += rows
    names = {key: _usual_spelling(key, seen) for key, seen in spellings.items()}
    merged = [f"{listed(sorted(seen), 4)} as {shown(names[key])}" for key, seen in spellings.items() if len(seen) > 1]
    if merged:
        more = f"; and {len(merged) - 5} more" if len(merged) > 5 else ""
        tell(f"Merged the spellings of one label: {'; '.join(merged[:5])}{more}.")
    return dict(sorted(names.items(), key=lambda item: _label_order(item[1])))


def _usual_spelling(key: str, seen: Counter[str]) -> str:
    return key if seen[key] and re.fullmatch(NUMBER, key) else max(sorted(seen), key=seen.__getitem__).strip()


def _label_order(label: str) -> tuple[float, str]:
    return float(label.replace(",", ".")) if re.fullmatch(NUMBER, label) else float("inf"), label
