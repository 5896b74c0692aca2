"""Which columns hold the texts, which the labels, and so on."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import pyarrow as pa

from textlogit.arrays.arrow import from_numpy
from textlogit.data.examples import PARTS
from textlogit.data.labels import KEEP_WHOLE, label_separator
from textlogit.errors import InputError
from textlogit.messages import Tell, listed, shown
from textlogit.settings.params import Data, as_tuple
from textlogit.tables.cells import NUMBER, has_content, text_column, text_table
from textlogit.tables.names import SUGGEST_COLUMNS, fold, last_word, role_of

_SAMPLE_ROWS, _FEW_VALUES = 2_000, 100
# A word has letters and no digits. Two Chinese or Japanese characters count as one.
_WORD = re.compile(r"[぀-鿿]{1,2}|(?<![\w/@.-])[^\W\d_぀-鿿]+(?![\w/@]|:/)")
_GENERAL_WORDS = ("class", "category", "score", "topic", "tag", "type", "类别", "分类", "类型")
_LIST_WORDS = ("labels", "tags", "categories", "topics", "intents", "emotions", "genres")
_YES_OR_NO_NAME = re.compile(r"(?i:is|has)(?:[ _-]|[A-Z])|是否")
_TITLE_WORDS = ("title", "subject", "headline", "标题", "主题")
_OTHER_TITLES = re.compile("job|author|user|speaker|product|item|movie|film|book|商品|产品", re.IGNORECASE)
_REPEATED = {"text": ", or repeat it to read several", "label": ", or repeat it for yes/no columns"}
_DATE = re.compile(r"\d{1,4}[-/.年]\d{1,2}[-/.月]\d{1,4}|.*\d\d:\d\d:\d\d")


@dataclass(frozen=True)
class Roles:
    texts: tuple[str, ...]
    categories: tuple[str, ...]
    labels: tuple[str, ...]  # One column of labels, or a yes/no column for each label
    split: str | None
    group: str | None
    weight: str | None

    @property
    def names(self) -> tuple[str, ...]:
        others = filter(None, [self.split, self.group, self.weight])
        return tuple(dict.fromkeys([*self.texts, *self.categories, *self.labels, *others]))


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
        if name not in taken and name not in SUGGEST_COLUMNS:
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
    return only_column(matches, table, role, source) if matches else None


def named_column(table: pa.Table, role: str, given: str | None, source: object) -> str | None:
    """Return the column that the user gave, or else the one named after the role."""
    name = matching_column(table, role, role if given is None else given, source)
    if given is not None and name is None:
        found = listed(table.column_names)
        raise InputError(f"{source} has no column {shown(given)} (found: {found}); correct {flags(role)}")
    if name in SUGGEST_COLUMNS:
        raise InputError(
            f"{source}: the column {shown(name)} was written by `textlogit suggest`, and cannot be the {role}; "
            f"name one of the table's own with {flags(role)}"
        )
    return name


def only_column(candidates: list[str], table: pa.Table, role: str, source: object) -> str:
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        problem = f"has several columns that could be the {role} ({listed(candidates)})"
    else:
        problem = f"has no column that looks like the {role} (found: {listed(table.column_names)})"
    raise InputError(f"{source} {problem}; name one with {flags(role)}{_REPEATED.get(role, '') if candidates else ''}")


def find_text_column(table: pa.Table, given: str | None, source: object, taken: Collection[str | None] = ()) -> str:
    """Return the column that is given, is named `text`, or alone holds prose."""
    if (name := named_column(table, "text", given, source)) and name not in taken:
        return name
    return only_column(_text_candidates(table, taken), table, "text", source)


def _text_candidates(table: pa.Table, taken: Collection[str | None]) -> list[str]:
    profiles = _profiles(table, taken)
    if len(profiles) == 1 and not (taken and all(re.fullmatch(NUMBER, value) for value in profiles[0].values)):
        return [profiles[0].name]
    named = [p for p in profiles if p.role == "text" and (p.words or not p.values)]
    longest = max((p.words for p in profiles), default=0)
    # A title, a person's name or a category is no rival to a text that is much longer, or that is named as one.
    rivals = [p for p in profiles if p not in named and p.role != "label" and p.words > longest / 3]
    rivals = [p for p in rivals if last_word(p.name) not in _LIST_WORDS]
    if named:
        most = max(p.words for p in named)
        rivals = [p for p in rivals if p.words >= 3 and (p.role is None or p.words > most)]
    elif varied := [p for p in rivals if 2 * len(set(p.values)) > len(p.values)]:
        rivals = varied
    return [p.name for p in profiles if p in named or p in rivals]


def infer_label_column(table: pa.Table, source: object, taken: Collection[str | None], separator: str | None) -> str:
    """Return the one column whose values repeat as labels do, preferring those named like labels."""
    profiles = [p for p in _label_profiles(table, taken) if p.values]
    # Sets of labels seldom repeat, so only its name or the separator tells a column of them.
    lists = [p for p in profiles if last_word(p.name) in _LIST_WORDS or (separator and p.role == "label")]
    if separated := [p.name for p in lists if separator and any(separator in value for value in p.values)]:
        return only_column(separated, table, "label", source)
    if len(profiles) > 1 or any(p.role == "other" for p in profiles):
        profiles = [p for p in profiles if _could_label(p) or fold(p.name) == "labels"] or lists
    named = [p for p in profiles if p.role == "label"] or [p for p in profiles if fold(p.name) == "labels"]
    if all(_may_be_a_detail(p.name, [other.name for other in profiles]) for p in named):
        named = []
    return only_column([p.name for p in named or profiles], table, "label", source)


def _label_profiles(table: pa.Table, taken: Collection[str | None]) -> list[_Profile]:
    """A sample would miss a few labels among many rows, so a column named like labels is judged by its filled cells."""

    def of_filled_cells(name: str) -> _Profile:
        return _profiles(table.select([name]).filter(from_numpy(has_content(text_column(table[name])))), ())[0]

    return [
        of_filled_cells(p.name) if _is_named_like_labels(p.name) and len(p.values) < _FEW_VALUES else p
        for p in _profiles(table, taken)
    ]


def _is_named_like_labels(name: str) -> bool:
    return role_of(name) == "label" or last_word(name) in _LIST_WORDS


def label_column_to_fill(table: pa.Table, source: object, taken: Collection[str | None]) -> str | None:
    """Return the column that labelling goes on in, which may still be empty, or None if the table seems to have none.

    A full column counts only by its name: in a table that nobody has labelled, a channel or a shop is no label.
    """
    profiles = _label_profiles(table, taken)
    with_gaps = [p for p in profiles if not has_content(text_column(table[p.name])).all()]
    named = [p for p in profiles if _is_named_like_labels(p.name)]
    sure = [p for p in named if not _may_be_a_detail(p.name, [])]
    for candidates in (
        [p for p in sure if p in with_gaps],
        [p for p in named if p in with_gaps],
        [p for p in with_gaps if p.role is None and _could_label(p)],
        [p for p in sure if _could_label(p)],
    ):
        if candidates:
            return only_column([p.name for p in candidates], table, "label", source)
    return None


def _may_be_a_detail(name: str, rivals: list[str]) -> bool:
    """Tell whether a name such as `content_type` says too little to settle which of these columns holds the label."""
    if last_word(name) not in _GENERAL_WORDS or fold(name).startswith("label_"):
        return False
    return fold(name) != last_word(name) or fold(name) == "type" or any(map(_YES_OR_NO_NAME.match, rivals))


def _could_label(profile: _Profile) -> bool:
    distinct = set(profile.values)
    if profile.role == "other" or distinct <= set(PARTS) or all(map(_is_date, distinct)):
        return False
    return 1 < len(distinct) <= len(profile.values) * (0.9 if profile.role == "label" else 0.5)


def title_column(table: pa.Table, taken: Collection[str]) -> str | None:
    """Return a column of titles or subject lines. One whose few values repeat is a category, whatever its name."""
    titles = [name for name in table.column_names if name not in taken and last_word(name) in _TITLE_WORDS]
    for profile in _profiles(table.select(titles), ()) if titles else []:
        is_varied = 4 * len(set(profile.values)) > len(profile.values)
        if profile.words and is_varied and not _OTHER_TITLES.search(profile.name):
            return profile.name
    return None


def find_roles(table: pa.Table, source: str, data: Data, tell: Tell) -> Roles:
    """Take the columns that the settings name. Find the others by their names, or infer them."""

    def given(role: str) -> list[str]:
        return [str(named_column(table, role, name, source)) for name in as_tuple(getattr(data, role))]

    texts, categories, labels, split, weight = map(given, ("text", "category", "label", "split", "weight"))
    for role, columns in (("text", texts), ("label", labels), ("split", split)):
        name = None if columns else named_column(table, role, None, source)
        if name is not None and name not in [*texts, *categories, *labels, *split, *weight]:
            columns.append(name)
    group = given("group")  # A group may have another role too.
    if not texts:
        taken = [*categories, *labels, *split, *weight, *group]
        candidates, title = _text_candidates(table, taken), title_column(table, taken)
        # A title is no rival to a body, however short the bodies are, since it joins them below.
        texts.append(only_column([name for name in candidates if name != title] or candidates, table, "text", source))
        tell(inference_note(texts[0], "text"))
    if not labels:
        separator = None if data.label_separator in KEEP_WHOLE else label_separator(data.label_separator)
        labels.append(infer_label_column(table, source, [*texts, *categories, *split, *weight, *group], separator))
        tell(inference_note(labels[0], "label"))
    taken = [*texts, *categories, *labels, *split, *weight]
    if repeated := [name for name, uses in Counter(taken).items() if uses > 1]:
        raise InputError(
            f"{source}: two roles cannot have the same column, {shown(repeated[0])}; name each column once"
        )
    if not data.text and (title := title_column(table, [*taken, *group])):
        tell(f"Read the column {shown(title)} together with {shown(texts[0])}; {flags('text')} overrules.")
        texts.insert(0, title)
    return Roles(
        tuple(texts), tuple(categories), tuple(labels), *(next(iter(one), None) for one in (split, group, weight))
    )
