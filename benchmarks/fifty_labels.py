"""`--encoder` with very few labels, beside plain logistic regression on the same vectors."""

from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.accuracy import ENCODER
from benchmarks.measure import Section, Table, typical, with_lead
from benchmarks.suggestions import TARGET_TABLES
from textlogit import TextClassifier
from textlogit.arrays.strings import Strings
from textlogit.features.embedding import encoder_named, sentence_vectors
from textlogit.text.tokenized import tokenize_inputs

_LABELS, _DRAWS, _STRENGTHS = 50, 40, (1, 10, 100)


def fifty_labels(tables: list[Table], scratch: Path) -> list[Section]:
    scores = {own.name: _accuracies(own) for own in [t for t in tables if t.name in TARGET_TABLES] or [typical(tables)]}
    scores["mean"] = np.mean(list(scores.values()), axis=0)
    rows = [["table", *(f"C = {strength}" for strength in _STRENGTHS), "`--encoder`", "standard error of the lead"]]
    for name, draws in scores.items():
        *theirs, ours = draws.mean(axis=0)
        error = np.std(draws[:, -1] - draws[:, np.argmax(theirs)], ddof=1) / np.sqrt(_DRAWS)
        rows.append([name, *(f"{own:.1f}" for own in theirs), with_lead(ours, max(theirs)), f"{error:.1f}"])
    method = (
        f"Test accuracy in percent, as the mean of {_DRAWS} draws of {_LABELS} train rows. The peer is scikit-learn's "
        f"`LogisticRegression` on the same vectors of `{ENCODER}`. In brackets is the lead over its best C on the test "
        "rows. The target is not to trail."
    )
    return [Section(f"An encoder with {_LABELS} labels", method, rows)]


def _accuracies(table: Table) -> np.ndarray:
    """Return draws × models, with textlogit's last. The test rows are encoded once for all."""
    encoder, (test, truth) = encoder_named(ENCODER), table.test
    of_test, draws = sentence_vectors(encoder, Strings.of(test)), []
    for seed in range(_DRAWS):
        rows = np.random.default_rng(seed).permutation(len(table.texts[0]))[:_LABELS]
        texts, labels = ([part[0][row] for row in rows] for part in (table.texts, table.labels))
        vectors = sentence_vectors(encoder, Strings.of(texts))
        answers = [LogisticRegression(C=own, max_iter=500).fit(vectors, labels).predict(of_test) for own in _STRENGTHS]
        model = TextClassifier(encoder=ENCODER, seed=seed).fit(texts, labels).model_
        tokens = tokenize_inputs(table.examples.inputs.take(table.rows[2]), model.scorer.preprocess)
        scores = model.scorer.scores_of(tokens, of_test if model.scorer.encoder else None)
        answers.append(model.classes_[model.head.decide(scores).y])
        draws.append([100 * np.mean(own == np.array(truth)) for own in answers])
    return np.array(draws)
