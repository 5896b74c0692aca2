"""The most confident errors, with each word's and each column's part in them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from textlogit.data.inputs import Inputs
from textlogit.evaluation.evaluate import Evaluation
from textlogit.evaluation.tally import wrong_labels
from textlogit.inference.model import Model
from textlogit.inference.scorer import Scorer
from textlogit.inference.word_shares import column_shares
from textlogit.report.shading import located, shortened
from textlogit.text.dataset import Dataset

SHADES = 4
_ERRORS = 20


class Cell(NamedTuple):
    """One input column of a row. Shares and shades are above 0 where they pull towards the error."""

    column: str | None  # None if the model reads one text
    share: float
    pieces: list[tuple[str, float, int]]  # Text, share and shade


@dataclass(frozen=True)
class Mistake:
    """With one label a row, a label is missing and another is extra. With several, a mistake is one or the other."""

    row: int  # As the user counts them
    labels: list[str]  # All that the row has
    missing: str | None
    extra: str | None
    probability: float  # Of the extra label, or else of the missing one
    is_unseen: bool  # Whether training never saw the missing label
    cells: list[Cell]


class _Error(NamedTuple):
    at: int  # Among the test rows
    missing: int | None
    extra: int | None


def confident_errors(model: Model, dataset: Dataset, evaluation: Evaluation) -> list[Mistake]:
    outputs, names, mistakes = model.head.outputs, [str(label) for label in evaluation.truth.classes], []
    for at, missing, extra in _worst_errors(evaluation):
        row, is_unseen = evaluation.rows[at : at + 1], missing is not None and missing >= outputs.classes
        direction = np.zeros(outputs.scores)
        if extra is not None:
            direction += outputs.towards(extra)
        if missing is not None and not is_unseen:
            direction -= outputs.towards(missing)
        mistake = Mistake(
            row=int(dataset.examples.rows[row[0]]),
            labels=[names[label] for label in dataset.targets.take(row).labels],
            missing=None if missing is None else names[missing],
            extra=None if extra is None else names[extra],
            probability=float(evaluation.probabilities[at, missing if extra is None else extra]),
            is_unseen=is_unseen,
            cells=_shaded_cells(evaluation.model_of(row[0]).scorer, dataset.examples.inputs.take(row), direction),
        )
        mistakes.append(mistake)
    return mistakes


def _worst_errors(evaluation: Evaluation) -> list[_Error]:
    """With several labels, half are extra and half missing, since rare missing ones would fill a joint ranking."""
    truth, probabilities = evaluation.truth, evaluation.probabilities
    missing, extra = wrong_labels(evaluation)
    rows, labels = extra.rows_of_labels(), extra.labels
    surest = np.argsort(-probabilities[rows, labels], kind="stable")[: _ERRORS if truth.exclusive else _ERRORS // 2]
    errors = [_Error(rows[i], truth.y[rows[i]] if truth.exclusive else None, labels[i]) for i in surest]
    if truth.exclusive:
        return errors
    known = missing.of_first_classes(probabilities.shape[1])  # The model has no opinion on the others.
    rows, labels = known.rows_of_labels(), known.labels
    unlikeliest = np.argsort(probabilities[rows, labels], kind="stable")[: _ERRORS // 2]
    return errors + [_Error(rows[i], labels[i], None) for i in unlikeliest]


def _shaded_cells(scorer: Scorer, row: Inputs, direction: ndarray) -> list[Cell]:
    of_texts, of_categories = column_shares(scorer, scorer.tokenize(row), direction)
    columns = [
        shortened(list(located(text.to_list()[0], words, scorer.preprocess)))
        for text, words in zip(row.texts, of_texts, strict=True)
    ]
    columns += [shortened([(cell.to_list()[0], s)]) for cell, s in zip(row.categories, of_categories, strict=True)]
    totals = [sum(share for _, share in words) for words in of_texts] + of_categories
    largest = max((abs(share) for pieces in columns for _, share in pieces), default=0) or 1
    names = (None,) if scorer.columns.is_one_text else scorer.columns.names
    return [
        Cell(name, total, [(text, share, round(SHADES * share / largest)) for text, share in pieces])
        for name, total, pieces in zip(names, totals, columns, strict=True)
    ]
