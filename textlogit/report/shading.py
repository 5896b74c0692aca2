"""The most confident errors, as the user wrote them, with each word shaded by its part in the error."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy import ndarray

from textlogit.arrays.strings import Strings
from textlogit.evaluation.evaluate import Evaluation
from textlogit.inference.word_shares import row_shares
from textlogit.settings.params import Preprocess
from textlogit.text.tokenizers import tokenize
from textlogit.training.fitting import Fit

SHADES = 4
_ERRORS = 20
_PASSAGE, _PASSAGES = 120, 4  # A longer text is cut down to so many passages of about so many characters.

Piece = tuple[str, float]  # A stretch of text, and its share


@dataclass(frozen=True)
class Mistake:
    row: int  # In the dataset
    label: str
    predicted: str
    confidence: float
    pieces: list[tuple[str, float, int]]  # Text, share and shade: above 0 for the prediction, below for the label


def confident_errors(fit: Fit, evaluation: Evaluation) -> list[Mistake]:
    model, dataset = fit.model, fit.dataset
    wrong = np.flatnonzero(evaluation.predicted.y != evaluation.truth.y)
    confidence = evaluation.probabilities[wrong, evaluation.predicted.y[wrong]]
    mistakes = []
    for at in wrong[np.argsort(-confidence, kind="stable")[:_ERRORS]]:
        row, label, predicted = evaluation.rows[at : at + 1], evaluation.truth.y[at], evaluation.predicted.y[at]
        tokenized, outputs = dataset.tokenized.take(row), model.head.outputs
        direction = outputs.towards(predicted) - (outputs.towards(label) if label < outputs.classes else 0)
        words = list(
            zip(tokenized.joined.to_lists()[0], row_shares(model.scorer, tokenized, direction)[0].tolist(), strict=True)
        )
        pieces = shortened(list(located(dataset.texts.take(row).to_list()[0], words, model.scorer.preprocess)))
        largest = max((abs(share) for _, share in pieces), default=0) or 1
        shaded = [(text, share, round(SHADES * share / largest)) for text, share in pieces]
        names = str(dataset.targets.classes[label]), str(dataset.targets.classes[predicted])
        mistakes.append(Mistake(int(row[0]), *names, float(evaluation.probabilities[at, predicted]), shaded))
    return mistakes


def located(text: str, words: list[Piece], settings: Preprocess) -> Iterator[Piece]:
    """Cut the text into its words, with their shares, and what lies between them.

    Tokens do not remember their place, and are folded, stemmed or dropped. So each run between spaces is tokenized
    again on its own, and its tokens are looked for only there.
    """
    runs = list(re.finditer(r"\S+", text))
    done = next_word = 0
    for run, tokens in zip(runs, tokenize(Strings.of(run[0] for run in runs), settings).to_lists(), strict=True):
        forms = [_folded(character) for character in run[0]]
        origin = [at for at, form in enumerate(forms, run.start()) for _ in form]
        folded, cursor = "".join(forms), 0
        for token in tokens:
            if next_word == len(words) or token != words[next_word][0]:
                continue  # In its context, it was removed.
            share, form = words[next_word][1], _folded(token)
            next_word += 1
            # Stemming changes a word's end, and the word then reaches as far as its letters do.
            start = folded.find(form[: max(len(form) - 2, 1)] if settings.stem else form, cursor)
            if start < 0 or not form:
                continue
            cursor = min(start + len(form), len(folded))
            while settings.stem and form.isascii() and form.isalpha() and folded[cursor : cursor + 1].isalpha():
                cursor += 1
            first, last = max(origin[start], done), origin[cursor - 1] + 1
            yield from ((text[done:first], 0.0), (text[first:last], share))
            done = last
    yield text[done:], 0.0


def shortened(pieces: list[Piece]) -> list[Piece]:
    """Keep, in their order, the passages whose words weigh most. An ellipsis stands for the others."""
    pieces = [(text if len(text) <= _PASSAGE else text[:_PASSAGE] + "…", share) for text, share in pieces if text]
    starts = np.cumsum([0, *(len(text) for text, _ in pieces)])
    if starts[-1] <= _PASSAGE * (_PASSAGES + 1):
        return pieces
    passage: ndarray = starts[:-1] // _PASSAGE
    weights = np.bincount(passage, [share**2 for _, share in pieces])
    kept = np.isin(passage, np.argsort(-weights, kind="stable")[:_PASSAGES])
    result: list[Piece] = []
    for is_kept, places in groupby(range(len(pieces)), kept.__getitem__):
        result += [pieces[at] for at in places] if is_kept else [(" […] ", 0.0)]
    return result


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKD", text).casefold()
