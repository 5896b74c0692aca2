"""What an audit finds. A `row` is its number in the user's table, where the first under the header is 1."""

from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING, Any

from textlogit.settings.schema import convert

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class Score:
    """A share of test rows, with its 95% interval."""

    value: float
    low: float
    high: float
    rows: int


@dataclass(frozen=True)
class Shortcut:
    token: str  # As users write it, and as `--remove-token` takes it
    label: str
    rows: int  # That hold the token
    coverage: float  # The share of the label's rows that hold the token
    precision: float  # The share of the rows with the token that have the label
    rule_accuracy: float | None  # On test rows, of "this label if the token is there, or else the commonest label"
    context: str | None = None  # The longer wording that the token nearly always stands in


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
    regrouped: Score | None  # The accuracy of the winner's settings on a split that keeps these groups whole


@dataclass(frozen=True)
class Leaks:
    """Test rows that training has seen. Each counts once, under the first of equal, near and contained."""

    test_rows: int
    equal: int
    near: int
    contained: int
    clean: Score | None  # The accuracy on the other test rows, if there are any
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
    label: str
    suggested: str
    confidence: float  # In `suggested`, of a model that did not see the row
    label_probability: float


@dataclass(frozen=True)
class Noise:
    accuracy: Score | None  # These three are None without test rows.
    macro_f1: Score | None
    baseline: Score | None
    by_group: bool
    runs: int
    tied_runs: tuple[int, ...] | None  # Other runs that the winner does not clearly beat; None without validation rows


@dataclass(frozen=True)
class Audit:
    findings: list[str]  # What to distrust, a line each. Empty for a clean table.
    shortcuts: tuple[Shortcut, ...]
    without_shortcuts: Score | None  # The accuracy of the winner's settings with all shortcuts removed
    leaks: Leaks | None  # None without test rows
    conflicts: Conflicts
    suspect_labels: tuple[Suspect, ...]  # The likeliest first
    noise: Noise
    unlikely_labels: int = 0  # Rows whose suggested label is over 80% likely, and ten times as likely as their own

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @staticmethod
    def from_json(values: dict[str, Any]) -> "Audit":
        parts = {item.name: convert(item.name, values[item.name], item.type) for item in fields(Audit)[1:]}
        return Audit(list(values["findings"]), **parts)

    def suspects_table(self) -> "pa.Table":
        """Return the suspects as a table."""
        import pyarrow as pa

        types = {int: pa.int64(), str: pa.large_string(), float: pa.float64()}
        schema = pa.schema({item.name: types[item.type] for item in fields(Suspect)})  # type: ignore[index]
        return pa.Table.from_pylist([asdict(suspect) for suspect in self.suspect_labels], schema)
