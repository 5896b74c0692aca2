"""What the service says of itself: the model's card, and an OpenAPI description that fits this very model."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model
from pydantic.json_schema import models_json_schema

from textlogit import __version__
from textlogit.service import limits
from textlogit.service.limits import Limits
from textlogit.service.predictor import Predictor

_REFERENCE = "#/components/schemas/{model}"
_REFUSALS = {
    400: "The body is not valid JSON in UTF-8.",
    408: f"The body took over {limits.UPLOAD_SECONDS} s to arrive.",
    413: "The request is past one of the limits that GET /model gives.",
    422: "The body is JSON of another shape.",
    500: "The service failed.",
    503: "Too many requests wait for their answers.",
}
Probability = Annotated[float, Field(ge=0, le=1)]


class _Exact(BaseModel):
    model_config = ConfigDict(extra="forbid")


def _left_out_unless(condition: str) -> Any:
    """Describe a key that may be absent, but is never null."""
    return Field(default_factory=lambda: None, description=f"Only {condition}")


class Health(_Exact):
    status: Literal["ready"]


class Error(_Exact):
    error: str = Field(description="The cause, and the way out")


class InputColumns(_Exact):
    texts: list[str]
    categories: list[str]


class Card(_Exact):
    labels: list[str]
    columns: InputColumns
    several_labels: bool = Field(description="Whether a prediction and its confidence are lists, the likeliest first")
    may_abstain: bool = Field(description="Whether a prediction may be null")
    checksum: str = Field(description="The SHA-256 of the model's file, in hexadecimal")
    limits: Limits


class Share(_Exact):
    word: str = Field(description="A word as the model reads it, or a category as COLUMN=value")
    share: float
    column: str = _left_out_unless("for the words of a model of several columns")


class Explanation(_Exact):
    """The shares of the words and categories, the bias and the encoder's share add up to the score."""

    label: str = Field(description="The likeliest of the predicted labels or, if there is none, of all")
    probability: Probability
    words: list[Share]
    categories: list[Share]
    columns: dict[str, float] = Field(description="For a model of several columns, each one's whole share")
    bias: float
    encoder: float | None
    score: float


def card_of(predictor: Predictor, checksum: str) -> Card:
    head, columns = predictor.model.head, predictor.reader.columns
    return Card(
        labels=predictor.labels,
        columns=InputColumns(texts=list(columns.texts), categories=list(columns.categories)),
        several_labels=not head.outputs.exclusive,
        may_abstain=head.may_abstain,
        checksum=checksum,
        limits=predictor.limits,
    )


def openapi(card: Card, forms: list[type[BaseModel]]) -> dict[str, Any]:
    """`forms` are the types that a body of `POST /predict` may have."""
    predictions = _predictions(card)
    types: list[type[BaseModel]] = [*forms, predictions, Error, Health, Card]
    _, schemas = models_json_schema([(own, "validation") for own in types], ref_template=_REFERENCE)
    predict = _operation("predict", "Classify texts or rows", predictions, "One prediction for each, in their order")
    predict["responses"] |= {str(status): _response(Error, meaning) for status, meaning in _REFUSALS.items()}
    predict["requestBody"] = {
        "description": f"At most {card.limits.body_bytes:,} bytes",
        "required": True,
        "content": {"application/json": {"schema": {"oneOf": list(map(_reference, forms))}}},
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "textlogit", "version": __version__},
        "paths": {
            "/predict": {"post": predict},
            "/health": {"get": _operation("health", "Check the service", Health, "The model is loaded and warm.")},
            "/model": {"get": _operation("model", "Describe the model", Card, "Its labels, columns and checksum")},
        },
        "components": {"schemas": schemas["$defs"]},
    }


def _predictions(card: Card) -> type[BaseModel]:
    label: Any = Annotated[str, Field(json_schema_extra={"enum": list(card.labels)})]
    prediction: Any = list[label] if card.several_labels else label
    entry: Any = create_model(
        "Prediction",
        __base__=_Exact,
        prediction=(prediction | None if card.may_abstain else prediction, ...),
        confidence=(list[Probability] if card.several_labels else Probability, ...),
        probabilities=(dict[str, Probability], _left_out_unless("on request: each label's probability")),
        explanation=(Explanation, _left_out_unless("on request")),
    )
    return create_model("Predictions", __base__=_Exact, predictions=(list[entry], ...))


def _operation(name: str, summary: str, answer: type[BaseModel], meaning: str) -> dict[str, Any]:
    return {"operationId": name, "summary": summary, "responses": {"200": _response(answer, meaning)}}


def _response(answer: type[BaseModel], meaning: str) -> dict[str, Any]:
    return {"description": meaning, "content": {"application/json": {"schema": _reference(answer)}}}


def _reference(own: type[BaseModel]) -> dict[str, str]:
    return {"$ref": _REFERENCE.format(model=own.__name__)}
