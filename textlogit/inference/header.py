"""The settings that a model file holds as JSON, and how older formats become the current one."""

from dataclasses import dataclass
from typing import Annotated, Any

from textlogit.arrays.vocabulary import ALL_KEY_BITS
from textlogit.data.inputs import Columns
from textlogit.encoder.source import EncoderId
from textlogit.features.readings import Role
from textlogit.inference.head import Threshold
from textlogit.inference.packing import Packed
from textlogit.inference.profile import Profile
from textlogit.settings.params import Finite, Kind, Ngrams, Positive, Preprocess, Whole
from textlogit.settings.schema import Rule, convert
from textlogit.text.tokenizers import STORED_TOKENIZERS

FORMAT = 2


@dataclass(frozen=True)
class BlockHeader:
    role: Role
    column: Whole
    ngrams: Ngrams
    key_bits: Annotated[int, Rule("from 1 to 62", lambda value: 1 <= value <= ALL_KEY_BITS)]


@dataclass(frozen=True)
class SeveralLabels:
    """What the head of several labels has beside its arrays."""

    knee: Finite
    at_least_one: bool


@dataclass(frozen=True)
class Header:
    format: int
    classes: tuple[bool | float | int | str, ...]
    class_type: str  # As NumPy writes it
    columns: Columns
    preprocess: Preprocess
    blocks: tuple[BlockHeader, ...]
    encoder: EncoderId | None
    hidden_from_encoder: tuple[str, ...]
    temperature: Positive | None  # With one label a row
    several_labels: SeveralLabels | None
    label_separator: str | None
    promised: tuple[Threshold, ...] = ()
    reach: Positive | None = None
    profile: Profile | None = None
    packed: tuple[Packed, ...] = ()
    weight_rows: Whole | None = None  # Only if the weights are sparse


def parse_header(values: dict[str, Any]) -> Header:
    return convert("", _from_format_1(values) if values["format"] == 1 else values, Header)


def _from_format_1(values: dict[str, Any]) -> dict[str, Any]:
    """Format 1 has one text and one label a row. Its `features` are a whole section of params.yaml."""
    values = dict(values)
    ngrams = convert("features", values.pop("features", None), Kind).ngrams
    preprocess = dict(values.get("preprocess", {}))
    if (tokenizer := f"{preprocess.get('tokenizer', 'unicode')}, format 1") in STORED_TOKENIZERS:
        preprocess["tokenizer"] = tokenizer
    return values | {
        "columns": {},
        "preprocess": preprocess,
        "blocks": [{"role": "texts", "column": 0, "ngrams": vars(ngrams), "key_bits": ALL_KEY_BITS}],
        "hidden_from_encoder": [],
        "several_labels": None,
        "label_separator": None,
    }
