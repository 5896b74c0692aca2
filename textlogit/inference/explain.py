"""Why a model decided as it did: each word's and each column's share of a score, and each class's strongest words."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy import ndarray

from textlogit.arrays.strings import Strings
from textlogit.data.inputs import Inputs
from textlogit.errors import InputError
from textlogit.inference.head import Head
from textlogit.inference.scorer import Scorer
from textlogit.inference.word_shares import row_shares
from textlogit.messages import listed, printable
from textlogit.text.tokens import Tokens

_BAR = 20  # Characters in the longest bar


@dataclass(frozen=True)
class Explanation:
    """The shares of the words and categories, the bias and the encoder's share add up to the score."""

    label: Any  # The class that is explained
    probability: float
    predicted: Any  # A label or, with several labels a row, a list
    words: list[tuple[str, float]]  # As the model reads them, in the order of the texts
    bias: float
    encoder: float | None
    score: float
    categories: list[tuple[str, float]] = field(default_factory=list)  # Each as COLUMN=value
    columns: dict[str, float] = field(default_factory=dict)  # For a model of several columns: each one's whole share

    def __str__(self) -> str:
        heading = f"{printable(self.label)}, with probability {self.probability:.1%}"
        predicted = self.predicted if isinstance(self.predicted, list) else [self.predicted]
        if predicted != [self.label]:
            heading += f" (the prediction is {', '.join(map(printable, predicted)) or 'no label'})"
        terms = [*self.words, *self.categories, ("(bias)", self.bias)]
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
    likeliest = int(decided.y[0] if decided.exclusive else chances.argmax())
    at = likeliest if label is None else classes.index(label)
    direction, names = head.outputs.towards(at), scorer.columns
    of_words, of_categories = row_shares(scorer, tokenized, direction)
    values = [f"{name}={cell.to_list()[0]}" for name, cell in zip(names.categories, row.categories, strict=True)]
    of_texts = [float(own.sum()) for own in np.split(of_words, tokenized.cells.offsets[1:-1])]
    of_vectors = None if vectors is None else vectors[0] @ (scorer.weights.of_columns[-vectors.shape[1] :] @ direction)
    return Explanation(
        label=classes[at],
        probability=float(chances[at]),
        predicted=classes[likeliest] if decided.exclusive else decided.to_lists()[0],
        words=list(zip(tokenized.joined.to_lists()[0], of_words.tolist(), strict=True)),
        bias=float(scorer.weights.bias @ direction),
        encoder=None if of_vectors is None else float(of_vectors),
        score=float(scores[0] @ direction),
        categories=list(zip(values, of_categories.tolist(), strict=True)),
        columns={} if names.is_one_text else dict(zip(names.names, [*of_texts, *of_categories.tolist()], strict=True)),
    )


def strongest_words(scorer: Scorer, head: Head, common: Strings, n: int) -> dict[Any, list[tuple[str, float]]]:
    """List each common word under the class that it favours, by its score alone times a factor for being common.

    Without the factor, words that stood in two or three rows of one class by chance crowd out the telling ones.
    """
    if not isinstance(n, int | np.integer) or n < 1:
        raise InputError(f"cannot list {n!r} words for each class; give a whole number from 1 up")
    strongest: list[list[tuple[str, float]]] = [[] for _ in head.classes]
    if words := common.to_list():
        scores = head.outputs.towards_each(_scores_alone(scorer, common))
        favoured = scores.argmax(axis=1)
        commonness = np.sqrt(np.log2(2 * len(words) / np.arange(1, len(words) + 1)))  # The commonest word is first.
        strengths = (scores.max(axis=1) - scores.mean(axis=1)) * commonness
        for at in np.argsort(-strengths, kind="stable"):
            if strengths[at] > 0 and len(chosen := strongest[favoured[at]]) < n:
                chosen.append((words[at], float(strengths[at])))
    return dict(zip(head.classes.tolist(), strongest, strict=True))


def _scores_alone(scorer: Scorer, words: Strings) -> ndarray:
    """Return each word's scores in the block that all texts share, without the bias or pairs with the text's marks."""
    block, weights = scorer.featurizer.blocks[0], scorer.weights
    if not len(block.vocabulary) and (vectors := scorer.vectors(Inputs((words,)))) is not None:
        return vectors @ weights.of_columns[-vectors.shape[1] :]  # The model has no n-grams, but an encoder.
    single_words = replace(block.ngrams, ngram_range=block.ngrams.ngram_range and (1, 1), skip=0)
    matrix = replace(block, ngrams=single_words).transform(Tokens.scan(words))
    # The matrix takes the row after its own columns for the bias.
    return weights.scores(matrix) - weights.values[matrix.columns]
