"""From the body of `POST /predict` to a model's inputs. One pydantic type both checks the body and describes it."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, FailFast, Field, FiniteFloat, ValidationError, create_model
from pydantic_core import from_json

from textlogit.arrays.strings import Strings
from textlogit.data.inputs import Columns, Inputs
from textlogit.messages import listed, shown
from textlogit.service.limits import Limits
from textlogit.service.refusal import Refusal
from textlogit.tables.cells import as_text

_OPTIONS = {
    "probabilities": "Add each label's probability.",
    "explain": "Add each word's share of the decision. Lower limits then hold: see GET /model.",
}


@dataclass(frozen=True, slots=True)
class Question:
    inputs: Inputs
    probabilities: bool
    explain: bool


class QuestionReader:
    def __init__(self, columns: Columns, limits: Limits) -> None:
        self.columns = Columns(columns.texts or ("text",), columns.categories)
        self._limits = limits
        self.forms = {"texts": _form("Texts", "texts", str, limits)} if columns.is_one_text else {}
        self.forms["rows"] = _form("Rows", "rows", _row(self.columns), limits)

    def read(self, body: bytes | bytearray) -> Question:
        values = _parsed(body)
        key = self._key_of(values)
        try:
            checked: Any = self.forms[key].model_validate(values)
        except ValidationError as error:
            raise self._refusal(error) from None
        rows, most = getattr(checked, key), self._limits
        if checked.explain and (len(rows) > most.explained_rows or len(body) > most.explained_body_bytes):
            raise Refusal(
                413,
                f"with 'explain', a body may have {most.explained_rows:,} rows and {most.explained_body_bytes:,} "
                "bytes; send fewer or shorter texts at a time",
            )
        inputs = Inputs((Strings.of(rows),)) if key == "texts" else self._inputs_of(rows)
        return Question(inputs, checked.probabilities, checked.explain)

    def _key_of(self, values: Any) -> str:
        keys = [key for key in ("texts", "rows") if key in values] if isinstance(values, dict) else []
        if len(keys) != 1:
            raise Refusal(422, f"the body must be a JSON object with either 'texts' or 'rows'; send {self._example()}")
        if keys[0] not in self.forms:
            raise Refusal(422, f"the model reads several columns, so 'texts' will not do; send {self._example()}")
        return keys[0]

    def _example(self) -> str:
        if "texts" in self.forms:
            return '{"texts": ["..."]}'
        return f"'rows', each an object with {listed(self.columns.names)}"

    def _inputs_of(self, rows: list[BaseModel]) -> Inputs:
        """A number or a boolean is spelt as in a table, so it is the same category as in training."""
        fields = map(_field_name, range(len(self.columns.names)))
        cells = [Strings.of(as_text(getattr(row, field)) or "" for row in rows) for field in fields]
        texts = len(self.columns.texts)
        return Inputs(tuple(cells[:texts]), tuple(cells[texts:]))

    def _refusal(self, error: ValidationError) -> Refusal:
        """Word the first fault. Pydantic's own report would quote the input."""
        fault = error.errors(include_url=False, include_context=False, include_input=False)[0]
        key, *inside = fault["loc"]
        place = f"{key}[{inside[0]}]" if inside else shown(str(key))
        match fault["type"], inside:
            case "too_long", _:
                return Refusal(413, f"this model takes at most {self._limits.rows:,} rows a request; send fewer")
            case "extra_forbidden", _:
                problem = f"the body has the unknown key {place}; the options are {listed(list(_OPTIONS))}"
            case "missing", [_, column]:
                problem = f"{place} lacks the model's column {shown(str(column))}; add it, even if null"
            case _, [_, column, *_]:
                kinds = "a string" if column in self.columns.texts else "a string, a finite number, a boolean"
                problem = f"{place}[{shown(str(column))}] must be {kinds} or null"
            case _, [_]:
                problem = f"{place} must be {'a string' if key == 'texts' else 'an object of columns and their cells'}"
            case _:
                problem = f"{place} must be {'true or false' if key in _OPTIONS else 'a list'}"
        return Refusal(422, problem)


def _parsed(body: bytes | bytearray) -> Any:
    """Unlike `json`, this parser refuses lone surrogates and deep nesting. Its string cache would keep texts."""
    try:
        return from_json(body, allow_inf_nan=False, cache_strings=False)
    except ValueError as error:  # It names a place and quotes nothing.
        raise Refusal(400, f"the body is not valid JSON in UTF-8: {error}") from None


def _form(title: str, key: str, item: Any, limits: Limits) -> type[BaseModel]:
    fields: dict[str, Any] = {key: (Annotated[list[item], FailFast()], Field(max_length=limits.rows))}
    fields |= {name: (bool, Field(False, description=meaning)) for name, meaning in _OPTIONS.items()}
    return create_model(title, __config__=ConfigDict(strict=True, extra="forbid"), **fields)


def _row(columns: Columns) -> type[BaseModel]:
    fields: dict[str, Any] = {}
    for number, name in enumerate(columns.names):
        cell = str | None if name in columns.texts else str | bool | int | FiniteFloat | None
        fields[_field_name(number)] = (cell, Field(validation_alias=name, title=name))
    about = "Null is an empty cell. Further columns are ignored."
    return create_model("Row", __config__=ConfigDict(strict=True), __doc__=about, **fields)


def _field_name(number: int) -> str:
    """A column's own name may be one that pydantic keeps for itself."""
    return f"cell_{number}"
