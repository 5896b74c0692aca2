"""What an audit finds. A `row` is its number in the user's table, where the first under the header is 1."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING, Any

from textlogit.evaluation.shift import Shift
from textlogit.settings.schema import convert
from textlogit.training.metrics import SCORE_NAMES

if TYPE_CHECKING:
    import pyarrow as pa

WRONG_LABEL, MISSING_TAG, WRONG_TAG = "wrong label", "missing tag", "wrong tag"
MOST_SUSPECTS = 1_000


@dataclass(frozen=True)
class Score:
    """A score on some test rows, with its 95% interval."""

    value: float
    low: float
    high: float
    rows: int


@dataclass(frozen=True)
class Shortcut:
    token: str  # As users write it, and as `--remove-token` takes it. For numbers, their starts: `1#####`
    label: str
    rows: int  # That hold the token
    coverage: float  # The share of the label's rows that hold the token
    precision: float  # The share of the rows with the token that have the label
    rule_accuracy: float | None  # On test rows, of "this label if the token is there, or else the commonest label"
    context: str | None = None  # The longer wording that the token nearly always stands in


def tokens_to_remove(shortcuts: Sequence[Shortcut]) -> list[str]:
    """The rest of a context would still give the label away, so it goes too."""
    return list(dict.fromkeys(text for shortcut in shortcuts for text in (shortcut.context, shortcut.token) if text))


@dataclass(frozen=True)
class CategoryShortcut:
    column: str
    labels: tuple[str, ...]  # Those that it gives away, the commonest first
    value: str  # The commonest value that marks the first label
    coverage: float  # The share of those labels' rows that have a marking value
    precision: float  # The share of the rows with a marking value that have its label


@dataclass(frozen=True)
class Overlap:
    kind: str  # "equal", "near" or "contained"
    row: int  # A test row
    text: str
    training_row: int
    training_text: str


@dataclass(frozen=True)
class Group:
    """A grouping of rows that the split cuts through."""

    column: str | None  # None for declared groups whose column has no known name
    declared: bool  # False if the audit guessed it
    test_rows: int  # Whose group is also in training
    regrouped: Score | None  # The main score of the winner's settings on a split that keeps these groups whole


@dataclass(frozen=True)
class Leaks:
    """Test rows that training has seen. Each counts once, under the first of equal, near and contained."""

    test_rows: int
    equal: int
    near: int
    contained: int
    clean: Score | None  # The main score on the other test rows, if there are any
    group: Group | None = None
    examples: tuple[Overlap, ...] = ()


@dataclass(frozen=True)
class Conflict:
    text: str
    rows: tuple[int, ...]  # The first row with each label
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Conflicts:
    """Equal texts with different labels."""

    texts: int
    rows: int
    examples: tuple[Conflict, ...] = ()


@dataclass(frozen=True)
class Suspect:
    row: int
    text: str
    label: str  # With several labels a row, all of them, joined as in a cell
    suggested: str  # Likewise, with `tag` added or taken out
    confidence: float  # In `suggested`, of a model that did not see the row
    label_probability: float
    problem: str = WRONG_LABEL  # With several labels a row, MISSING_TAG or WRONG_TAG
    tag: str | None = None  # The one that is missing or wrong


def rounded(probability: float) -> float:
    return round(float(probability), 4)


@dataclass(frozen=True)
class Noise:
    accuracy: Score | None  # These three are None without test rows.
    macro_f1: Score | None
    baseline: Score | None  # Of the main score
    by_group: bool
    runs: int
    tied_runs: tuple[int, ...] | None  # Other runs that the winner does not clearly beat; None without validation rows
    micro_f1: Score | None = None  # Only with several labels a row

    @property
    def main(self) -> Score | None:
        """The test score that all of the audit's other scores compare with."""
        return self.micro_f1 or self.accuracy

    @property
    def main_name(self) -> str:
        return SCORE_NAMES["micro_f1" if self.micro_f1 else "accuracy"]


@dataclass(frozen=True)
class Audit:
    findings: list[str]  # What to distrust, a line each. Empty for a clean table.
    shortcuts: tuple[Shortcut, ...]
    without_shortcuts: Score | None  # The main score of the winner's settings with all shortcuts removed
    leaks: Leaks | None  # None without test rows
    conflicts: Conflicts
    suspect_labels: tuple[Suspect, ...]  # The likeliest first
    noise: Noise
    unlikely_labels: int = 0  # Rows in which the model is sure of its doubt
    number_shortcuts: tuple[Shortcut, ...] = ()
    category_shortcuts: tuple[CategoryShortcut, ...] = ()
    shift: Shift | None = None  # Only for test rows that the user chose

    def nothing_found(self) -> str:
        """Return the verdict for an audit without findings. It says what was looked for, since no more is known."""
        shortcuts = "words, phrases, numbers and categories that give the label away"
        labels = "conflicting or wrong labels"
        if self.leaks is None:
            return (
                f"Found nothing to distrust. The audit looked for {shortcuts}, and for {labels}. "
                "Leaks into the test and noise in its score cannot be checked without test rows."
            )
        shift = " test rows that differ from the training rows;" if self.shift and self.shift.is_checked else ""
        return (
            f"Found nothing to distrust. The audit looked for {shortcuts}; test texts and groups that training has "
            f"seen; {labels};{shift} and a test score that is unsure, or not clearly above the baseline."
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @staticmethod
    def from_json(values: dict[str, Any]) -> "Audit":
        kinds = {item.name: item.type for item in fields(Audit)[1:] if item.name in values}
        parts = {name: convert(name, values[name], kind) for name, kind in kinds.items()}
        return Audit(list(values["findings"]), **parts)

    def suspects_table(self) -> "pa.Table":
        """Return the suspects as a table. Only tags need the columns `problem` and `tag`."""
        import pyarrow as pa

        text, number = pa.large_string(), pa.float64()
        columns = {"row": pa.int64(), "text": text, "label": text, "suggested": text}
        if self.noise.micro_f1 or any(suspect.tag for suspect in self.suspect_labels):
            columns |= {"problem": text, "tag": text}
        schema = pa.schema(columns | {"confidence": number, "label_probability": number})
        return pa.Table.from_pylist([asdict(suspect) for suspect in self.suspect_labels], schema)
