"""Which column holds the texts, and which the labels."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import pyarrow as pa

from textlogit.errors import InputError
from textlogit.tables.cells import NUMBER, text_table
from textlogit.tables.names import fold, last_word, listed, role_of, shown

SPLITS = ("train", "validation", "test")
_SAMPLE_ROWS = 2_000
# A word has letters and no digits. Two Chinese or Japanese characters count as one.
_WORD = re.compile(r"[぀-鿿]{1,2}|(?<![\w/@.-])[^\W\d_぀-鿿]+(?![\w/@]|:/)")
_GENERAL_WORDS = ("class", "category", "score", "topic", "tag", "type", "类别", "分类", "类型")
_YES_OR_NO_NAME = re.compile(r"(?i:is|has)(?:[ _-]|[A-Z])|是否")
_DATE = re.compile(r"\d{1,4}[-/.年]\d{1,2}[-/.月]\d{1,4}|.*\d\d:\d\d:\d\d")


@dataclass(frozen=True)
class _Profile:
    name: str
    role: str | None
    values: list[str]  # A sample of the cells that are not empty.
    words: float  # Per row.


def _profiles(table: pa.Table, taken: Collection[str | None]) -> list[_Profile]:
    # Runs of rows from all over the table, which may be sorted by label.
    step = max(100, len(table) * 100 // _SAMPLE_ROWS)
    sample = pa.concat_tables([table.slice(start, 100) for start in range(0, len(table) + 1, step)])
    sample, profiles = text_table(sample), []
    for name in table.column_names:
        if name not in taken:
            values = [fold(value[:500]) for value in sample[name].to_pylist() if value and value.strip()]
            words = sum(len(_WORD.findall(value)) for value in values if not _is_date(value))
            profiles.append(_Profile(name, role_of(name), values, words / max(len(sample), 1)))
    return profiles


def _is_date(value: str) -> bool:
    return len(value) < 36 and bool(_DATE.match(value))


def flags(role: str) -> str:
    return f"--{role} or data.{role}"


def inference_note(name: str, role: str) -> str:
    return f"Took the column {shown(name)} as the {role}; {flags(role)} overrules."


def matching_column(table: pa.Table, role: str, wanted: str, source: object) -> str | None:
    """Return the column of that name, if there is one. Letter case matters only in a tie."""
    names = table.column_names
    matches = [wanted] if wanted in names else [name for name in names if fold(name) == fold(wanted)]
    return _only(matches, table, role, source) if matches else None


def named_column(table: pa.Table, role: str, given: str | None, source: object) -> str | None:
    """Return the column that the user gave, or else the one named after the role."""
    name = matching_column(table, role, role if given is None else given, source)
    if given is not None and name is None:
        found = listed(table.column_names)
        raise InputError(f"{source} has no column {shown(given)} (found: {found}); correct {flags(role)}")
    return name


def _only(candidates: list[str], table: pa.Table, role: str, source: object) -> str:
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        problem = f"has several columns that could be the {role} ({listed(candidates)})"
    else:
        problem = f"has no column that looks like the {role} (found: {listed(table.column_names)})"
    raise InputError(f"{source} {problem}; name one with {flags(role)}")


def find_text_column(table: pa.Table, given: str | None, source: object, taken: Collection[str | None] = ()) -> str:
    """Return the column that is given, is named `text`, or alone holds prose."""
    if (name := named_column(table, "text", given, source)) and name not in taken:
        return name
    profiles = _profiles(table, taken)
    if len(profiles) == 1 and not (taken and all(re.fullmatch(NUMBER, value) for value in profiles[0].values)):
        return profiles[0].name
    named = [p for p in profiles if p.role == "text" and (p.words or not p.values)]
    longest = max((p.words for p in profiles), default=0)
    # A title, a person's name or a category is no rival to a text that is much longer, or that is named as one.
    rivals = [p for p in profiles if p not in named and p.role != "label" and p.words > longest / 3]
    if named:
        most = max(p.words for p in named)
        rivals = [p for p in rivals if p.words >= 3 and (p.role is None or p.words > most)]
    elif varied := [p for p in rivals if 2 * len(set(p.values)) > len(p.values)]:
        rivals = varied
    return _only([p.name for p in profiles if p in named or p in rivals], table, "text", source)


def infer_label_column(table: pa.Table, source: object, taken: Collection[str | None]) -> str:
    """Return the one column whose values repeat as labels do, preferring those named like labels."""
    profiles = [p for p in _profiles(table, taken) if p.values]
    if len(profiles) > 1 or any(p.role == "other" for p in profiles):
        profiles = [p for p in profiles if _could_label(p)]
    named = [p for p in profiles if p.role == "label"]
    if all(_may_be_a_detail(p.name, [other.name for other in profiles]) for p in named):
        named = []
    return _only([p.name for p in named or profiles], table, "label", source)


def _may_be_a_detail(name: str, rivals: list[str]) -> bool:
    """Tell whether a name such as `content_type` says too little to settle which of these columns holds the label."""
    if last_word(name) not in _GENERAL_WORDS or fold(name).startswith("label_"):
        return False
    return fold(name) != last_word(name) or fold(name) == "type" or any(map(_YES_OR_NO_NAME.match, rivals))


def _could_label(profile: _Profile) -> bool:
    distinct = set(profile.values)
    if profile.role == "other" or distinct <= set(SPLITS) or all(map(_is_date, distinct)):
        return False
    return 1 < len(distinct) <= len(profile.values) * (0.9 if profile.role == "label" else 0.5)
