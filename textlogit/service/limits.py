"""What one request may ask of the service. docs/limits.md gives the reasons."""

from pydantic import BaseModel, Field

from textlogit.inference.model import Model

MAX_BODY_BYTES = 4 * 2**20
MAX_SLOW_BODY_BYTES = 2**18  # For explanations and for an encoder, which take far longer over each word
MAX_ROWS = 10_000
MAX_EXPLAINED_ROWS = 100
MAX_PROBABILITIES = 1_000_000  # Rows × classes

MAX_HELD_BYTES = 256 * 2**20  # The bodies of all unanswered requests together
UPLOAD_SECONDS = 30
SHUTDOWN_SECONDS = 60


class Limits(BaseModel):
    """The most that one request to this model may hold."""

    body_bytes: int
    rows: int = Field(description=f"At most {MAX_ROWS:,}, and at most {MAX_PROBABILITIES:,} rows × labels")
    explained_body_bytes: int
    explained_rows: int


def limits_of(model: Model) -> Limits:
    rows = min(MAX_ROWS, MAX_PROBABILITIES // len(model.classes_))
    return Limits(
        body_bytes=MAX_SLOW_BODY_BYTES if model.scorer.encoder else MAX_BODY_BYTES,
        rows=rows,
        explained_body_bytes=MAX_SLOW_BODY_BYTES,
        explained_rows=min(rows, MAX_EXPLAINED_ROWS),
    )
