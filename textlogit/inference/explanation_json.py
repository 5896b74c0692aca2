"""An explanation as the JSON of `textlogit explain --json` and of the service."""

from itertools import zip_longest
from typing import Any

from textlogit.inference.explain import Explanation


def as_json(explanation: Explanation) -> dict[str, Any]:
    words = zip_longest(explanation.words, explanation.word_columns)
    return {
        "label": explanation.label,
        "probability": explanation.probability,
        "predicted": explanation.predicted,
        "words": [_share(word, share, column) for (word, share), column in words],
        "bias": explanation.bias,
        "encoder": explanation.encoder,
        "score": explanation.score,
        "categories": [_share(*category) for category in explanation.categories],
        "columns": explanation.columns,
    }


def _share(word: str, share: float, column: str | None = None) -> dict[str, Any]:
    return {"word": word, "share": share} | ({} if column is None else {"column": column})
