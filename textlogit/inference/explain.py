"""Why a model decided as it did: each word's share of a score, and each class's strongest words."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy import ndarray

from textlogit.data.python_inputs import as_strings
from textlogit.errors import InputError
from textlogit.inference.model import Model
from textlogit.inference.word_shares import word_shares
from textlogit.tables.names import listed
from textlogit.text.tokenizers import tokenize
from textlogit.text.tokens import Tokens
from textlogit.training.calibration import probabilities
from textlogit.training.metrics import predictions

_BAR = 20  # Characters in the longest bar


@dataclass(frozen=True)
class Explanation:
    """The words' shares, the bias and the encoder's share add up to the score, to float32 rounding."""

    label: Any  # The class that is explained
    probability: float
    predicted: Any
    words: list[tuple[str, float]]  # As the model reads them, in the text's order
    bias: float
    encoder: float | None
    score: float

    def __str__(self) -> str:
        heading = f"{printable(self.label)}, with probability {self.probability:.1%}"
        if self.label != self.predicted:
            heading += f" (the prediction is {printable(self.predicted)})"
        terms = [*self.words, ("(bias)", self.bias), *([] if self.encoder is None else [("(encoder)", self.encoder)])]
        largest = max(abs(share) for _, share in terms) or 1.0
        lines = [heading]
        for word, share in terms:
            bar = ("+" if share > 0 else "-") * round(_BAR * abs(share) / largest)
            lines.append(f"{share:+9.3f}  {bar:{_BAR}}  {printable(word)}")
        return "\n".join([*lines, f"{self.score:+9.3f}  {'':{_BAR}}  = score"])


def printable(value: Any) -> str:
    """Spell out the characters that would steer a terminal or turn the direction of writing."""
    return "".join(c if c.isprintable() or c in "\u200c\u200d" else ascii(c)[1:-1] for c in str(value))


def explain(model: Model, text: str, label: Any = None) -> Explanation:
    if not isinstance(text, str):
        raise InputError(f"explain takes one string, not {type(text).__name__}; call it once for each text")
    classes, texts = model.classes_.tolist(), as_strings([text])
    if label is not None and label not in classes:
        raise InputError(f"the model has no label {listed([label])}; choose from {listed(classes)}")
    tokens = tokenize(texts, model.preprocess)
    vectors = model.vectors_of(texts)
    scores = model.scores(tokens, vectors)
    predicted = int(predictions(scores)[0])
    at = predicted if label is None else classes.index(label)
    direction, bias_row = towards(model, at), len(model.weights) - Model.SPARE_ROWS - 1
    encoder = None
    if vectors is not None:
        encoder = float(vectors[0] @ (model.weights[bias_row - vectors.shape[1] : bias_row] @ direction))
    return Explanation(
        label=classes[at],
        probability=float(probabilities(scores, model.temperature)[0, at]),
        predicted=classes[predicted],
        words=list(zip(tokens.to_lists()[0], word_shares(model, tokens, direction).tolist(), strict=True)),
        bias=float(model.weights[bias_row] @ direction),
        encoder=encoder,
        score=float(scores[0] @ direction),
    )


def towards(model: Model, at: int) -> ndarray:
    """Return the factors that turn a row's outputs into one class's score. Two classes share one output."""
    outputs = model.weights.shape[1]
    return np.array([2.0 * at - 1]) if outputs == 1 else np.eye(1, outputs, at)[0]


def strongest_words(model: Model, n: int = 10) -> dict[Any, list[tuple[str, float]]]:
    """List each common word under the class that it favours, by its score alone times a factor for being common.

    Without the factor, words that stood in two or three rows of one class by chance crowd out the telling ones.
    """
    if not isinstance(n, int | np.integer) or n < 1:
        raise InputError(f"cannot list {n!r} words for each class; give a whole number from 1 up")
    words, scores = model.words.to_list(), _scores_alone(model)
    favoured = scores.argmax(axis=1)
    commonness = np.sqrt(np.log2(2 * len(words) / np.arange(1, len(words) + 1)))  # Words are listed commonest first.
    strengths = (scores.max(axis=1) - scores.mean(axis=1)) * commonness
    strongest: list[list[tuple[str, float]]] = [[] for _ in model.classes_]
    for at in np.argsort(-strengths, kind="stable"):
        if strengths[at] > 0 and len(chosen := strongest[favoured[at]]) < n:
            chosen.append((words[at], float(strengths[at])))
    return dict(zip(model.classes_.tolist(), strongest, strict=True))


def _scores_alone(model: Model) -> ndarray:
    """Return words × classes scores of the model's common words, without the bias or pairs with the text's marks."""
    featurizer, kind = model.featurizer, model.featurizer.kind
    bias = model.weights[-Model.SPARE_ROWS - 1]
    if not len(model.words):
        return np.zeros((0, len(model.classes_)))
    if not len(featurizer.vocabulary):  # The model has no n-grams, so a word's score comes from the encoder alone.
        scores = model.decision_function(model.words).reshape(len(model.words), -1) - bias
    else:
        alone = replace(featurizer, kind=replace(kind, ngram_range=kind.ngram_range and (1, 1), skip=0))
        matrix = alone.transform(Tokens.scan(model.words))
        scores = matrix.scores(model.weights, len(bias)) - model.weights[matrix.columns]
    return np.hstack([-scores, scores]) if len(bias) == 1 else scores
