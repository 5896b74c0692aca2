"""From the cells of a label column to classes: which cells list several labels, and which spellings are one label."""

import ast
import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal

from textlogit.errors import InputError
from textlogit.messages import Tell, listed, shown
from textlogit.tables.cells import NUMBER, Literal, as_text

KEEP_WHOLE = ("none", "")  # As the label separator, these say that a cell is one label whatever it holds.
_LIST_SEPARATORS = "|;,，；、"
_WORD_SEPARATORS = " /+&"  # These also stand inside one label's name, so it takes more to believe that they list.
_WHOLE_FLOAT = re.compile(r"[+-]?(?:0|[1-9][0-9]{0,17})\.[0-9]+(?:e[+-]?[0-9]{1,2})?")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


def labels_in(cell: str, separator: str | None) -> list[str]:
    """Return the labels that a cell holds: none if it is blank, and several if it is a list or has the separator."""
    labels = [cell]
    if separator not in KEEP_WHOLE:
        if (items := list_items(cell)) is not None:
            labels = items
        elif separator:
            labels = cell.split(separator)
    return [label for label in labels if label.strip()]


def list_items(cell: str) -> list[str] | None:
    """Return the items of a list as JSON, Python or NumPy write it, or None if the cell is not one."""
    cell = cell.strip()
    if not (cell.startswith("[") and cell.endswith("]")):
        return None
    try:
        items = json.loads(cell, parse_float=Literal)
    except (ValueError, RecursionError):
        between_strings = _QUOTED.sub("", cell[1:-1])
        if between_strings.strip(", \r\n"):
            return cell[1:-1].split() if re.fullmatch(r"\[[\d\s]+\]", cell) else None
        try:
            items = [ast.literal_eval(string) for string in _QUOTED.findall(cell)]
        except (ValueError, SyntaxError):
            return None
    return [as_text(item) or "" for item in items]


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
    pieces = {cell: {label_key(piece) for piece in cell.split(separator) if piece.strip()} for cell in distinct}
    joined = {cell: own for cell, own in pieces.items() if len(own) > 1}
    if separator in _LIST_SEPARATORS:
        uses = Counter(piece for own in pieces.values() for piece in own)
        return next((cell for cell, own in joined.items() if any(uses[piece] > 1 for piece in own)), None)
    alone = {piece for own in pieces.values() if len(own) == 1 for piece in own}
    combinations = [cell for cell, own in joined.items() if own <= alone]
    return combinations[0] if len(combinations) > 1 and 4 * len(combinations) > len(joined) else None


def label_key(label: str) -> str:
    """Return what all spellings of one label have in common."""
    key = unicodedata.normalize("NFKC", label).strip().lower()
    # A column with a gap turns 1 into 1.0 in many programs. But 1.10 may be a version, and 007 a code.
    if _WHOLE_FLOAT.fullmatch(key) and (number := Decimal(key)) == int(number):
        return str(int(number))
    return key


def merge_spellings(uses: Iterable[tuple[str, int]], tell: Tell) -> dict[str, str]:
    """Return each label's name by its key, in the order of the classes. `uses` gives spellings with their rows."""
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
    return key if key in seen and re.fullmatch(NUMBER, key) else max(sorted(seen), key=seen.__getitem__).strip()


def _label_order(label: str) -> tuple[float, str]:
    return float(label.replace(",", ".")) if re.fullmatch(NUMBER, label) else float("inf"), label
