"""Why a model decided as it did: each word's and each column's share of a score."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from textlogit.data.inputs import Inputs
from textlogit.errors import InputError
from textlogit.inference.head import Head
from textlogit.inference.scorer import Scorer
from textlogit.inference.word_shares import column_shares
from textlogit.messages import listed, printable

_BAR = 20  # Characters in the longest bar


@dataclass(frozen=True)
class Explanation:
    """The shares of the words and categories, the bias and the encoder's share add up to the score."""

    label: Any  # The class that is explained
    probability: float
    predicted: Any  # A label, or None where the model abstains. With several labels a row, a list
    words: list[tuple[str, float]]  # As the model reads them, in the order of the texts
    bias: float
    encoder: float | None
    score: float
    categories: list[tuple[str, float]] = field(default_factory=list)  # Each as COLUMN=value
    columns: dict[str, float] = field(default_factory=dict)  # For a model of several columns: each one's whole share
    word_columns: list[str] = field(default_factory=list)  # For such a model: the column of each of `words`

    def __str__(self) -> str:
        heading = f"{printable(self.label)}, with probability {self.probability:.1%}"
        predicted = self.predicted if isinstance(self.predicted, list) else [self.predicted]
        if self.predicted is None:
            heading += " (the model abstains)"
        elif predicted != [self.label]:
            heading += f" (the prediction is {', '.join(map(printable, predicted)) or 'no label'})"
        prefixes = [f"{column}: " for column in self.word_columns] or [""] * len(self.words)
        words = [(prefix + word, share) for prefix, (word, share) in zip(prefixes, self.words, strict=True)]
        terms = [*words, *self.categories, ("(bias)", self.bias)]
        terms += [] if self.encoder is None else [("(encoder)", self.encoder)]
        largest = max(abs(share) for _, share in terms) or 1.0
        lines = [heading]
        for word, share in terms:
            bar = ("+" if share > 0 else "-") * round(_BAR * abs(share) / largest)
            lines.append(f"{share:+9.3f}  {bar:{_BAR}}  {printable(word)}")
        lines.append(f"{self.score:+9.3f}  {'':{_BAR}}  = score")
        if self.columns:
            lines.append("By column: " + ", ".join(f"{printable(name)} {s:+.3f}" for name, s in self.columns.items()))
        return "\n".join(lines)


def explain(scorer: Scorer, head: Head, row: Inputs, label: Any = None) -> Explanation:
    classes = head.classes.tolist()
    if label is not None and label not in classes:
        raise InputError(f"the model has no label {listed([label])}; choose from {listed(classes)}")
    tokenized, vectors = scorer.tokenize(row), scorer.vectors(row)
    scores = scorer.scores_of(tokenized, vectors)
    [chances], decided = head.probabilities(scores), head.decide(scores)
    [predicted] = head.answer(scores).to_lists()
    # The likeliest of the predicted labels, since a threshold can keep out a likelier one
    candidates = decided.labels if len(decided.labels) else np.arange(len(classes))
    at = int(candidates[chances[candidates].argmax()]) if label is None else classes.index(label)
    direction, names = head.outputs.towards(at), scorer.columns
    of_texts, of_categories = column_shares(scorer, tokenized, direction)
    values = [f"{name}={cell.to_list()[0]}" for name, cell in zip(names.categories, row.categories, strict=True)]
    totals = [sum((share for _, share in words), 0.0) for words in of_texts] + of_categories
    word_columns = [name for name, words in zip(names.texts, of_texts, strict=False) for _ in words]
    of_vectors = None if vectors is None else vectors[0] @ (scorer.weights.of_vectors(vectors.shape[1]) @ direction)
    return Explanation(
        label=classes[at],
        probability=float(chances[at]),
        predicted=next(iter(predicted), None) if head.outputs.exclusive else predicted,
        words=[word for words in of_texts for word in words],
        bias=float(scorer.weights.bias @ direction),
        encoder=None if of_vectors is None else float(of_vectors),
        score=float(scores[0] @ direction),
        categories=list(zip(values, of_categories, strict=True)),
        columns={} if names.is_one_text else dict(zip(names.names, totals, strict=True)),
        word_columns=[] if names.is_one_text else word_columns,
    )
